"""Finding, downloading and checking a network's weights. Only `download` goes online."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Arrays
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

Built = TypeVar("Built")

_hashing = threading.Lock()  # the pool's workers all ask at once
_checksums: dict[str, str] = {}
_found: dict[tuple[str, ...], Path] = {}


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    """A pretrained network on the Hugging Face Hub, pinned to one commit.

    Parameters
    ----------
    name, title
        In lower case, and as people read it.
    repository, revision
        Where it is on the Hub, and the commit's hash.
    files
        The SHA-256 of each file that is needed, by its name.
    megabytes, licence
        What a user is told before the download.
    """

    name: str
    title: str
    repository: str
    revision: str
    files: Mapping[str, str]
    megabytes: int
    licence: str

    @property
    def folder_variable(self) -> str:
        """The environment variable that names a local folder to use in place of the download."""
        return f"NMFEXPLORER_{self.name.upper().replace('-', '_')}"

    def is_available(self) -> bool:
        """Whether it can be loaded without a download."""
        return all(self._find(name) for name in self.files)

    def location(self) -> Path | None:
        """The folder that holds its weights, if it is available."""
        return self.path(next(iter(self.files))).parent if self.is_available() else None

    def checksum(self) -> str:
        """Identifies the weights in use: a local folder's own, or else the pinned ones."""
        local = {name: self._find(name) for name in self.files if self._folder}
        found = {name: _sha256(file) for name, file in local.items() if file}
        return "+".join({**self.files, **found}.values())

    def path(self, name: str) -> Path:
        """Where one of the `files` is. Raises `InputError` if it is not on this machine."""
        if file := self._find(name):
            return file
        if self._folder:
            raise InputError(
                f"{self.folder_variable} is {self._folder}, which holds no {name}. "
                f"Unset it, or {self._by_hand}"
            )
        raise InputError(
            f"The {self.name} features need a model of {self.megabytes:,} MB that is not on this "
            f"machine. Choose them in the window or run `nmfexplorer models get {self.name}` "
            f"to download it, or {self._by_hand}"
        )

    def download(self, progress: Progress) -> None:
        """Fetch what is missing or damaged into the Hugging Face cache.

        A local folder is only checked for its files. Raises `InputError` or `Cancelled`.
        """
        missing = [name for name in self.files if not self._find(name)]
        if not missing:
            return
        if self._folder:
            self.path(missing[0])
        progress.begin(f"Downloading {self.title} ({self.megabytes:,} MB)", self.megabytes)
        for name in missing:
            self._fetch(name, progress)

    def loader(self, name: str, build: Callable[[Path], Built]) -> Callable[[], Built]:
        """Return a function that builds from a file once, and again only if the weights change.

        That function raises `InputError` if the file is missing or damaged.
        """
        lock = threading.Lock()

        @functools.lru_cache(maxsize=1)
        def remembered(file: Path, checksum: str) -> Built:
            with self.loading(file):
                return build(file)

        def load() -> Built:
            with lock:
                return remembered(self.path(name), self.checksum())

        return load

    @contextmanager
    def loading(self, file: Path) -> Iterator[None]:
        """Turn the errors of a damaged file, or of another model's, into an `InputError`."""
        try:
            yield
        except InputError:
            raise
        except (KeyError, ValueError, TypeError) as error:
            raise self.unusable(file) from error

    def unusable(self, file: Path) -> InputError:
        """The error for a file that could not be loaded."""
        return InputError(
            f"{file} is damaged, or is not the weights of {self.repository}. "
            f"Delete it and download it again, or {self._by_hand}"
        )

    @property
    def _folder(self) -> str:
        return os.environ.get(self.folder_variable, "")

    @property
    def _by_hand(self) -> str:
        return (
            f"fetch {', '.join(self.files)} from https://huggingface.co/{self.repository} on any "
            f"machine and set {self.folder_variable} to its folder."
        )

    def _find(self, name: str) -> Path | None:
        if self._folder:
            file = Path(self._folder).expanduser() / name
            return file if file.is_file() else None
        from huggingface_hub import constants, try_to_load_from_cache

        # Each photo asks several times, and the client takes a millisecond to look.
        wanted = constants.HF_HUB_CACHE, self.repository, name, self.files[name]
        if (known := _found.get(wanted)) and known.is_file() and _sha256(known) == self.files[name]:
            return known
        for revision in (self.revision, "main"):  # an unpinned download may hold the same bytes
            found = try_to_load_from_cache(self.repository, name, revision=revision)
            if isinstance(found, str) and _sha256(Path(found)) == self.files[name]:
                _found[wanted] = Path(found)
                return _found[wanted]
        return None

    def _fetch(self, name: str, progress: Progress) -> None:
        from huggingface_hub import try_to_load_from_cache

        from nmfexplorer.models import hub

        # The client trusts whatever is in its cache, so a damaged copy must go first.
        kept = try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(kept, str):
            self._delete_if_damaged(name, Path(kept))
        try:
            file = hub.download(self.repository, self.revision, name, progress)
        except hub.DownloadFailed as error:
            raise InputError(
                f"{self.title} could not be downloaded: {error}. Try again, or {self._by_hand}"
            ) from error
        if self._delete_if_damaged(name, file):
            raise InputError(
                f"The download of {self.title} does not have the right checksum. "
                f"Try again, or {self._by_hand}"
            )

    def _delete_if_damaged(self, name: str, file: Path) -> bool:
        if _sha256(file) == self.files[name]:
            return False
        try:
            file.resolve().unlink()  # the cache holds links to its files
            file.unlink(missing_ok=True)
        except OSError as error:
            raise self.unusable(file) from error
        return True


def _sha256(file: Path) -> str:
    """A file's checksum, remembered on disk until the file changes."""

    def read() -> Arrays:
        with file.open("rb") as stream:
            return {"sha256": np.array(hashlib.file_digest(stream, "sha256").hexdigest())}

    try:
        status = file.stat()
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        key = cache.fingerprint("sha256", str(file.absolute()), stamp)
        with _hashing:
            if key not in _checksums:
                _checksums[key] = cache.cached(key, read)["sha256"].item()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    return _checksums[key]
