"""Decoding text whose encoding is not stated."""

import io
import itertools
from collections import defaultdict
from collections.abc import Container

from nmfexplorer.formats.files import File, read_bytes

_UNICODE = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Without cp1250: with it, chardet takes many French and Spanish tables for Central European.
_LEGACY = (
    *("cp1252", "mac-roman", "cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp950", "cp949"),
)
_SAMPLE_BYTES = 1 << 16
_SAMPLE_LINES = 2000
_MAX_FILES_LISTED = 5


def decode(data: bytes) -> str:
    return data.decode(detect_encoding(data), errors="replace")


def detect_encoding(data: bytes) -> str:
    """The name of the codec: UTF-8 if the bytes are valid in it, or else chardet's choice."""
    start = data[:_SAMPLE_BYTES]
    wide = start.count(0) > len(start) // 4 or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not wide and is_utf8(data):
        return "utf-8-sig"
    import chardet

    # Lines of plain ASCII say nothing, and would drown the few that do.
    lines = (line for line in io.BytesIO(data) if not line.isascii())
    sample = start if wide else b"".join(itertools.islice(lines, _SAMPLE_LINES))[:_SAMPLE_BYTES]
    candidates = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=_UNICODE + _LEGACY if wide else _LEGACY,
        compat_names=False,
    )
    highest = max(each["confidence"] for each in candidates)
    best = [each["encoding"] or "cp1252" for each in candidates if each["confidence"] == highest]
    # Windows and Mac tie on a few accents, where the wrong one gives `cafÈ` or `cafŽ`.
    return min(best, key=lambda name: (_inner_capitals(sample, name), name != "cp1252"))


def _inner_capitals(data: bytes, encoding: str) -> int:
    pairs = itertools.pairwise(data.decode(encoding, "replace"))
    return sum(first.islower() and second.isupper() for first, second in pairs)


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


class TextDecoder:
    """Decodes label files, and records those that are not Unicode."""

    def __init__(self) -> None:
        self._encodings: dict[str, tuple[str, str]] = {}  # path → encoding, and what to call it

    def read(self, file: File) -> str:
        data = read_bytes(file)
        return data.decode(self.encoding_of(file, data), errors="replace")

    def encoding_of(self, file: File, data: bytes) -> str:
        encoding = detect_encoding(data)
        self.record(file, encoding)
        return encoding

    def record(self, file: File, encoding: str, part: str = "") -> None:
        """`part` names the text, in a file that holds more than text."""
        if not encoding.lower().startswith("utf"):
            self._encodings[file.path] = encoding, f"{part} in {file.path}" if part else file.path

    def warnings(self, used: Container[str]) -> list[str]:
        """One for each of the `used` paths that is not Unicode, or one for many of them."""
        by_encoding = defaultdict(list)
        for path, (encoding, name) in sorted(self._encodings.items()):
            if path in used:
                by_encoding[encoding].append(name)
        warnings = []
        for encoding, names in by_encoding.items():
            if len(names) > _MAX_FILES_LISTED:
                names = [f"{names[0]}, like {len(names) - 1:,} other files,"]
            warnings += [
                f"{name} is not UTF-8 and was read as {encoding}. "
                "If letters look wrong, save it as UTF-8."
                for name in names
            ]
        return warnings
