"""The results of discovery: bases and ranked segments. Showing them needs no cache."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from nmfexplorer.discovery.settings import DEFAULT_TOP, DiscoverySettings
from nmfexplorer.features.pictures import PictureShape, as_picture
from nmfexplorer.runtime.arrays import Array, Arrays

_WEIGHTING_PREFIX, _TERMS_PREFIX = "weighting_", "terms_"
#: Among the `region_terms` of bases that were learnt from single patches.
PATCH_CENTRES = "patch_centres"


@dataclass(frozen=True, eq=False)
class FittedBases:
    """Fitted bases, sorted by descending total weight. Projecting other photos keeps the order."""

    settings: DiscoverySettings
    W: Array  # terms × r, columns of unit length
    H: Array  # r × photos
    weighting: Arrays  # the fitted term weighting, which other photos must go through too
    errors: tuple[float, ...] = ()  # after each pass
    sparseness: tuple[float, float] = (0.0, 0.0)  # S_w and S_h reached on the method's documents
    settled: bool = True  # False for a slider's quick first answer
    #: W's rows, if they are terms of regions or patches and not those of the visual vocabulary.
    region_terms: Arrays = field(default_factory=dict)
    #: The shape of a column of W, if its rows are pixels.
    picture_shape: PictureShape | None = None

    @property
    def rank(self) -> int:
        return self.W.shape[1]

    @property
    def of_patches(self) -> bool:
        """Whether the documents were patches, so that only the terms limit the rank."""
        return PATCH_CENTRES in self.region_terms

    def picture(self, basis: int) -> Array | None:
        """Return a basis of pixels as a small RGB picture, or None for any other basis."""
        return as_picture(self.W[:, basis], self.picture_shape) if self.picture_shape else None

    def to_arrays(self) -> Arrays:
        written = self.settings.model_dump_json().encode()
        return {
            "settings": np.frombuffer(written, np.uint8),
            "W": self.W,
            "H": self.H,
            "errors": np.array(self.errors, np.float64),
            "sparseness": np.array(self.sparseness, np.float64),
            "settled": np.array([self.settled]),
            **({"picture_shape": np.array(self.picture_shape)} if self.picture_shape else {}),
            **{_WEIGHTING_PREFIX + name: array for name, array in self.weighting.items()},
            **{_TERMS_PREFIX + name: array for name, array in self.region_terms.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "FittedBases":
        written = json.loads(arrays["settings"].tobytes())
        if fit := written.pop("fit", None):  # format 1 nests these
            written |= {name: fit[name] for name in ("rank", "sparseness_h", "solver", "seed")}
            written["sparseness"] = fit["sparseness_w"]
        shape = arrays.get("picture_shape")
        return cls(
            settings=DiscoverySettings(**written),
            W=arrays["W"],
            H=arrays["H"],
            weighting=_with_prefix(_WEIGHTING_PREFIX, arrays),
            errors=tuple(arrays["errors"].tolist()),
            sparseness=tuple(arrays["sparseness"].tolist()),
            settled=bool(arrays["settled"][0]),
            region_terms=_with_prefix(_TERMS_PREFIX, arrays),
            picture_shape=None if shape is None else tuple(shape.tolist()),
        )


def _with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}


@dataclass(frozen=True, eq=False)
class RankedSegment:
    photo: int  # position in the collection
    score: float  # 0 to 1; higher fits its basis better
    mask: Array  # bool, small, over the whole upright photo
    snaps: bool = False  # whether scores and exports draw its border to the photo's edges

    def mask_at(self, shape: tuple[int, int]) -> Array:
        """Return the mask at (rows, columns), its staircase edges smoothed."""
        import cv2

        if shape == self.mask.shape:
            return self.mask
        shrinking = shape[0] < self.mask.shape[0]
        how = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        return cv2.resize(self.mask * np.uint8(255), shape[::-1], interpolation=how) > 127

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, as fractions of the photo's width and height."""
        height, width = self.mask.shape
        rows = np.flatnonzero(self.mask.any(axis=1)).tolist()
        columns = np.flatnonzero(self.mask.any(axis=0)).tolist()
        left, right = columns[0] / width, (columns[-1] + 1) / width
        return left, rows[0] / height, right, (rows[-1] + 1) / height

    @cached_property
    def area(self) -> float:
        """As a fraction of the photo."""
        return float(self.mask.mean())


#: For each basis its segments, best first, at most one from each photo.
Ranking: TypeAlias = tuple[tuple[RankedSegment, ...], ...]


@dataclass(frozen=True)
class SuggestedName:
    """What a basis might be called. It is empty when nothing fits."""

    #: The best word, with what sets this basis apart from others of that word: "sky (grey)".
    #: Only a network that knows words gives one.
    title: str = ""
    #: Best first. Without such a network, these are the keywords that go with the basis.
    words: tuple[str, ...] = ()

    @property
    def choices(self) -> tuple[str, ...]:
        """The title and then the words, without repeats."""
        return tuple(dict.fromkeys(filter(None, (self.title, *self.words))))


def whole_photo(photo: int, score: float = 1.0) -> RankedSegment:
    return RankedSegment(photo, score, np.ones((1, 1), bool))


def montage_tiles(bases: FittedBases, ranking: Ranking, basis: int) -> tuple[RankedSegment, ...]:
    """Return a basis's segments, or if it has none, the whole photos that hold most of it."""
    if ranking[basis]:
        return ranking[basis]
    share = bases.H[basis] / np.maximum(bases.H.sum(axis=0), 1e-30)
    top = np.argsort(-share, kind="stable")[: min(DEFAULT_TOP, np.count_nonzero(share))]
    return tuple(whole_photo(photo, float(share[photo])) for photo in top.tolist())


def photos_to_rank(H: Array, most: int) -> tuple[int, ...]:
    """Return all the photos in ascending order, or `most` of them if there are more.

    Each basis in turn then adds the photo in which its share is greatest.
    """
    if H.shape[1] <= most:
        return tuple(range(H.shape[1]))
    shares = H / np.maximum(np.linalg.norm(H, axis=0), 1e-12)
    return tuple(leading_photos(shares, most).tolist())


def leading_photos(amounts: Array, most: int) -> Array:
    """Return up to `most` columns in ascending order. Each row in turn adds its largest."""
    leaders = np.array([np.argsort(-row, kind="stable")[:most] for row in amounts])
    photos, turns = np.unique(leaders.T, return_index=True)
    return np.sort(photos[np.argsort(turns)[:most]])


def ranking_to_arrays(ranking: Ranking) -> Arrays:
    segments = [segment for ranked in ranking for segment in ranked]
    masks = [segment.mask.ravel() for segment in segments]
    return {
        "lengths": np.array([len(ranked) for ranked in ranking], np.int32),
        "photos": np.array([segment.photo for segment in segments], np.int32),
        "scores": np.array([segment.score for segment in segments], np.float64),
        "snaps": np.array([segment.snaps for segment in segments], bool),
        "shapes": np.array([segment.mask.shape for segment in segments], np.int32).reshape(-1, 2),
        "masks": np.packbits(np.concatenate([np.zeros(0, bool), *masks])),
    }


def ranking_from_arrays(arrays: Arrays) -> Ranking:
    shapes = arrays["shapes"]
    masks = np.split(np.unpackbits(arrays["masks"]).view(bool), np.cumsum(shapes.prod(axis=1)))
    snapping = arrays.get("snaps", np.zeros(len(shapes), bool))  # format 1 has none
    segments = (
        RankedSegment(int(photo), float(score), mask.reshape(shape), bool(snaps))
        for photo, score, shape, mask, snaps in zip(
            arrays["photos"], arrays["scores"], shapes, masks[:-1], snapping, strict=True
        )
    )
    return tuple(tuple(next(segments) for _ in range(length)) for length in arrays["lengths"])
