"""The tags of all the photos that have been edited."""

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import NamedTuple, TypeAlias

from rpds import HashTrieMap

from nmfexplorer.keywords.tags import Tags

#: A picture's digest, and the path of one of its copies.
FileKey: TypeAlias = tuple[str, str]


class _Version(NamedTuple):
    """A link in the chain of changes that led to a map."""

    depth: int
    changed: tuple[FileKey, ...]
    parent: "_Version | None"


class TagMap(Mapping[FileKey, Tags]):
    """An immutable map whose versions share their memory, so that an edit costs little."""

    def __init__(self, tags: Mapping[FileKey, Tags] | None = None) -> None:
        self._map: HashTrieMap[FileKey, Tags] = HashTrieMap(tags or {})
        self._version = _Version(0, (), None)

    def __getitem__(self, file: FileKey) -> Tags:
        return self._map[file]

    def __contains__(self, file: object) -> bool:
        return file in self._map

    def __iter__(self) -> Iterator[FileKey]:
        return iter(self._map)

    def __len__(self) -> int:
        return len(self._map)

    def items(self) -> ItemsView[FileKey, Tags]:
        return self._map.items()

    def values(self) -> ValuesView[Tags]:
        return self._map.values()

    def find(self, file: FileKey) -> Tags | None:
        return self._map.get(file)

    def updated(self, changes: Mapping[FileKey, Tags | None]) -> "TagMap":
        """Return the map with these tags replaced, or removed if None. Itself if none differs."""
        changed = self._map
        for file, tags in changes.items():
            if tags != self.find(file):
                changed = changed.remove(file) if tags is None else changed.insert(file, tags)
        if changed is self._map:
            return self
        new = TagMap()
        new._map = changed
        new._version = _Version(self._version.depth + 1, tuple(changes), self._version)
        return new

    def changed_since(self, other: "TagMap") -> set[FileKey]:
        """Return the files whose tags differ. That is quick if both stem from the same map."""
        suspects: set[FileKey] = set()
        ours, theirs = self._version, other._version
        while ours is not theirs:
            if ours.depth < theirs.depth:
                ours, theirs = theirs, ours
            if ours.parent is None:
                suspects = {*self, *other}
                break
            suspects.update(ours.changed)
            ours = ours.parent
        return {file for file in suspects if self.find(file) != other.find(file)}
