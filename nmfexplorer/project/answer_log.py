"""A project's answers as lines of JSON, to which a save adds only what has changed."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nmfexplorer.keywords.answers import Answer, Answers
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.project.schema import AnswerLine

_PHOTOS_IN_A_LINE = 1000  # a longer line would hold the GIL while it is parsed
_MOST_ALWAYS_REWRITTEN = 5000

_compact = json.JSONEncoder(separators=(",", ":")).encode


class _Encoded(NamedTuple):
    answers: Answers
    lines: bytes
    entries: int  # with those that a later line overrides


class AnswerLog:
    """Remembers the answers that were last read or written, with their lines.

    All versions of a project share one log. Any thread may use it.
    """

    def __init__(self) -> None:
        self._last = _Encoded(Answers(), b"", 0)
        self._unknown = b""  # lines that hold only keys which this version does not know

    def decode(self, lines: bytes) -> Answers:
        """A later line overrides an earlier one about the same picture."""
        found: dict[str, Answer] = {}
        keywords = functools.cache(distinct)
        entries, unknown = 0, []
        for text in filter(bytes.strip, lines.splitlines()):
            line = AnswerLine.model_validate_json(text)
            found |= dict.fromkeys(
                line.photos, Answer(keywords(line.confirmed), keywords(line.rejected))
            )
            entries += len(line.photos)
            if line.model_extra:
                unknown.append(json.dumps({"photos": line.photos, **line.model_extra}) + "\n")
        self._unknown = "".join(dict.fromkeys(unknown)).encode()
        self._last = last = _Encoded(Answers(found), lines.removesuffix(b"\n") + b"\n", entries)
        return last.answers

    def encode(self, answers: Answers) -> bytes:
        last = self._last
        changed = answers.changed_since(last.answers)
        if (
            changed is None
            or len(answers) <= _MOST_ALWAYS_REWRITTEN
            or last.entries + len(changed) > 1.5 * len(answers)
        ):
            lines, entries = self._unknown + b"".join(_lines(answers.items())), len(answers)
        else:
            added = _lines((digest, answers.of(digest)) for digest in changed)
            lines, entries = last.lines + b"".join(added), last.entries + len(changed)
        self._last = _Encoded(answers, lines, entries)
        return lines


def _lines(answers: Iterable[tuple[str, Answer]]) -> Iterator[bytes]:
    alike = defaultdict(list)
    for digest, answer in answers:
        alike[answer].append(digest)
    for answer, digests in alike.items():
        said = {verdict: words for verdict, words in answer._asdict().items() if words}
        for start in range(0, len(digests), _PHOTOS_IN_A_LINE):
            line = {"photos": digests[start : start + _PHOTOS_IN_A_LINE], **said}
            yield _compact(line).encode() + b"\n"
