"""Arrays that are learnt from a collection and saved with a fit."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from nmfexplorer.runtime.arrays import Arrays
from nmfexplorer.runtime.cache import fingerprint


@dataclass(frozen=True, eq=False)
class LearntArrays:
    """A subclass's fields are arrays, which are used in 32 bits and saved in 16."""

    @cached_property
    def key(self) -> str:
        return fingerprint(*self.to_arrays().values())

    def to_arrays(self) -> Arrays:
        return {each.name: getattr(self, each.name).astype(np.float16) for each in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[each.name].astype(np.float32) for each in fields(cls)))

    def as_saved(self) -> Self:
        """Return them rounded, so that a fit gives the same results before and after saving."""
        return self.from_arrays(self.to_arrays())
