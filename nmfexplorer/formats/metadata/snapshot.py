"""Which fields of a photo and of its sidecars list each keyword."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from nmfexplorer.formats.metadata.fields import (
    FIELDS,
    HIERARCHY,
    SUBJECT,
    TAGS_LIST,
    Field,
    combine_fields,
    listed_in,
)
from nmfexplorer.keywords.keyword import Keyword, distinct, fold

#: Among a photo's snapshots, the name of its own. A sidecar's is its ending, as `.jpg.xmp`.
EMBEDDED = ""

_BITS = {field: 1 << number for number, field in enumerate(FIELDS)}
SUBJECT_FIELD, HIERARCHY_FIELD, TAGS_LIST_FIELD = _BITS[SUBJECT], _BITS[HIERARCHY], _BITS[TAGS_LIST]
FLAT_FIELDS = sum(bit for field, bit in _BITS.items() if not field.separator)
_WRITTEN_FIELDS = SUBJECT_FIELD | HIERARCHY_FIELD | TAGS_LIST_FIELD


class KeywordSnapshot(NamedTuple):
    """The keywords of one file. A set of fields is a number with a bit for each of `FIELDS`."""

    fields: int = 0  # those that the file has, even if empty
    listed: tuple[tuple[str, int], ...] = ()  # each keyword, and the fields that list it
    partial: bool = False  # a sidecar that leaves some keywords to the photo's IPTC
    darktable: bool = False  # a sidecar that darktable has written

    @classmethod
    def of(cls, items: Mapping[Field, Sequence[str]]) -> "KeywordSnapshot":
        paths = combine_fields(items).paths
        found = {_BITS[field]: listed_in(field, texts, paths) for field, texts in items.items()}
        listed = ((path, sum(bit for bit in found if path in found[bit])) for path in paths)
        return cls(sum(found), tuple(listed))

    @classmethod
    def decode(cls, values: Sequence[Any]) -> "KeywordSnapshot":
        """Return the snapshot whose JSON form this is."""
        fields, listed, *flags = values
        words = tuple((str(word), int(bits)) for word, bits in listed)
        return cls(int(fields), words, *map(bool, flags))

    @property
    def keywords(self) -> tuple[Keyword, ...]:
        return distinct(word for word, _ in self.listed)

    def keywords_in(self, fields: int) -> tuple[Keyword, ...]:
        return distinct(word for word, bits in self.listed if bits & fields)

    def fields_by_keyword(self) -> dict[str, int]:
        """Return the fields that list each keyword, by its folded spelling."""
        return {fold(word): bits for word, bits in self.listed}

    def rewritten(self, added: Sequence[str], removed: Iterable[str]) -> "KeywordSnapshot":
        """Return the snapshot that the file would have if we added and removed these keywords."""
        fields, changed = self.fields_by_keyword(), {*map(fold, added), *map(fold, removed)}
        kept = (each for each in self.listed if fold(each[0]) not in changed)
        new = ((word, fields.get(fold(word), 0) | _WRITTEN_FIELDS) for word in added)
        written = _WRITTEN_FIELDS if added else 0
        return self._replace(fields=self.fields | written, listed=(*kept, *new))


KeywordSnapshots: TypeAlias = Mapping[str, KeywordSnapshot]

#: The snapshots of a photo with no keywords and no sidecar.
BLANK: KeywordSnapshots = {EMBEDDED: KeywordSnapshot()}


def stated(snapshots: KeywordSnapshots) -> tuple[Keyword, ...]:
    """Return the keywords of the sidecars, or the photo's own if no sidecar has a field for any."""
    files = stating_sidecars(snapshots) or snapshots.values()
    return distinct(word for each in files for word in each.keywords)


def mentioned(snapshots: KeywordSnapshots) -> tuple[Keyword, ...]:
    """Return the keywords of all the files, even those that a sidecar hides."""
    return distinct(word for each in snapshots.values() for word in each.keywords)


def stating_sidecars(snapshots: KeywordSnapshots) -> list[KeywordSnapshot]:
    """Return the snapshots of the sidecars that have a field of keywords."""
    return [each for name, each in snapshots.items() if name != EMBEDDED and each.fields]
