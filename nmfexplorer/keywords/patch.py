"""The difference between two versions of some lists, which can be applied to a third version.

Undo, Redo and the merging of two windows' work all apply patches.
"""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, TypeAlias

from nmfexplorer.keywords.keyword import fold

#: Lists by name. An item is a keyword, a (key, value) pair or any other hashable value.
Lists: TypeAlias = Mapping[str, tuple[Any, ...]]


class Item(NamedTuple):
    name: str  # of its list
    position: int
    value: Any


class Patch(NamedTuple):
    removed: tuple[Item, ...] = ()
    added: tuple[Item, ...] = ()

    @classmethod
    def between(cls, before: Lists, after: Lists) -> "Patch":
        removed: list[Item] = []
        added: list[Item] = []
        for name, old in before.items():
            if (new := after[name]) != old:
                removed += _only_in(name, old, new)
                added += _only_in(name, new, old)
        return cls(tuple(removed), tuple(added))

    def __bool__(self) -> bool:
        return bool(self.removed or self.added)

    def inverse(self) -> "Patch":
        return Patch(self.added, self.removed)

    def applied(self, lists: Lists) -> dict[str, tuple[Any, ...]]:
        """Return the lists that this changes. An added item replaces any with the same key."""
        touched = {(item.name, _key(item.value)) for item in self.removed + self.added}
        changed = {
            name: [value for value in lists[name] if (name, _key(value)) not in touched]
            for name in {name for name, _ in touched}
        }
        for item in self.added:
            changed[item.name].insert(item.position, item.value)
        return {name: tuple(values) for name, values in changed.items()}


def _only_in(name: str, values: tuple[Any, ...], others: tuple[Any, ...]) -> list[Item]:
    shared = set(others)
    return [Item(name, at, value) for at, value in enumerate(values) if value not in shared]


def _key(value: Hashable) -> Hashable:
    match value:
        case str():
            return fold(value)
        case (key, _):
            return key
    return value
