"""Decoding text, and keeping track of the files whose encoding was guessed."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Container
from typing import NamedTuple

from nmfexplorer.formats.files import File, LabelError, read_bytes
from nmfexplorer.runtime.errors import InputError

#: The encodings that are offered by name. The user may give any other that Python knows.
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
_MAX_FILES_LISTED = 5


class _Detected(NamedTuple):
    encoding: str
    declared: bool  # by an XML document itself


class _Guess(NamedTuple):
    encoding: str
    subject: str  # what a warning calls the text


def decode(data: bytes) -> str:
    """Return the bytes as text, in the encoding that chardet detects."""
    return data.decode(detect_encoding(data), errors="replace")


def detect_encoding(data: bytes) -> str:
    """Return the name of the codec that chardet detects."""
    return _detect(data).encoding


def _detect(data: bytes) -> _Detected:
    import chardet

    # UTF-7 and HZ are written in ASCII, so a keyword such as `+Zoo-` could pass for them.
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        exclude_encodings=("utf-7", "hz"),
        prefer_superset=False,
        compat_names=False,
    )
    encoding = (found["encoding"] or "cp1252").replace("ascii", "utf-8")
    return _Detected(encoding, declared=found["mime_type"] == "text/xml")


def is_utf8(data: bytes) -> bool:
    """Return whether the bytes are valid UTF-8."""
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
        Used in place of a guess. It does not apply to Unicode, or to XML that declares its own.
    """

    def __init__(self, encoding: str | None = None) -> None:
        self._chosen = _codec_name(encoding) if encoding else None
        self._guesses: dict[str, _Guess] = {}  # by path
        self._overruled: set[str] = set()

    def read(self, file: File) -> str:
        """Return the whole text of the file."""
        data = read_bytes(file)
        return data.decode(self.encoding_of(file, data), errors="replace")

    def encoding_of(self, file: File, data: bytes) -> str:
        """Return the encoding in which to read `data`, the content of the file."""
        encoding, declared = _detect(data)
        if declared or _is_unicode(encoding):
            return encoding
        if not self._chosen:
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
        """Note a detected encoding. `part` names the text, in a file that holds more than text."""
        if not _is_unicode(encoding):
            subject = f"{part} in {file.path}" if part else file.path
            self._guesses[file.path] = _Guess(encoding, subject)

    def corrected(self, path: str, words: tuple[str, ...]) -> tuple[str, ...]:
        """Return keywords that were cached under a guess, in the chosen encoding if they fit."""
        if not self._chosen or not words or path not in self._guesses:
            return words
        guessed = self._guesses[path].encoding
        try:
            words = tuple(word.encode(guessed).decode(self._chosen) for word in words)
        except UnicodeError:
            return words  # and they remain a guess
        self._overruled.add(path)
        return words

    def is_guessed(self, path: str) -> bool:
        """Return whether the text of this file was read in a guessed encoding."""
        return path in self._guesses and path not in self._overruled

    def commonest_guess(self, used: Container[str]) -> str | None:
        """Return the encoding that was guessed for the most of the `used` paths, if any was."""
        counts = Counter(guess.encoding for guess in self._guesses_among(used))
        return max(counts, key=counts.__getitem__, default=None)

    def warnings(self, used: Container[str]) -> list[str]:
        """Return a warning for each of the `used` paths that was guessed at, or one for many."""
        by_encoding = defaultdict(list)
        for guess in self._guesses_among(used):
            by_encoding[guess.encoding].append(guess.subject)
        warnings = []
        for encoding, subjects in by_encoding.items():
            if len(subjects) > _MAX_FILES_LISTED:
                subjects = [f"{subjects[0]}, like {len(subjects) - 1:,} other files,"]
            warnings += [
                f"{subject} is not UTF-8 and was read as {encoding}, which is a guess. Check the "
                "letters, then confirm or correct it under Keyword Sources or with --encoding."
                for subject in subjects
            ]
        return warnings

    def _guesses_among(self, used: Container[str]) -> list[_Guess]:
        paths = (path for path in sorted(self._guesses) if path in used and self.is_guessed(path))
        return [self._guesses[path] for path in paths]


def _is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


def _codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # also refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        known = ", ".join(CODE_PAGES)
        raise InputError(f"There is no encoding {encoding!r}. Try one of {known}.") from None
    return codecs.lookup(encoding).name
