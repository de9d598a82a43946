"""Parsing JSON, XML and YAML, with a limit on nesting and errors that name the line."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from nmfexplorer.formats.files import LabelError
from nmfexplorer.formats.text import detect_encoding
from nmfexplorer.runtime.limits import MAX_NESTING
from nmfexplorer.runtime.progress import Progress

_CHUNK = 1 << 20
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep, which is the limit; flatten it"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def parse_json(text: str, progress: Progress) -> Any:
    def pause(value: dict[str, Any]) -> dict[str, Any]:
        progress.check()  # a call into Python also lets the window's thread run
        return value

    shallow = text.count("[") + text.count("{") <= MAX_NESTING  # spares many small files the scan
    if not shallow and any(depth > MAX_NESTING for depth in _json_depths(text)):
        raise LabelError(_TOO_DEEP)
    try:
        return json.loads(text, object_hook=pause)
    except json.JSONDecodeError as error:
        reason = f"it is not valid JSON ({error.msg}); mend it or export it again"
        raise LabelError(reason, error.lineno) from None


def parse_json_lines(text: str, progress: Progress) -> list[tuple[int, Any]]:
    """Each value with the number of its line."""
    values = []
    for line, content in enumerate(re.split(r"\r\n?|\n", text), 1):
        if content := content.strip("\ufeff\x1a \t"):
            try:
                values.append((line, parse_json(content, progress)))
            except LabelError as error:
                raise LabelError(error.reason, line) from None
    return values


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


def parse_xml(data: bytes, progress: Progress, encoding: str | None = None) -> Element:
    """The root element. Entities are never expanded."""
    text = data.decode(encoding or detect_encoding(data), errors="replace")
    depth = 0
    try:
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
    return events.root  # type: ignore[attr-defined]


def parse_yaml(text: str) -> Any:
    """Every scalar stays text, so that a class called `no` is not False."""
    import yaml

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
