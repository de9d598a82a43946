"""The user's patterns for files and folders to leave out."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from nmfexplorer.formats.labels.names import legible


class Exclusion:
    """Glob patterns, in any letter case, for paths inside the collection `root`.

    A pattern with no slash fits a name at any depth, and any other a path from `root`.
    `*` also matches slashes, and `**/` stands for any folders or none.
    """

    def __init__(self, patterns: Iterable[str], root: Path) -> None:
        self._patterns = {each: _compiled(each, root) for each in patterns if each.strip()}
        #: The patterns that have matched nothing so far.
        self.unused = dict.fromkeys(self._patterns)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def matches(self, path: str) -> bool:
        plain = _plain(path)
        fitting = [written for written, each in self._patterns.items() if each.match(plain)]
        for written in fitting:
            self.unused.pop(written, None)
        return bool(fitting)


def _plain(path: str) -> str:
    return unicodedata.normalize("NFC", legible(path)).lower().replace("\\", "/")


def _compiled(written: str, root: Path) -> re.Pattern[str]:
    pattern = _plain(written).strip().rstrip("/")
    if "/" not in pattern:
        forms = [f"(?s:.*/)?(?=[^/]*\\Z){each}" for each in _readings(pattern)]
    else:
        inside = pattern.removeprefix(f"{_plain(root.as_posix())}/")
        paths = {inside.removeprefix("./").lstrip("/")}
        paths |= {path.replace("**/", "") for path in paths}
        paths |= {path[2:] for path in paths if path.startswith("*/") and path.endswith("/*")}
        forms = [each for path in paths for each in _readings(path)]
    return re.compile("|".join(forms))


def _readings(pattern: str) -> list[str]:
    """As a glob, and as it stands: albums have names like `2019 [old]`."""
    return [fnmatch.translate(pattern), fnmatch.translate(pattern.replace("[", "[[]"))]
