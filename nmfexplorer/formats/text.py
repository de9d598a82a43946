"""Decoding text whose encoding is not stated."""

import codecs
import io
import itertools
from collections import defaultdict
from collections.abc import Container

from nmfexplorer.formats.files import File, LabelError, read_bytes
from nmfexplorer.runtime.errors import InputError

#: The code pages that are guessed among. With all of chardet's, Western tables fare worse.
CODE_PAGES = {
    "cp1252": "Western",
    "mac-roman": "Western, Mac",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
_UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Weights on chardet's scores. Without them, Windows and Mac tie on a few accents, and short French
# and Spanish tables pass for Central European.
_ODDS = {"cp1252": 1.1, "cp1250": 0.55}
_BLOCK = 1024
_SAMPLE_LINES = 2000
_MAX_FILES_LISTED = 5


def decode(data: bytes) -> str:
    return data.decode(detect_encoding(data), errors="replace")


def detect_encoding(data: bytes) -> str:
    """The name of the codec: UTF-8 if the bytes are valid in it, or else chardet's choice."""
    start = data[:_BLOCK]  # plain letters in UTF-16 are valid UTF-8 too, with a zero beside each
    wide = start.count(0) > len(start) // 4 or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not wide and is_utf8(data):
        return "utf-8-sig"
    import chardet

    # Lines of plain ASCII say nothing, and would drown the few that do.
    lines = (line for line in io.BytesIO(data) if wide or not line.isascii())
    guesses = chardet.detect_all(
        b"".join(itertools.islice(lines, _SAMPLE_LINES)),
        ignore_threshold=True,
        include_encodings=(*_UNICODE, *CODE_PAGES) if wide else CODE_PAGES,
        compat_names=False,
    )
    best = max(guesses, key=lambda each: each["confidence"] * _ODDS.get(each["encoding"] or "", 1))
    return best["encoding"] or "cp1252"


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


class TextDecoder:
    """Decodes label files, and records those whose encoding was guessed.

    Parameters
    ----------
    encoding
        Used in place of a guess. Files in Unicode are read as such all the same.
    """

    def __init__(self, encoding: str | None = None) -> None:
        self._chosen = _codec_name(encoding) if encoding else None
        self._guesses: dict[str, tuple[str, str]] = {}  # path → encoding, and what to call it
        self._overruled: set[str] = set()

    def read(self, file: File) -> str:
        data = read_bytes(file)
        return data.decode(self.encoding_of(file, data), errors="replace")

    def encoding_of(self, file: File, data: bytes) -> str:
        encoding = detect_encoding(data)
        if not self._chosen or _is_unicode(encoding):
            self.record(file, encoding)
            return encoding
        try:
            data.decode(self._chosen)
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise LabelError(
                f"it is not in {self._chosen}; choose another encoding", line
            ) from None
        return self._chosen

    def record(self, file: File, encoding: str, part: str = "") -> None:
        """`part` names the text, in a file that holds more than text."""
        if not _is_unicode(encoding):
            self._guesses[file.path] = encoding, f"{part} in {file.path}" if part else file.path

    def corrected(self, path: str, words: tuple[str, ...]) -> tuple[str, ...]:
        """Keywords that were cached under a recorded guess, in the chosen encoding if they fit."""
        if not self._chosen or not words or path not in self._guesses:
            return words
        try:
            words = tuple(w.encode(self._guesses[path][0]).decode(self._chosen) for w in words)
        except UnicodeError:
            return words  # and the warning stays
        self._overruled.add(path)
        return words

    def warnings(self, used: Container[str]) -> list[str]:
        """One for each of the `used` paths that is not Unicode, or one for many of them."""
        by_encoding = defaultdict(list)
        for path, (encoding, name) in sorted(self._guesses.items()):
            if path in used and path not in self._overruled:
                by_encoding[encoding].append(name)
        warnings = []
        for encoding, names in by_encoding.items():
            if len(names) > _MAX_FILES_LISTED:
                names = [f"{names[0]}, like {len(names) - 1:,} other files,"]
            warnings += [
                f"{name} is not UTF-8 and was read as {encoding}. If letters look wrong, choose "
                "its encoding under Keyword Sources or with --encoding."
                for name in names
            ]
        return warnings


def _is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


def _codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # also refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        known = ", ".join(CODE_PAGES)
        raise InputError(f"There is no encoding {encoding!r}. Try one of {known}.") from None
    return codecs.lookup(encoding).name
