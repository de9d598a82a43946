"""Label Studio's own exports: JSON, and the flat JSON-MIN, CSV and TSV."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.cells import are_sentences, is_structured
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.label_studio_results import GEOMETRY, shapes_of
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.labels.records import Record, read_records
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import declared_size, outline_entry
from nmfexplorer.formats.sheets import SHEET_PATTERNS

_BOOKKEEPING = re.compile(
    r"(annotation)?id|annotator|(cre|upd)atedat|leadtime|agreement|wascancelled"
)
_CHOICE_FIELD = re.compile("choice|label|class|categ|tag|keyword")
_DAMAGED = "damaged cell"
_FULL_EXPORT = "Label Studio's full JSON export tells them apart."

_Column = dict[int, Any]  # the cells that hold anything, by row


class _Annotation(NamedTuple):
    image: str
    annotator: str
    results: list[Record]


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    flat = [record for _, record in read_records(file, context, "annotationid", "annotator")]
    annotations = list(_flat(flat, file, context) if flat else _full(file, context))
    latest = {(each.image, each.annotator): each for each in annotations if each.image}
    # Where people labelled the same photo, the work of each is a set of its own.
    rivals = len({image for image, _ in latest}) < len(latest)
    sets = defaultdict(list)
    for each in latest.values():
        sets[f"{file.path}#annotator {each.annotator}" if rivals else file.path].append(each)
    for name, members in sets.items():
        yield _source(name, members, file, context)


def _source(
    name: str, annotations: list[_Annotation], file: File, context: ReadContext
) -> LabelSet:
    source = LabelSet(name, "Label Studio annotations")
    for image, _, results in annotations:
        context.progress.check()
        shapes, size = [], None
        for result in results:
            try:
                if _DAMAGED in result:
                    raise LabelError("its cell is not valid JSON; export it again")
                stated = declared_size(result.get("original_width"), result.get("original_height"))
                shapes += shapes_of(result, size := stated or size)
            except LabelError as error:
                source.problems.append(Problem(file.path, f"a region of {image}: {error}"))
        source.entries.append(outline_entry([image], file, shapes, size, fractions=True))
    if any(entry.outlines for entry in source.entries):
        drawn = (result for each in annotations for result in each.results if _place(result))
        boxed = all("height" in result for result in drawn)
        source.kind = LabelKind.BOXES if boxed else LabelKind.OUTLINES
    return source


def _full(file: File, context: ReadContext) -> Iterator[_Annotation]:
    document = context.read_json(file) if file.suffix == ".json" else None
    for task in document if isinstance(document, list) else [document]:
        if not isinstance(task, dict) or not isinstance(task.get("data"), dict):
            return
        done = task.get("annotations") or task.get("completions") or []
        done = [each for each in done if "result" in each and not each.get("was_cancelled")]
        for annotation in [each for each in done if each.get("ground_truth")] or done:
            regions: dict[object, Record] = defaultdict(dict)  # a region's results share an id
            for position, result in enumerate(annotation["result"]):
                regions[result.get("id") or position] |= result | result.get("value", {})
            by = annotation.get("completed_by")
            annotator = by.get("email") or by.get("id") if isinstance(by, dict) else by
            yield _Annotation(_image(task["data"], context), str(annotator), [*regions.values()])


def _flat(records: list[Record], file: File, context: ReadContext) -> Iterator[_Annotation]:
    """Yield the annotations of JSON-MIN or a table, which have a column for each control."""
    done = [r for r in records if str(r.get("wascancelled")).lower() != "true"]
    done = [record for record in done if record.get("annotationid") not in ("", None)]
    images = [_image(record, context) for record in done]
    columns: dict[str, _Column] = defaultdict(dict)
    for row, record in enumerate(done):
        for key, value in record.items():
            if value and value != images[row] and not _BOOKKEEPING.fullmatch(key):
                columns[key][row] = _parsed(value)
    chosen = _columns_of_choices(columns, file, context)
    for row, record in enumerate(done):
        cells = {key: column[row] for key, column in columns.items() if row in column}
        choices = [cells[key] for key in chosen if isinstance(cells.get(key), str)]
        results = [{"choices": choices}, *_regions(cells.values())]
        yield _Annotation(images[row], str(record.get("annotator")), results)


def _columns_of_choices(columns: dict[str, _Column], file: File, context: ReadContext) -> list[str]:
    """Return the columns whose bare text is a choice about the whole photo.

    A single choice is written as bare text, and so are a note, a choice about one region and the
    task's own data. The other cells of the column, or else its name, must tell them apart.
    """
    others = {
        key: [v for v in cells.values() if type(v) is not str] for key, cells in columns.items()
    }
    texts = [key for key in columns if not others[key]]
    chosen = [key for key in texts if _CHOICE_FIELD.search(key)]
    if len(columns) == 1 and texts and not are_sentences(columns[texts[0]].values()):
        chosen = texts
    if ignored := [key for key in texts if key not in chosen]:
        context.warnings.append(
            f"{file.path}: {', '.join(ignored)} may be choices or other text, and gave no "
            f"keywords. {_FULL_EXPORT}"
        )

    def has_one_region(row: int) -> bool:
        cells = (column[row] for column in columns.values() if row in column)
        return sum(bool(_place(result)) for result in _regions(cells)) == 1

    if unclear := [key for key in chosen if all(map(has_one_region, columns[key]))]:
        context.warnings.append(
            f"{file.path}: {', '.join(unclear)} gave keywords, but may describe each photo's one "
            f"region. {_FULL_EXPORT}"
        )
    several = [key for key in columns if others[key] and all(map(_is_choices, others[key]))]
    return chosen + several


def _is_choices(cell: Any) -> bool:
    return isinstance(cell, dict) and "choices" in cell and not _place(cell)


def _regions(cells: Iterable[Any]) -> list[Record]:
    """Return the results of one row. Those of different columns in one place are one region."""
    regions: dict[tuple[str, int], Record] = defaultdict(dict)
    for column, cell in enumerate(cells):
        seen: Counter[str] = Counter()
        for result in cell if isinstance(cell, list) else [cell]:
            if isinstance(result, dict):
                place = _place(result) or f"column {column}"
                seen[place] += 1
                regions[place, seen[place]] |= result
    return list(regions.values())


def _place(result: Record) -> str:
    """Return text that is the same for results in the same place, or empty if it has none."""
    return ";".join(str(result[field]) for field in GEOMETRY if field in result)


def _parsed(value: Any) -> Any:
    is_json = isinstance(value, str) and (is_structured(value) or value.startswith('["'))
    try:
        return json.loads(value) if is_json else value
    except ValueError:
        return {_DAMAGED: True}


def _image(data: Record, context: ReadContext) -> str:
    texts = [value for value in data.values() if isinstance(value, str) and "." in value]
    named = [text for text in texts if names_an_image(re.split("[&#]|\\?(?!d=)", text)[0])]
    return next(
        (text for text in named if context.names.find(text).paths), named[0] if named else ""
    )


LABEL_STUDIO = LabelFormat(
    "label-studio",
    "Label Studio exports",
    "Choices and regions, as JSON, JSON-MIN, CSV or TSV.",
    patterns=("*.json", *SHEET_PATTERNS),
    read=read,
    tabular=True,
)
