"""Label files as text, JSON, XML or YAML, refused quickly when they are past a limit."""

import codecs
import io
import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from nmfexplorer.formats.listing import File
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_LABEL_BYTES, MAX_NESTING
from nmfexplorer.runtime.progress import Progress

_CHUNK = 1 << 20
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep, which is the limit; flatten it"
_TOO_LARGE = f"past the limit of {MAX_LABEL_BYTES // 10**9} GB for a label file; split it"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class LabelError(InputError):
    """A label file cannot be used. Whoever catches this knows the file, and names it."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)


def read_bytes(file: File) -> bytes:
    check_size(file)
    return file.file.read_bytes()


def check_size(file: File) -> None:
    if not file.file.is_file():  # reading a pipe would wait for ever
        raise LabelError("it is missing, or is not a file")
    size = file.file.stat().st_size
    if size > MAX_LABEL_BYTES:
        raise LabelError(f"at {size:,} bytes it is too large, {_TOO_LARGE}")


def check_unzipped_size(file: File) -> None:
    check_size(file)
    try:
        with zipfile.ZipFile(file.location) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        raise LabelError(f"it is damaged, or is not a {file.suffix} file; save it again") from None
    if size > MAX_LABEL_BYTES:
        raise LabelError(f"it unpacks to {size:,} bytes, {_TOO_LARGE}")


def read_text(file: File) -> str:
    return decode(read_bytes(file))


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace")


def encoding_of(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    sample = data[:_CHUNK]
    if sample.count(0) > len(sample) // 4:
        return "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return _legacy_encoding(data[data.rfind(b"\n", 0, error.start) + 1 :][:_CHUNK])
    return "utf-8-sig"


def _legacy_encoding(sample: bytes) -> str:
    """Detectors do badly on a few accents among plain letters, which is the usual case."""
    import charset_normalizer

    letters = len(re.findall(rb"[\x80-\xff]", sample))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    if in_runs * 2 > letters:
        usual = ["cp1251", "cp932", "gb18030", "cp950", "cp949", "cp1253", "cp1255", "cp1256"]
        if guess := charset_normalizer.from_bytes(sample, cp_isolation=usual).best():
            return guess.encoding
    # A Mac has its accented letters where Windows has quotation marks and the like.
    mac_letters = len(re.findall(rb"[\x81-\x90\x98-\x9f]", sample))
    return "mac_roman" if mac_letters > len(re.findall(rb"[\xc0-\xff]", sample)) else "cp1252"


def read_json(file: File, progress: Progress) -> Any:
    def pause(value: dict[str, Any]) -> dict[str, Any]:
        progress.check()  # a call into Python also lets the window's thread run
        return value

    text = read_text(file)
    if any(depth > MAX_NESTING for depth in _json_depths(text)):
        raise LabelError(_TOO_DEEP)
    try:
        return json.loads(text, object_hook=pause)
    except json.JSONDecodeError as error:
        reason = f"it is not valid JSON ({error.msg}); mend it or export it again"
        raise LabelError(reason, error.lineno) from None


def _json_depths(text: str) -> Iterator[int]:
    """The deepest level in each stretch of the text, counting no bracket inside a string."""
    depth, quoted, carried = 0, False, b""
    for start in range(0, len(text), _CHUNK):
        chunk = (carried + text[start : start + _CHUNK].encode()).replace(b"\\\\", b"")
        carried = b"\\" if chunk.endswith(b"\\") else b""
        marks = np.frombuffer(chunk.replace(b'\\"', b"").translate(None, _NOT_STRUCTURE), "S1")
        if marks.size:
            in_string = np.logical_xor.accumulate(marks == b'"') ^ quoted
            steps = ((marks == b"[") | (marks == b"{")) * 2 - (marks != b'"')
            depths = depth + np.cumsum(steps * ~in_string)
            depth, quoted = int(depths[-1]), bool(in_string[-1])
            yield int(depths.max())


def read_xml(file: File, progress: Progress) -> Element:
    return parse_xml(read_bytes(file), progress)


def parse_xml(data: bytes, progress: Progress) -> Element:
    """The root element. Entities are never expanded."""
    declared = re.match(rb"\s*<\?xml[^>]*encoding=[\"'](?!utf)([\w-]+)", data, re.IGNORECASE)
    depth = 0
    try:
        text = data.decode(declared[1].decode()) if declared else decode(data)
        events = iterparse(io.StringIO(text.strip("\0 \t\r\n")), ("start", "end"))
        for event, _ in events:
            progress.check()
            depth += 1 if event == "start" else -1
            if depth > MAX_NESTING:
                raise LabelError(_TOO_DEEP)
    except DefusedXmlException:
        raise LabelError(
            "it declares XML entities, which are never expanded; remove them"
        ) from None
    except ParseError as error:
        reason = f"it is not valid XML ({ErrorString(error.code)}); mend it or export it again"
        raise LabelError(reason, error.position[0]) from None
    except (LookupError, UnicodeDecodeError):
        raise LabelError("it is not in the encoding that it declares; save it as UTF-8") from None
    return events.root


def read_yaml(file: File) -> Any:
    """Every scalar stays text, so that a class called `no` is not False."""
    import yaml

    text = read_text(file)
    depth = 0
    try:
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise LabelError(_TOO_DEEP)
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"it is not valid YAML ({getattr(error, 'problem', 'a stray character')}); mend it"
        raise LabelError(reason, mark.line + 1 if mark else None) from None
