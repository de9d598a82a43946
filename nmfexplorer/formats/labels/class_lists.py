"""Lists of class names, which give the numbers in YOLO files and index masks their meaning."""

import re
from typing import Any

from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.keywords.keyword import tidy

CLASS_LIST = re.compile(
    r".*\.(ya?ml|names)|_darknet\.labels|(_?classes|class_?names|labels|predefined_classes)\.txt"
    r"|(classes|id2label|label2id|label_?map|dataset_meta)\.json",
    re.IGNORECASE,
)

_KEYS = ("names", "classes", "class_names", "id2label", "label2id", "label_map", "labels")
_NUMBERED = re.compile(r"(\d{1,9})\s*[:,\s]\s*(\S.*)")


def read_class_list(file: File, context: ReadContext) -> dict[int, str]:
    """Index → name. Empty if the file turns out to hold something else."""
    if file.suffix not in (".yaml", ".yml", ".json"):
        return _from_lines(file, context)
    document = context.read_json(file) if file.suffix == ".json" else context.read_yaml(file)
    if isinstance(document, dict):
        fields = {key.lower(): value for key, value in document.items()}
        if listed := next(filter(None, (_indexed(fields.get(key)) for key in _KEYS)), None):
            return listed
    # `epochs: 100` is no class, so a bare list or map must be in a file that is named for it.
    return _indexed(document) if re.search("class|label", file.stem, re.IGNORECASE) else {}


def _from_lines(file: File, context: ReadContext) -> dict[int, str]:
    lines = [tidy(line) for line in context.read_text(file).strip().splitlines()]
    names = list(filter(None, lines))
    if any(re.search(r"\.(jpe?g|png|tiff?|bmp|webp)\b", name, re.IGNORECASE) for name in names):
        return {}  # a table of photos
    numbered = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if len(numbered) == len(names) and [m[1] for m in numbered[:2]] in (["0", "1"], ["1", "2"]):
        return {int(match[1]): match[2] for match in numbered}
    if len(names) < len(lines):
        context.warnings.append(f"The blank lines in {file.path} were not counted as classes.")
    return dict(enumerate(names, -1 if names[:1] == ["__ignore__"] else 0))


def _indexed(value: Any) -> dict[int, str]:
    """From a list of names, or a map between numbers and names in either direction."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {}
    for pairs in (list(value.items()), [(index, name) for name, index in value.items()]):
        if all(str(index).isdecimal() and isinstance(name, str) for index, name in pairs):
            return {int(index): name for index, name in pairs if name.strip()}
    return {}
