"""Patch features that were computed elsewhere: in a file of grids, or by a script."""

from collections.abc import Mapping
from typing import NoReturn

from nmfexplorer.features.model import FeatureType
from nmfexplorer.features.own.reference import OWN, described_type
from nmfexplorer.runtime.errors import InputError


class _Own(FeatureType):
    def given(self, values: Mapping[str, object]) -> FeatureType:
        return described_type(self, values) or self


class _Absent:
    """Stands in for features that the settings do not lead to."""

    def check(self) -> NoReturn:
        raise InputError(
            f"The features {OWN!r} stand for a file of grids, or for what a script gave, and "
            "neither is at hand. Give them again, as in --features FILE.npz, or choose others."
        )

    def describe(self, photo: object) -> NoReturn:
        self.check()


FEATURE = _Own(
    OWN,
    "Your own",
    "Patch features that you computed elsewhere, from a .npz file with a grid for each photo.",
    _Absent().describe,
    position=2000,
    default_terms=1000,
    store=_Absent(),
)
