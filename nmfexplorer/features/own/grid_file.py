"""Reading a `.npz` file of grids, and matching its paths with a collection's photos."""

import functools
import posixpath
import threading
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from nmfexplorer.collection.model import Collection
from nmfexplorer.formats.images.identity import file_stamp
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable

SUFFIX = ".npz"
#: NumPy parses each header with `ast`, which in Python 3.11 is not safe on several threads.
NPY_LOCK = threading.Lock()
_EXAMPLE = "Save it with numpy.savez(file, **{path: grid, ...})."
_PATHS = "paths"
_PATHS_NAMED = 3


class GridFile(Mapping[str, Array]):
    """The grids by path: one array named by each path, or `paths` beside one array of them all.

    Nothing in the file is unpickled. Any thread may read it.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        with self._reading():
            self._archive = NpzFile(file, allow_pickle=False)  # type: ignore[arg-type]
            assert self._archive.zip
            members = self._archive.zip.infolist()
            is_stacked = _PATHS in self._archive.files
            self._stack = self._stacked() if is_stacked else None
            names = self._listed_paths() if is_stacked else self._archive.files
        #: Changes with the file's contents, but not with its name, place or date.
        self.checksum = fingerprint(sorted((m.filename, m.CRC, m.file_size) for m in members))
        self._names, self._places = names, places_of(names, str(file))
        if self._stack is not None and len(self._stack) != len(names):
            raise InputError(
                f"{file} has {len(names):,} paths but {len(self._stack):,} grids. Give one each."
            )

    def __getitem__(self, path: str) -> Array:
        place = self._places[path]
        if self._stack is not None:
            return self._stack[place]
        with self._reading():
            return self._archive[self._names[place]]

    def __contains__(self, path: object) -> bool:
        return path in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def _listed_paths(self) -> list[str]:
        paths = np.ravel(self._archive[_PATHS]).tolist()
        return [each.decode() if isinstance(each, bytes) else str(each) for each in paths]

    def _stacked(self) -> Array:
        others = (np.asarray(self._archive[name]) for name in self._archive.files)
        stacks = [each for each in others if each.ndim >= 4]
        if len(stacks) != 1:
            raise InputError(
                f"Beside its paths, {self._file} needs just one array of photos × rows × columns × "
                "values. A matrix with one vector for each photo goes under --labels."
            )
        return stacks[0]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with NPY_LOCK:
                yield
        except InputError:
            raise
        except (OSError, EOFError, ValueError, MemoryError, RuntimeError) as error:
            is_pickled = "allow_pickle" in str(error)
            cause = "it holds pickled objects, which are unsafe to load" if is_pickled else error
            raise InputError(f"Cannot read {self._file}: {cause}. {_EXAMPLE}") from None
        except (zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"{self._file} is damaged or is no {SUFFIX} file ({error}). {_EXAMPLE}"
            ) from None


def open_grid_file(file: Path) -> GridFile:
    """Return the file as it is now. The last few stay open, since they are read photo by photo."""
    if not reachable(file):
        raise InputError(
            f"The file of grids {file} is not there. If it has moved, choose it again under "
            "Features, or with --features FILE.npz."
        )
    return _opened(file, file_stamp(file))


@functools.lru_cache(maxsize=2)
def _opened(file: Path, stamp: str) -> GridFile:
    return GridFile(file)


def plain_path(path: str) -> str:
    """Return a path spelt in one way, whatever system wrote it."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def places_of(names: Iterable[str], source: str) -> dict[str, int]:
    """Return the `plain_path` of each name → its place. Raises `InputError` for a repeat."""
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if places.setdefault(plain_path(name), place) != place:
            raise InputError(f"{source} has two grids for {name}. Keep one.")
    return places


def matching_prefix(paths: Iterable[str], collection: Collection, source: str) -> str:
    """Return the folder that stands before each photo's path in `paths`, which may be "".

    Raises `InputError` unless there is a path for every photo, and a file for every path. The
    file may be one that was excluded or cannot be read.
    """
    given = set(paths)
    wanted = {plain_path(photo.path) for photo in collection.photos}
    cuts = (
        (path, at) for path in given for at in range(len(path)) if not at or path[at - 1] == "/"
    )
    votes = Counter(path[:at] for path, at in cuts if path[at:] in wanted)
    prefix = min(votes, key=lambda each: (-votes[each], len(each), each), default="")
    unmatched = sorted(given - {prefix + path for path in wanted})
    if missing := sorted(path for path in wanted if prefix + path not in given):
        instead = f" It has {_some(unmatched)} instead." if unmatched else ""
        raise InputError(
            f"{source} has no grid for {_some(missing)}.{instead} Name each grid by its photo's "
            f"path within {collection.root}, or exclude those photos."
        )
    if extra := [p for p in unmatched if not reachable(collection.root / p.removeprefix(prefix))]:
        raise InputError(
            f"{source} has a grid for {_some(extra)}, which {collection.root} does not hold. "
            "Check that it was made for these photos, and leave out the others."
        )
    return prefix


def _some(paths: Sequence[str]) -> str:
    more = len(paths) - _PATHS_NAMED
    return ", ".join(paths[:_PATHS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
