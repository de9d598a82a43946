"""What ExifTool needs to change the keywords of photos: a table, and a file of arguments."""

import csv
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.formats.images.pixels import RAW_SUFFIXES
from nmfexplorer.formats.metadata import acdsee, iptc
from nmfexplorer.formats.metadata.fields import (
    IPTC_KEYWORDS,
    WINDOWS_TAGS,
    XMP_FIELDS,
    Adding,
    Field,
    KeywordChange,
)
from nmfexplorer.formats.metadata.people import PEOPLE_FIELDS, people_in
from nmfexplorer.formats.metadata.reading import Metadata, windows_tags, xmp_items
from nmfexplorer.formats.metadata.tiff import WINDOWS_KEYWORDS

#: Every table starts with these, and every file of arguments with this line.
FIRST_COLUMNS = [
    "SourceFile",
    "XMP-dc:Subject",
    "XMP-lr:HierarchicalSubject",
    "XMP-digiKam:TagsList",
]
FIRST_LINE = "# Arguments for ExifTool, from NMF Explorer"

_TAGS = {
    "dc:subject": "XMP-dc:Subject",
    "lr:hierarchicalSubject": "XMP-lr:HierarchicalSubject",
    "digiKam:TagsList": "XMP-digiKam:TagsList",
    "MicrosoftPhoto:LastKeywordXMP": "XMP-microsoft:LastKeywordXMP",
    "MicrosoftPhoto:LastKeywordIPTC": "XMP-microsoft:LastKeywordIPTC",
    "mediapro:CatalogSets": "XMP-mediapro:CatalogSets",
    "expressionmedia:CatalogSets": "XMP-expressionmedia:CatalogSets",
    "acdsee:keywords": "XMP-acdsee:Keywords",
    "acdsee:categories": "XMP-acdsee:Categories",
    "lr:weightedFlatSubject": "XMP-lr:WeightedFlatSubject",
    IPTC_KEYWORDS.name: "IPTC:Keywords",
    WINDOWS_TAGS.name: "IFD0:XPKeywords",
}
_DIGEST = "Photoshop:IPTCDigest"
# ExifTool's name for a deleted tag, what would start a formula, and what -E would unescape.
_NEEDS_ENTITY = re.compile(r"^[-=+@]|&(?=#?\w+;)")
_UTF8_NAMES = ["-charset", "filename=utf8"]

_UNWRITABLE_RAW = {".3fr", ".dcr", ".kdc", ".srf"}
# How a file of each kind starts, and the extensions under which ExifTool writes it.
_WRITABLE = {
    "JPEG": (rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif")),
    "PNG": (rb"\x89PNG", (".png", ".apng")),
    "TIFF": (rb"II\*\0|MM\0\*", (".tif", ".tiff")),
    "WebP": (rb"RIFF....WEBP", (".webp",)),
    "GIF": (rb"GIF8", (".gif",)),
    "JPEG XL": (rb"\0\0\0\x0cJXL ", (".jxl",)),
    "HEIF": (rb"....ftyp", (".heic", ".heif", ".hif", ".avif")),
}


class Edit(NamedTuple):
    """What ExifTool is to change in one photo."""

    cells: dict[str, list[str]]  # each field that changes, with all that it is to hold
    people: tuple[str, ...]  # arguments, since a table cannot change one name among the faces
    after: Metadata  # with the new keywords

    def __bool__(self) -> bool:
        return bool(self.cells or self.people)


def refusal(file: Path) -> str | None:
    """Return why ExifTool would refuse to write a file, and the remedy, if it would."""
    suffix = file.suffix.lower()
    if suffix in RAW_SUFFIXES - _UNWRITABLE_RAW:
        return None
    if not any(suffix in suffixes for _, suffixes in _WRITABLE.values()):
        return f"ExifTool cannot write {file.suffix} files. Export a sidecar for it."
    with file.open("rb") as stream:
        start = stream.read(12)
    for kind, (signature, suffixes) in _WRITABLE.items():
        if re.match(signature, start, re.DOTALL):
            if suffix in suffixes:
                return None
            return (
                f"It is a {kind} file under the extension {file.suffix}, which ExifTool refuses "
                f"to write. Rename it to end in {suffixes[0]}, or export a sidecar for it."
            )
    return f"ExifTool cannot write this kind of {file.suffix} file. Export a sidecar for it."


def edit_for(before: Metadata, change: KeywordChange) -> Edit:
    """Return the edit that makes a change in a photo with this metadata."""
    cells: dict[str, list[str]] = {}
    after = replace(before, xmp=dict(before.xmp), iptc=dict(before.iptc), exif=dict(before.exif))
    present = xmp_items(before.xmp)
    for field in XMP_FIELDS.values():
        if field in present or field.adding is Adding.ALWAYS:
            old = list(present.get(field, ()))
            if (new := _items(field, old, change)) != old:
                new = [acdsee.serialise(new)] if field.form == "tree" else new
                cells[_TAGS[field.name]] = after.xmp[field.name] = new
    if old_words := before.iptc.get(iptc.KEYWORD):
        # ExifTool takes undeclared IPTC for Windows-1252 both ways, so its bytes stay as they are.
        is_utf8 = iptc.declares_utf8(before.iptc)
        if (words := iptc.keywords_after(old_words, change, is_utf8)) != old_words:
            after.iptc[iptc.KEYWORD] = words
            texts = [word.decode(errors="replace") if is_utf8 else _latin(word) for word in words]
            cells[_TAGS[IPTC_KEYWORDS.name]] = texts
            if before.iptc_digest_matches and before.packets:
                cells[_DIGEST] = ["new"]
    if old_tags := windows_tags(before.exif.get(WINDOWS_KEYWORDS)):
        kept = iptc.remaining(old_tags, WINDOWS_TAGS, change)
        if kept != iptc.separated(old_tags, change.names):
            text = b";".join(kept).decode()
            after.exif[WINDOWS_KEYWORDS] = text.encode("utf-16-le")
            cells[_TAGS[WINDOWS_TAGS.name]] = [text] * bool(text)
    return Edit(cells, _people_arguments(before, change), after)


def table(edits: Mapping[str, Edit]) -> bytes:
    """Return the CSV table for the edits, which are given by the paths of their photos."""
    separator = _separator(edits.values())

    def cell(items: list[str] | None) -> str:
        if items is None:
            return ""  # left as it is
        return _NEEDS_ENTITY.sub(lambda found: f"&#{ord(found[0])};", separator.join(items)) or "-"

    used = (tag for edit in edits.values() for tag in edit.cells)
    columns = list(dict.fromkeys([*FIRST_COLUMNS, *used]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for file, edit in edits.items():
        if edit.cells:
            writer.writerow([file, *(cell(edit.cells.get(tag)) for tag in columns[1:])])
    return text.getvalue().encode(errors="surrogateescape")


def arguments(edits: Mapping[str, Edit], table_file: Path) -> bytes:
    """Return the file of arguments that applies the table to just the photos that change.

    Windows' command line cannot hold every name, so ExifTool's manual advises such a file in UTF-8.
    """
    commands = []
    if files := [file for file, edit in edits.items() if edit.cells]:
        options = [f"-csv={table_file.as_posix()}", "-sep", _separator(edits.values()), "-f", "-E"]
        commands.append([*options, *files])
    by_people = defaultdict(list)
    for file, edit in edits.items():
        if edit.people:
            by_people[edit.people].append(file)
    commands += [[*people, *files] for people, files in by_people.items()]
    texts = ("\n".join(map(_line, [*_UTF8_NAMES, *command])) for command in commands)
    return "\n".join([FIRST_LINE, "\n-execute\n".join(texts), ""]).encode(errors="surrogateescape")


def _line(argument: str) -> str:
    """A plain line cannot start with a space or hold a line break, but a C string can."""
    if not re.search(r"^\s|[\r\n]", argument):
        return argument
    return "#[CSTR]" + argument.replace("\\", "\\\\").replace("\r", "\\r").replace("\n", "\\n")


def _people_arguments(before: Metadata, change: KeywordChange) -> tuple[str, ...]:
    found = []
    for field, names in people_in(before.xmp).items():
        tag = PEOPLE_FIELDS[field].exiftool_tag
        for name in dict.fromkeys(names):
            if tag and (new := change.person_after(name)) != name:
                found += [f"-{tag}-={name}", f"-{tag}+={new}"] if new else [f"-{tag}-={name}"]
    return tuple(found)


def _items(field: Field, old: Sequence[str], change: KeywordChange) -> list[str]:
    kept = [text for text in old if not change.drops(field, text)]
    return kept + change.additions(field, kept)


def _latin(word: bytes) -> str:
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in word)


def _separator(edits: Iterable[Edit]) -> str:
    """Return one that is in no keyword, since ExifTool has no way to escape it."""
    text = "\n".join(item for edit in edits for items in edit.cells.values() for item in items)
    others = (f" {'#' * length} " for length in itertools.count(2))
    return next(each for each in itertools.chain([", "], others) if each.strip() not in text)
