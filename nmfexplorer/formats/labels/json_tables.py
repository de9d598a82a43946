"""JSON that is a table in all but syntax: lines or a list of records, or a map from names."""

import itertools
from collections.abc import Iterator
from typing import Any

from nmfexplorer.formats.documents import parse_json_lines
from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.cells import as_cell
from nmfexplorer.formats.labels.coco import is_coco
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import KeywordEvidence, LabelSet
from nmfexplorer.formats.labels.records import Record
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.table import is_named_for_keywords, read_sheet
from nmfexplorer.formats.sheets import SAMPLE_ROWS, Row, Sheet

_MAX_FIELDS = 2000


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    if file.suffix != ".json":
        lines = parse_json_lines(context.read_text(file), context.progress)
        yield from _sources(file, [(n, item) for n, item in lines if type(item) is dict], context)
        return
    document = context.read_json(file)
    if is_coco(document):
        return  # a faulty one, whose list of images would pass for a table
    sources = _sources(file, _records(document, file, context), context)
    if not sources and isinstance(document, dict) and not context.names.find(file.stem).paths:
        # One level down. The reports of this and other programs look alike, so ask first.
        inner = (_sources(file, _records(v, file, context), context) for v in document.values())
        sources = next(filter(None, inner), [])
        for source in sources:
            source.automatic &= context.explicit
    elif _is_map_to_lists(document) and not is_named_for_keywords(file, context):
        for source in sources:
            source.evidence = KeywordEvidence.NONE  # its header is of our own making
    yield from sources


def _is_map_to_lists(document: Any) -> bool:
    return isinstance(document, dict) and any(type(value) is list for value in document.values())


def _records(document: Any, file: File, context: ReadContext) -> list[tuple[int, Record]]:
    if isinstance(document, list):
        return [(0, item) for item in document if isinstance(item, dict)]
    if not isinstance(document, dict):
        return []
    if not any(context.names.find(name, file.folder).paths for name in document):
        return []
    # Unlike a list, one text might be a caption or a checksum.
    title = "keywords" if _is_map_to_lists(document) else "value"
    return [
        (0, value | {"image": name})
        if isinstance(value, dict)
        else (0, {"image": name, title: value})
        for name, value in document.items()
    ]


def _sources(file: File, records: list[tuple[int, Record]], context: ReadContext) -> list[LabelSet]:
    fields = list(dict.fromkeys(key for _, record in records for key in record))
    if not 1 < len(fields) <= _MAX_FIELDS:
        return []
    body = (Row(n, [as_cell(record.get(field)) for field in fields]) for n, record in records)
    rows = itertools.chain([Row(-1, fields)], body)
    return read_sheet(file, Sheet("", list(itertools.islice(rows, SAMPLE_ROWS)), rows), context)


JSON_TABLES = LabelFormat(
    "json-table",
    "JSON tables",
    "JSON Lines, a list of records, or a map from each photo's name to its keywords.",
    patterns=("*.json", "*.jsonl", "*.ndjson"),
    read=read,
    generic=True,
)
