"""The table of fields that hold keywords, and how they are read as one set and changed as one."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from nmfexplorer.keywords.keyword import (
    SEPARATOR,
    Keyword,
    Renames,
    among,
    distinct,
    fold,
    tidy,
    without,
)

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "darktable": "http://darktable.sf.net/",
    "nmfexplorer": "urn:nmfexplorer:xmp:1.0/",
}
_PREFIXES = {uri.rstrip("/"): prefix for prefix, uri in NAMESPACES.items()}


class DamagedMetadata(ValueError):
    """Metadata that cannot be changed without a risk of losing part of it."""


class Adding(Enum):
    """When new keywords go into a field. Removed ones leave every field."""

    ALWAYS = auto()
    IF_PRESENT = auto()
    NEVER = auto()


class Field(NamedTuple):
    name: str
    separator: str | None  # between levels; None for a flat list of names
    adding: Adding
    form: str = "Bag"  # an RDF container, or "tree" for ACDSee's XML inside a string


SUBJECT = Field("dc:subject", None, Adding.ALWAYS)
HIERARCHY = Field("lr:hierarchicalSubject", "|", Adding.ALWAYS)
TAGS_LIST = Field("digiKam:TagsList", "/", Adding.ALWAYS, "Seq")
IPTC_KEYWORDS = Field("IPTC:Keywords", None, Adding.ALWAYS)
WINDOWS_TAGS = Field("EXIF:XPKeywords", None, Adding.NEVER)
XMP_FIELDS = {
    field.name: field
    for field in (
        SUBJECT,
        HIERARCHY,
        TAGS_LIST,
        Field("MicrosoftPhoto:LastKeywordXMP", "/", Adding.IF_PRESENT),
        Field("MicrosoftPhoto:LastKeywordIPTC", "/", Adding.NEVER),
        Field("mediapro:CatalogSets", "|", Adding.IF_PRESENT),
        Field("expressionmedia:CatalogSets", "|", Adding.IF_PRESENT),
        Field("acdsee:keywords", "|", Adding.IF_PRESENT),
        Field("acdsee:categories", "|", Adding.NEVER, "tree"),
        Field("lr:weightedFlatSubject", None, Adding.NEVER),
    )
}
#: Projects record fields by their places here, so new ones go at the end.
FIELDS = (IPTC_KEYWORDS, WINDOWS_TAGS, *XMP_FIELDS.values())
#: Marks a sidecar that lacks keywords of its photo, whose encoding was unknown.
PARTIAL = "nmfexplorer:KeywordsLeftInIPTC"

# A field whose separator is `/` has no way to escape one, so a look-alike stands in for it.
_DIVISION_SLASH = "\u2215"
_SLASHES = str.maketrans(dict.fromkeys((SEPARATOR, _DIVISION_SLASH, "\\"), "/"))
_DIGIKAM_ROOT = re.compile(r"^/?_Digikam_root_tag_[/|]")
_HOUSEKEEPING = re.compile(
    r"darktable\|.*|_digikam_internal_tags_(\|.*)?|scanned for faces"
    r"|pick label (none|rejected|pending|accepted)"
    r"|color label (none|red|orange|yellow|green|blue|magenta|gray|black|white)"
)


class FileKeywords(NamedTuple):
    """What all the keyword fields of a file say together."""

    paths: tuple[Keyword, ...] = ()
    #: The same as a program without hierarchies lists them; empty if that is no different.
    flat: tuple[Keyword, ...] = ()
    housekeeping: tuple[Keyword, ...] = ()  # tags that a program keeps for itself


def property_name(namespace: str | None, local_name: str | None) -> str:
    """`prefix:name` with the usual prefix, whichever the file uses."""
    return f"{_PREFIXES.get((namespace or '').rstrip('/'), namespace)}:{local_name}"


def tag_name(tag: str) -> str:
    """Return the `prefix:name` of a tag as ElementTree writes it, `{namespace}name`."""
    namespace, _, name = tag.lstrip("{").rpartition("}")
    return property_name(namespace, name)


def combine_fields(items: Mapping[Field, Sequence[str]]) -> FileKeywords:
    """Join the fields' items. A name that a flat field repeats from a path is no second keyword."""

    def listed(separator: str | None) -> tuple[Keyword, ...]:
        fields = (texts for field, texts in items.items() if field.separator == separator)
        return distinct(_DIGIKAM_ROOT.sub("", text) for texts in fields for text in texts)

    names = listed(None)
    paths = [*(name for name in names if len(name.levels) > 1), *listed(SEPARATOR)]
    known = set(map(_loose, paths))
    paths += [_split_at_slashes(text, names) for text in listed("/") if _loose(text) not in known]
    paths = [Keyword(path.replace(_DIVISION_SLASH, "/")) for path in paths]
    repeats = _names_in(paths)
    paths += [name for name in names if _loose(name) not in repeats]
    housekeeping = distinct(path for path in paths if _HOUSEKEEPING.fullmatch(path.key))
    own = without(distinct(paths), housekeeping)

    in_use = _names_in(own)
    flat = [name for name in names if _loose(name) in in_use]
    spelt = {name.key: name for name in flat}
    flat += [path.leaf for path in own if path.key not in spelt]
    flat = list(distinct(name.replace(_DIVISION_SLASH, "/") for name in flat))
    places = {name.key: place for place, name in enumerate(flat)}
    in_order = sorted(own, key=lambda path: places.get(path.key, places.get(path.leaf.key, 0)))
    keywords = tuple(spelt.get(path.key, path) for path in in_order)
    return FileKeywords(keywords, () if keywords == tuple(flat) else tuple(flat), housekeeping)


def listed_in(field: Field, texts: Iterable[str], paths: Iterable[Keyword]) -> set[Keyword]:
    """Those of the paths that a field's items name."""
    items = {_loose(_DIGIKAM_ROOT.sub("", text)) for text in texts}
    flat = not field.separator
    return {
        path for path in paths if _loose(path) in items or (flat and _loose(path.leaf) in items)
    }


class KeywordChange:
    """The keywords that a file is to have, and those that are to leave it.

    Parameters
    ----------
    held
        What the file holds now. It keeps whatever is not rejected.
    confirmed, rejected
        The user's keywords. Where these know nothing of a path in the file, as when they come
        from a table, a bare name stands for the level of that name.
    respelt
        Confirmed keywords whose letter case the file is to take over.
    renames
        What has taken the place of rejected keywords, so that a face keeps its person.
    """

    def __init__(
        self,
        held: Iterable[FileKeywords] = (),
        confirmed: Iterable[str] = (),
        rejected: Iterable[str] = (),
        respelt: Iterable[str] = (),
        renames: Renames | None = None,
    ) -> None:
        files, yes, no = list(held), distinct(confirmed), distinct(rejected)
        before = distinct(path for file in files for path in file.paths)
        unknown = without(before, yes + no)
        levels = {each.leaf.key: each for path in unknown for each in path.lineage}
        levels |= {path.key: path for path in before}
        yes = distinct(levels.get(word.key, word) for word in yes)
        by_name = [path for path in unknown if not without((path.leaf,), no)]
        self.removed = without(distinct([*no, *by_name]), yes)
        self._respelt = {word.key: word for word in distinct(respelt)}
        kept = distinct([*without(before, self.removed), *yes])
        self.keywords = tuple(self._respelt.get(word.key, word) for word in kept)
        self._renames = renames or {}
        self._housekeeping = [path for file in files for path in file.housekeeping]

    @cached_property
    def names(self) -> tuple[Keyword, ...]:
        """Every text that a flat field may hold for one of these keywords."""
        paths = self.keywords + self.removed
        return distinct([*paths, *(level for path in paths for level in path.levels)])

    def drops(self, field: Field, text: str) -> bool:
        """Whether an item of a field has to go."""
        text = _DIGIKAM_ROOT.sub("", text)
        if self._respelt and field.adding is not Adding.NEVER and self._is_misspelt(field, text):
            return True
        if field.separator:
            key = _key_in(field)
            return key(text) in map(key, self.removed) and key(text) not in map(key, self.keywords)
        if len(Keyword(text).levels) > 1 and fold(text) in map(fold, self.keywords):
            return field.adding is not Adding.NEVER  # its leaf takes its place
        return _loose(text) in self._unwanted_names

    def additions(self, field: Field, present: Iterable[str]) -> list[str]:
        """The items that a field lacks, spelt for it."""
        if field.adding is Adding.NEVER:
            return []
        key = _key_in(field)
        there = {key(_DIGIKAM_ROOT.sub("", text)) for text in present}
        items = distinct(_spelt(path, field.separator) for path in self.keywords)
        return [item for item in items if key(item) not in there]

    def person_after(self, name: str) -> str | None:
        """Return what becomes of a name in a list of people or on a face: None if it has to go."""
        gone = [path for path in self.removed if _loose(name) in (_loose(path), _loose(path.leaf))]
        if not gone or _loose(name) in _names_in(self.keywords):
            return name
        successors = among(self.keywords, self._renames.get(gone[0].key, ()))
        return successors[0].leaf if len(successors) == 1 else None

    def _is_misspelt(self, field: Field, text: str) -> bool:
        wanted = (fold(_spelt(path, field.separator)) for path in self._respelt.values())
        spellings = (_spelt(path, field.separator) for path in self.keywords)
        return fold(text) in wanted and tidy(text) not in spellings

    @cached_property
    def _unwanted_names(self) -> set[str]:
        parents = _names_in(self.keywords) - set(map(_loose, self.removed))
        leaves = {_loose(path.leaf) for path in self.keywords}
        return _names_in(self.removed) - parents - leaves - _names_in(self._housekeeping)


def _loose(text: str) -> str:
    """What a keyword's spellings in all fields have in common."""
    return re.sub(" ?/ ?", "/", fold(text).translate(_SLASHES))


def _key_in(field: Field) -> Callable[[str], str]:
    return _loose if field.separator == "/" else fold


def _names_in(paths: Iterable[Keyword]) -> set[str]:
    return {_loose(name) for path in paths for name in (path, *path.levels)}


def _spelt(path: Keyword, separator: str | None) -> str:
    if separator == "/":
        return "/".join(level.replace("/", _DIVISION_SLASH) for level in path.levels)
    return separator.join(path.levels) if separator else path.leaf


def _split_at_slashes(text: str, names: Sequence[Keyword]) -> Keyword:
    """A leaf that a flat field gives with a slash in it, such as `AC/DC`, stays whole."""
    levels, whole = text.split("/"), {name.key for name in names}
    leaf = next((at for at in range(len(levels)) if fold("/".join(levels[at:])) in whole), -1)
    return Keyword(SEPARATOR.join(filter(None, [*levels[:leaf], "/".join(levels[leaf:])])) or text)
