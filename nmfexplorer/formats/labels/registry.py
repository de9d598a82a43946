"""Every format that lives in files of its own. A new one is a module and a line here."""

from collections.abc import Iterator, Sequence

from nmfexplorer.formats.documents import read_json, read_xml
from nmfexplorer.formats.labels import (
    annotation_xml,
    coco,
    keyword_files,
    labelme_json,
    matrix,
    sidecars,
    table,
    yolo,
)
from nmfexplorer.formats.labels.sources import Context, Finder, Source, each_document
from nmfexplorer.formats.listing import File

_FORMATS: tuple[Finder, ...] = (
    table.find,
    keyword_files.find,
    sidecars.find,
    each_document(".json", read_json, coco.read, labelme_json.read),
    each_document(".xml", read_xml, annotation_xml.read),
    yolo.find,
    matrix.find,
)


def find_sources(files: Sequence[File], context: Context) -> Iterator[Source]:
    for find in _FORMATS:
        yield from find(files, context)
