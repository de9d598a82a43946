"""What a feature type declares and yields, and helpers for those that work on a grid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.registry import Part


@dataclass(frozen=True, eq=False)
class Descriptors:
    """One photo's local descriptors. There may be none.

    Parameters
    ----------
    positions : array of shape (n, 2)
        x and y, as fractions of the photo's width and height.
    sizes : array of shape (n,)
        The diameter of what each one sees, as a fraction of the photo's longer side.
    values : array of shape (n, d)
        Compared by Euclidean distance. d is the same for every photo.
    grid : (int, int), optional
        The rows and columns, if the descriptors lie on a grid, row by row.
    whole : array, optional
        Anything about the whole photo that a `Summary` needs, such as a class token.

    Examples
    --------
    >>> one = Descriptors(np.array([[0.5, 0.5]]), np.array([1.0]), np.array([[0.2, 0.7, 0.1]]))
    """

    positions: Array
    sizes: Array
    values: Array
    grid: tuple[int, int] | None = None
    whole: Array = field(default_factory=lambda: np.zeros(0, np.float32))


@dataclass(frozen=True, eq=False)
class LocatedTerms:
    """One photo's descriptors, each replaced by its visual term."""

    positions: Array
    sizes: Array
    terms: Array
    amounts: Array | None = None  # how much each counts, if not 1

    def counts(self, chosen: Array, size: int) -> Array:
        """Return the count of each of `size` terms among the descriptors that a mask chooses."""
        amounts = None if self.amounts is None else self.amounts[chosen]
        return np.bincount(self.terms[chosen], amounts, size)


@dataclass(frozen=True)
class Summary:
    """A feature type's own vector for a whole photo, which needs no visual vocabulary.

    Parameters
    ----------
    length
        Of the vector. Distances between photos should be about 1.
    compute
        Returns the vector. It is called with the photo's `Descriptors`, and with the feature
        type's parameters as keywords.
    version
        Raise it when `compute` changes, so that cached vectors are left behind.
    longest_side
        If given, `compute` gets the RGB pixels at no more than this size instead of descriptors.

    Examples
    --------
    >>> mean_colour = Summary(3, lambda descriptors: descriptors.values.mean(axis=0))
    """

    length: int
    compute: Callable[..., Array]
    _: KW_ONLY
    version: int = 1
    longest_side: int | None = None


@dataclass(frozen=True, kw_only=True)
class TextSpace:
    """Declares that a feature type's `Summary` is a unit vector that can be compared with text.

    The first two functions return a unit vector in that space, and run on several threads.

    Parameters
    ----------
    embed_text
        Is called with one text.
    pool
        Is called with the descriptor values of one region of a photo.
    calibration
        Returns (scale, bias), such that scale × cosine + bias is the logit of a match.
    embed_patches
        Returns a unit row for each descriptor value of a photo. By default each is pooled alone.
    captions
        Sentences with `{}` for a word, whose vector is the mean of theirs.
    version
        Raise it when a function changes, so that cached vectors are left behind.
    """

    embed_text: Callable[[str], Array]
    pool: Callable[[Array], Array]
    calibration: Callable[[], tuple[float, float]]
    embed_patches: Callable[[Array], Array] | None = None
    captions: tuple[str, ...] = ("this is a photo of {}.",)
    version: int = 1


class DescriptorStore(Protocol):
    """Descriptors that were computed elsewhere. Both methods may raise `InputError`."""

    def describe(self, photo: Photo) -> Descriptors: ...

    def check(self) -> None:
        """Raise an error if they are no longer as they were when they were chosen."""


@dataclass(frozen=True, eq=False)
class FeatureType(Part):
    """A way to describe the patches of a photo.

    A package adds one by naming it in the entry-point group `nmfexplorer.features`. The built-in
    ones are the modules of `features.types`.

    Parameters
    ----------
    name, title, description
        As it is typed (lower case, digits and hyphens), as menus show it, and its tooltip.
    extract
        Returns `Descriptors`. It is called with RGB pixels (uint8, height × width × 3, as small
        as 1 × 1) and with each of the `parameters` as a keyword, on several threads at once.
    parameters
        Its own settings. Each becomes an option and a control, and is saved with the vocabulary.
    version
        Raise it when `extract` changes, so that cached results are left behind.
    default_terms
        The size of its vocabulary, unless the user chooses another.
    longest_side
        Larger photos are shrunk to this many pixels before `extract` sees them.
    stored_as
        The type in which descriptor values are cached. They must lie within its range.
    stored_step
        If given, values are cached rounded to this many of their standard deviations in that
        photo. A step of 0.5 takes about 3 bits a value, and each halving one more.
    stored_rank
        With `stored_step`, only this many of the principal components of a photo's values are
        cached. They give its visual terms. Its summary and regions come from the exact values.
    summary
        Its vector for a whole photo, if it has a better one than the term counts.
    term_weight
        The length that the term counts are given beside that vector.
    networks
        The pretrained networks that it needs.
    text
        How to compare its `summary` with text, if that can be done.
    extract_batch
        If given, it is called instead of `extract`, with a list of photos' pixels of any sizes,
        and returns their `Descriptors` in order. Each must not depend on the others in its batch.
    batch_size
        Returns the most photos that `extract_batch` should get at once on this machine.
    as_picture
        If true, `whole` holds an RGB picture from 0 to 255. Its pixels take the place of visual
        terms, so a basis is a picture too. Such a type cannot be joined with another.
    store
        For features that were computed elsewhere: where to look them up, instead of extracting.

    Examples
    --------
    >>> def colours(pixels):
    ...     return on_grid(pixels[::16, ::16] / 255)
    >>> FEATURE = FeatureType("colours", "Colours", "The colour of every 16th pixel.", colours)
    """

    extract: Callable[..., Descriptors]
    _: KW_ONLY
    version: int = 1
    default_terms: int = 500
    longest_side: int = 512
    stored_as: type[np.generic] = np.float16
    stored_step: float | None = None
    stored_rank: int | None = None
    summary: Summary | None = None
    term_weight: float = 1.0
    networks: tuple[Network, ...] = ()
    text: TextSpace | None = None
    extract_batch: Callable[..., Sequence[Descriptors]] | None = None
    batch_size: Callable[[], int] = lambda: 1
    as_picture: bool = False
    store: DescriptorStore | None = None

    @property
    def is_backbone(self) -> bool:
        """Whether its descriptors are a network's, run here or elsewhere, and so give regions."""
        return bool(self.networks or self.store)

    def given(self, values: Mapping[str, object]) -> "FeatureType":
        """Return the type that these settings make of this one. Most types stay as they are."""
        return self


def resize_to_cells(pixels: Array, scale: float, cell: int) -> Array:
    """Scale a photo, then stretch it slightly so that whole cells cover it exactly."""
    import cv2

    rows, columns = (max(1, round(side * scale / cell)) * cell for side in pixels.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, (columns, rows), interpolation=method)


def grid_positions(rows: int, columns: int) -> Array:
    """Return the centres of a grid's cells, row by row."""
    y, x = np.mgrid[:rows, :columns]
    return np.column_stack([(x.ravel() + 0.5) / columns, (y.ravel() + 0.5) / rows])


def on_grid(values: Array, cells_across: float = 1.0) -> Descriptors:
    """Return descriptors for the cells of a grid that covers the whole photo.

    Parameters
    ----------
    values : array of shape (rows, columns, d)
        A descriptor for each cell.
    cells_across
        How many cells wide the area is that one descriptor sees.

    Examples
    --------
    >>> on_grid(np.zeros((1, 2, 8))).positions.tolist()
    [[0.25, 0.5], [0.75, 0.5]]
    """
    rows, columns, width = values.shape
    sizes = np.full(rows * columns, cells_across / max(rows, columns, 1))
    return Descriptors(
        grid_positions(rows, columns), sizes, values.reshape(rows * columns, width), (rows, columns)
    )
