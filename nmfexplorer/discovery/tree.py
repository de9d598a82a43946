"""The levels of the tree of bases: those inside a basis, and those of some of the photos.

The top level, which has all the photos, has the key `TOP` and no `TreeLevel`. Each level has its
own range of identities, so names, steering and Undo need not know about levels.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from nmfexplorer.discovery.settings import DiscoverySettings, Opening
from nmfexplorer.runtime.cache import fingerprint

TOP = 0
IDENTITIES_IN_LEVEL = 2**16
#: The options that each level sets for itself. It shares the others with the top level.
OWN_OPTIONS = ("rank", "sparseness", "sparseness_h", "solver")


def level_of(identity: int) -> int:
    return identity // IDENTITIES_IN_LEVEL


def number_of(identity: int) -> int:
    """Return the number that users know a basis by, which starts from 1 in each level."""
    return identity % IDENTITIES_IN_LEVEL + 1


@dataclass(frozen=True)
class TreeLevel:
    """The kinds or parts of the basis `parent`, or else the bases of some photos."""

    parent: int | None = None  # an identity
    opening: Opening = "kinds"
    #: Without a parent: patterns for the photos' paths, or else the photos' digests.
    only: tuple[str, ...] = ()
    photos: tuple[str, ...] = ()
    title: str = ""  # of those photos
    options: tuple[tuple[str, Any], ...] = ()  # any of `OWN_OPTIONS`, with their values

    @classmethod
    def of_folder(cls, folder: str) -> Self:
        return cls(only=(f"./{folder}/*",), title=folder)

    @property
    def content(self) -> tuple[object, ...]:
        """What it looks inside. No two levels of a project have the same."""
        return self.parent, self.opening, self.only, self.photos

    def key_among(self, levels: Mapping[int, "TreeLevel"]) -> int:
        """Return the key of the level with this content, or a new one.

        A new key follows from the content, so that two windows give one level the same key.
        """
        for key, each in levels.items():
            if each.content == self.content:
                return key
        keys = itertools.count(1 + int(fingerprint(self.content)[:7], 16))
        return next(key for key in keys if key not in levels)

    def settings(self, shared: DiscoverySettings) -> DiscoverySettings:
        """Return its settings. It does not inherit the rank, which has a default of its own."""
        return shared.using(**{"rank": None, **dict(self.options)})

    def with_settings(self, settings: DiscoverySettings) -> "TreeLevel":
        return replace(self, options=tuple((name, getattr(settings, name)) for name in OWN_OPTIONS))


def path_to(key: int, levels: Mapping[int, TreeLevel]) -> list[int]:
    """Return the keys of a level and of those above it, the highest first."""
    path = [key]
    while (level := levels.get(path[0])) and level.parent is not None:
        if level_of(level.parent) in path:  # only in a file that was edited by hand
            break
        path.insert(0, level_of(level.parent))
    return path
