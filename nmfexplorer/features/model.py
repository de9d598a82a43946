"""What every feature type yields, and what it must say about itself."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Descriptors:
    """One photo's local descriptors. There may be none."""

    positions: Array  # n × 2: x and y, as fractions of the width and height
    sizes: Array  # n: diameter, as a fraction of the longer side
    values: Array  # n × d
    grid: tuple[int, int] | None = None  # rows and columns, if they lie on a grid, row by row
    #: What the feature type says of the photo as a whole, such as a transformer's class token.
    whole: Array = field(default_factory=lambda: np.zeros(0, np.float32))


@dataclass(frozen=True, eq=False)
class LocatedTerms:
    """One photo's descriptors, each replaced by its visual term."""

    positions: Array
    sizes: Array
    terms: Array


@dataclass(frozen=True)
class Summary:
    """A vector for the whole photo, which says more than its term counts do."""

    version: int
    length: int
    compute: Callable[[Photo], Array]


@dataclass(frozen=True)
class FeatureType:
    version: int  # raise it when `extract` changes, so that cached results are left behind
    default_terms: int
    longest_side: int  # larger photos are shrunk to this before `extract` sees them
    extract: Callable[[Array], Descriptors]  # from RGB pixels; called on several threads at once
    stored_as: type[np.generic] = np.float16
    summary: Summary | None = None
    term_weight: float = 1.0  # the length of the term counts beside that summary


def feature_type(name: str) -> FeatureType:
    return importlib.import_module(f"{__package__}.types.{name.replace('-', '_')}").FEATURE


def grid_positions(rows: int, columns: int) -> Array:
    """The centres of a grid's cells, row by row."""
    y, x = np.mgrid[:rows, :columns]
    return np.column_stack([(x.ravel() + 0.5) / columns, (y.ravel() + 0.5) / rows])


def on_grid(values: Array, cells_across: float = 1.0) -> Descriptors:
    """Descriptors from a rows × columns × d array, each seeing `cells_across` cells."""
    rows, columns, width = values.shape
    sizes = np.full(rows * columns, cells_across / max(rows, columns))
    return Descriptors(
        grid_positions(rows, columns), sizes, values.reshape(-1, width), (rows, columns)
    )
