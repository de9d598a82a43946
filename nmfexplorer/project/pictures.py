"""The pictures that a project has seen, and which of them became which when files were edited."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.file_cache import map_files_cached
from nmfexplorer.formats.files import File
from nmfexplorer.formats.images.identity import CONVERTED, former_file_digests, without_orientation
from nmfexplorer.formats.images.signature import SIGNATURE, compare, is_featureless, likely_pairs
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress

_NEIGHBOURS = 6


class Successor(NamedTuple):
    """What a picture is now."""

    digest: str
    turned: bool  # positions in it may have moved


@dataclass(frozen=True, eq=False)
class PictureIndex:
    """A row for each photo at the last reading of the folder, and then for each absent one.

    Photos without answers have rows too: one that was there all along must not be taken for the
    edited version of a like one that has gone.
    """

    paths: tuple[str, ...] = ()  # empty where unknown
    digests: tuple[str, ...] = ()
    signatures: Array = field(default_factory=lambda: np.zeros(0, SIGNATURE))
    present: int = 0  # how many rows are of photos that were there
    #: What that reading found earlier digests to have become. Not saved.
    successors: Mapping[str, Sequence[Successor]] = field(default_factory=dict)
    #: By digest, for pictures with a colour profile: their signatures after conversion to sRGB.
    converted: Mapping[str, bytes] = field(default_factory=dict)

    @functools.cached_property
    def files(self) -> frozenset[FileKey]:
        """The photos that were there."""
        return frozenset(zip(self.digests[: self.present], self.paths, strict=False))

    def in_srgb(self) -> "PictureIndex":
        rows = [row for row, digest in enumerate(self.digests) if digest in self.converted]
        signatures = self.signatures.copy()
        signatures[rows] = signatures_of(self.converted[self.digests[row]] for row in rows)
        return replace(self, signatures=signatures)


class _Likeness(NamedTuple):
    row: int  # of the earlier index
    distance: float
    turned: bool
    certain: bool  # it has the same encoded pixels, or was taken in the same fraction of a second


def index_pictures(
    earlier: PictureIndex,
    photos: Sequence[Photo],
    answered: set[str],
    fitted: set[str],
    progress: Progress,
) -> PictureIndex:
    """Index `photos`, and find among the new ones the successors of those that have gone.

    `answered` and `fitted` are the digests that the project refers to. Those of a version 1
    project are of whole files, and have no rows in `earlier`.
    """
    progress.begin("Recognising photos")
    successors: dict[str, list[Successor]] = defaultdict(list)
    for photo in photos:
        for old in (photo.file_digest, photo.digest.removesuffix(CONVERTED)):
            if old != photo.digest and (old in answered or old in fitted):
                successors[old] = [Successor(photo.digest, False)]
    if not earlier.digests:
        successors |= _given_metadata(photos, {*answered, *fitted} - successors.keys(), progress)
    earlier = _rows_of_use(earlier, answered, fitted, successors)
    paths, digests = tuple(p.path for p in photos), tuple(p.digest for p in photos)
    signatures = signatures_of(photo.signature for photo in photos)
    converted = {photo.digest: photo.srgb_signature for photo in photos if photo.srgb_signature}
    now = PictureIndex(paths, digests, signatures, len(photos), converted=converted)
    gone, renamed = _vacated(earlier, now)
    matched = set()
    for place, like in _matches(earlier, now, gone, renamed, progress):
        matched.add(like.row)
        # An absent photo's row may be of another version than the fit's column.
        turned = like.turned or like.row >= earlier.present
        successors[earlier.digests[like.row]].append(Successor(digests[place], turned))
    absent, here = sorted(gone - matched), set(digests)
    # An absent copy's answers are now under the digest of the copy that was edited.
    waiting = (earlier.digests[row] for row in absent)
    waiting = (d if d in here or d not in successors else successors[d][0].digest for d in waiting)
    return PictureIndex(
        paths + tuple(earlier.paths[row] for row in absent),
        digests + tuple(waiting),
        np.concatenate([signatures, earlier.signatures[absent]]),
        len(photos),
        dict(successors),
        {
            d: earlier.converted[d]
            for row in absent
            if (d := earlier.digests[row]) in earlier.converted
        }
        | converted,
    )


@functools.lru_cache(maxsize=1)
def lookalikes(index: PictureIndex) -> dict[str, int]:
    """Return, by the digest of an absent picture, the present photo that looks the same."""
    absent = slice(index.present, None)
    gone = PictureIndex(
        index.paths[absent], index.digests[absent], index.signatures[absent], 0, {}, index.converted
    )
    if not (gone.digests and index.present):
        return {}
    rows, places = set(range(len(gone.digests))), list(range(index.present))
    likes = _likenesses(gone, index, rows, places, Progress())
    pairs = [(like.distance, like.row, place) for place in likes for like in likes[place]]
    return {gone.digests[row]: place for _, row, place in sorted(pairs, reverse=True)}


def signatures_of(records: Iterable[bytes]) -> Array:
    """Return the records' signatures. An empty record gives one that matches nothing."""
    blank = bytes(SIGNATURE.itemsize)
    return np.frombuffer(b"".join(record or blank for record in records), SIGNATURE)


def _given_metadata(
    photos: Sequence[Photo], digests: set[str], progress: Progress
) -> dict[str, list[Successor]]:
    """Return the photos that were files with these digests until metadata was added to them."""
    missing = digests.difference(photo.digest for photo in photos)
    suspects = [photo for photo in photos if missing and photo.file_digest != photo.digest]
    if not suspects:
        return {}
    files = [File(photo.path, str(photo.file)) for photo in suspects]
    key = fingerprint("former digests", files[0].location.removesuffix(files[0].path))
    formers = map_files_cached(former_file_digests, files, key, progress, "Recognising photos")
    return {
        old: [Successor(photo.digest, turned=photo.orientation != 1)]
        for photo, former in zip(suspects, formers, strict=True)
        for old in missing.intersection(former or ())
    }


def _rows_of_use(
    index: PictureIndex, answered: set[str], fitted: set[str], resolved: Collection[str]
) -> PictureIndex:
    """Add a row for each answer, and drop the absent photos once nothing waits for any."""
    waiting = not (answered | fitted).isdisjoint(index.digests[index.present :])
    count = len(index.digests) if waiting else index.present
    rows = [row for row in range(count) if index.digests[row] not in resolved]
    unlisted = sorted(answered.difference(index.digests, resolved))
    return PictureIndex(
        (*(index.paths[row] for row in rows), *("" for _ in unlisted)),
        (*(index.digests[row] for row in rows), *unlisted),
        np.concatenate([index.signatures[rows], np.zeros(len(unlisted), SIGNATURE)]),
        sum(row < index.present for row in rows),
        converted=index.converted,
    )


def _vacated(earlier: PictureIndex, now: PictureIndex) -> tuple[set[int], set[int]]:
    """Return the rows whose picture has left its path: those gone, and those just renamed."""
    before = list(zip(earlier.paths, earlier.digests, strict=True))
    after = set(zip(now.paths, now.digests, strict=True))
    arrivals = Counter(digest for _, digest in after.difference(before))
    gone, renamed = set[int](), set[int]()
    for row, (path, digest) in enumerate(before):
        if (path, digest) not in after:
            (renamed if arrivals[digest] > 0 else gone).add(row)
            arrivals[digest] -= 1
    return gone, renamed


def _matches(
    earlier: PictureIndex, now: PictureIndex, gone: set[int], renamed: set[int], progress: Progress
) -> list[tuple[int, _Likeness]]:
    """Pair each new picture with the row that it continues. A doubtful pair is left out."""
    known, vacated = set(earlier.digests), gone | renamed
    new = [place for place, digest in enumerate(now.digests) if digest not in known]
    if not (new and vacated):
        return []
    likes = _likenesses(earlier, now, vacated, new, progress)
    found: dict[int, _Likeness] = {}
    for name in (str, _stem):
        progress.check()
        taken = {like.row for like in found.values()}
        for place in likes.keys() - found.keys():
            best = _best([like for like in likes[place] if like.row in vacated])
            wanted = name(now.paths[place])
            named = [k for k in best if k.row not in taken and name(earlier.paths[k.row]) == wanted]
            if len({earlier.digests[like.row] for like in named}) == 1:
                found[place] = named[0]
    # With no name to go by, each must be the other's only likeness, and a certain one: the next
    # frame of a burst looks the same too.
    free = gone - {like.row for like in found.values()}
    copies = _grouped(sorted(free), lambda row: earlier.digests[row])
    unnamed = sorted(likes.keys() - found.keys())
    claimants = defaultdict(set)
    for place in unnamed:
        for like in likes[place]:
            claimants[earlier.digests[like.row]].add(now.digests[place])
    spare = {digest: iter(rows) for digest, rows in copies.items()}
    for place in unnamed:
        best = _best(likes[place])
        digest, *rivals = {earlier.digests[like.row] for like in best}
        if best[0].certain and not rivals and len(claimants[digest]) <= len(copies.get(digest, ())):
            found[place] = best[0]._replace(row=next(spare[digest], best[0].row))
    return sorted(found.items())


def _likenesses(
    earlier: PictureIndex, now: PictureIndex, vacated: set[int], new: list[int], progress: Progress
) -> dict[int, list[_Likeness]]:
    """Return, for new places, the rows that they could be another encoding of."""
    likes = _likenesses_as_stored(earlier, now, vacated, new, progress)
    if earlier.converted or now.converted:
        in_srgb = _likenesses_as_stored(earlier.in_srgb(), now.in_srgb(), vacated, new, progress)
        likes |= {place: likes.get(place, []) + more for place, more in in_srgb.items()}
    return likes


def _likenesses_as_stored(
    earlier: PictureIndex, now: PictureIndex, vacated: set[int], new: list[int], progress: Progress
) -> dict[int, list[_Likeness]]:
    featureless = is_featureless(earlier.signatures)
    distinct = np.flatnonzero(~featureless)
    near = likely_pairs(earlier.signatures[distinct], now.signatures[new], _NEIGHBOURS)
    progress.check()
    by_path = _grouped(vacated, lambda row: earlier.paths[row])
    by_stem = _grouped(vacated, lambda row: _stem(earlier.paths[row]))
    namesakes = [
        (row, place)
        for place in new
        for row in by_path.get(now.paths[place])
        or by_stem.get(_stem(now.paths[place]), [])[:_NEIGHBOURS]
    ]
    near = np.column_stack([distinct[near[:, 0]], np.array(new)[near[:, 1]]])
    rows, places = np.vstack([near, np.array(namesakes, int).reshape(-1, 2)]).T
    rows, places = np.divmod(np.unique(rows * now.present + places), now.present)
    progress.check()
    distance, turned, same_moment = compare(earlier.signatures[rows], now.signatures[places])
    alike = np.isfinite(distance) & (same_moment | ~featureless[rows])
    old_fraction, new_fraction = (
        earlier.signatures["taken"][rows, 1],
        now.signatures["taken"][places, 1],
    )
    certain = same_moment & (old_fraction != 0) & (old_fraction == new_fraction)
    likes = defaultdict(list)
    for place, *like in zip(
        *(a[alike].tolist() for a in (places, rows, distance, turned, certain)), strict=True
    ):
        likes[place].append(_Likeness(*like))
    by_encoding = _grouped(vacated, lambda row: without_orientation(earlier.digests[row]))
    for place in new:
        if same := by_encoding.get(without_orientation(now.digests[place])):
            likes[place] = [_Likeness(row, 0.0, True, True) for row in same]
    return dict(likes)


def _best(likes: list[_Likeness]) -> list[_Likeness]:
    """Return all the candidates but those that are clearly further off than the nearest."""
    nearest = min((like.distance for like in likes), default=0.0)
    return [like for like in likes if like.distance <= 2 * nearest + 0.2]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0].casefold()


def _grouped(rows: Iterable[int], key: Callable[[int], str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
