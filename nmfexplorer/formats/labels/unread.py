"""Naming the files that look like labels, but that no format could read."""

import re
from collections import defaultdict
from collections.abc import Sequence

from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.aliases import is_alias_file
from nmfexplorer.formats.labels.class_lists import CLASS_LIST
from nmfexplorer.formats.labels.context import Content, ReadContext
from nmfexplorer.formats.labels.legends import LEGEND_NAME
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.sheets import SHEET_SUFFIXES

_TEXT = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".lst")
_OTHER = (
    *(".mat", ".npy", ".pts", ".geojson", ".pkl", ".pickle", ".h5", ".db", ".sqlite", ".odgt"),
    *(".manifest", ".toml", ".caption", ".tags", ".cls", ".roi", ".dat"),
)
_ALWAYS = (".parquet", ".arrow", ".tfrecord", ".record")
_LABEL_NAME = re.compile(
    r"(?<![a-z])(label|keyword|tag|annotation|caption|ground_?truth|bbox)s?(?![a-z])", re.IGNORECASE
)
_LABEL_FIELD = re.compile(
    r"label|keyword|\btags?\b|class|categor|annotation|caption|region|box|xmin|target",
    re.IGNORECASE,
)
_NAME_AND_MORE = re.compile(r"^\S+\.\w{3,4}[ \t,;:#]+\S", re.MULTILINE)
_HEAD_BYTES = 1 << 16
_MAX_LISTED = 3


def unread_warnings(files: Sequence[File], context: ReadContext) -> list[str]:
    """A warning for each such file, or one for many of a type."""
    known = context.recognised | context.companions_used
    by_suffix = defaultdict(list)
    for file in files:
        context.progress.check()
        if file.path not in known and _looks_like_labels(file, context):
            by_suffix[file.suffix].append(file.path)
    warnings = []
    for suffix, paths in by_suffix.items():
        if len(paths) > _MAX_LISTED:
            paths = [f"{paths[0]}, like {len(paths) - 1:,} other {suffix} files,"]
        advice = (
            "A table needs a column that names the photos and one of keywords, under a header "
            "like `image,keywords`."
            if suffix in SHEET_SUFFIXES and suffix != ".txt"
            else "The manual lists the formats under Labels."
        )
        warnings += [
            f"{path} holds no labels in a format that can be read. {advice}" for path in paths
        ]
    return warnings


def _looks_like_labels(file: File, context: ReadContext) -> bool:
    if file.suffix not in (*SHEET_SUFFIXES, *_TEXT, *_OTHER, *_ALWAYS):
        return False
    if is_alias_file(file) or LEGEND_NAME.fullmatch(file.name):
        return False
    if not context.may_hold(file, Content.TABLE):
        return _is_named_after_photo(file, context) or _is_named_for_labels(file)
    try:
        if not file.file.is_file():
            return False
        with file.file.open("rb") as stream:
            head = stream.read(_HEAD_BYTES).replace(b"\0", b"").decode(errors="ignore")
    except OSError:
        return False  # the formats that tried it have said so
    if not head.strip("\ufeff \t\r\n"):
        return False  # YOLO's way of saying that a photo holds nothing
    if file.suffix in _ALWAYS:
        return True
    if _is_named_after_photo(file, context):
        return True
    if file.suffix in _TEXT and _names_a_photo(head, file, context):
        listed = file.suffix in (".txt", ".lst") and _NAME_AND_MORE.search(head)
        if listed or _LABEL_FIELD.search(head):
            return True
    return _is_named_for_labels(file)


def _is_named_for_labels(file: File) -> bool:
    return bool(_LABEL_NAME.search(file.name)) and not (
        CLASS_LIST.fullmatch(file.name) and file.stem.lower() != "labels"
    )


def _is_named_after_photo(file: File, context: ReadContext) -> bool:
    stems = (f"{file.folder}/{file.name.partition('.')[0]}", file.path[: -len(file.suffix)])
    return any(context.names.find(stem).paths for stem in stems)


def _names_a_photo(text: str, file: File, context: ReadContext) -> bool:
    names = filter(names_an_image, re.split(r"""[\s"',;<>=:#]+""", text))
    return any(context.names.find(name, file.folder).paths for name in names)
