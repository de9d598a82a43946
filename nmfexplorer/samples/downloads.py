"""Downloading and unpacking the public data sets."""

import logging
import re
import shutil
import tarfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from nmfexplorer.collection.datasets import Archive, Dataset, dataset_named
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.paths import data_folder
from nmfexplorer.runtime.progress import Progress

_CHUNK = 1 << 14
_TIMEOUT_SECONDS = 15
_MAX_BYTES = 4_000_000_000


def downloaded(name: str) -> Path | None:
    """The data set's folder, if it has been downloaded."""
    folder = _home(dataset_named(name))
    return folder if folder.is_dir() else None


def download(name: str, progress: Progress, mirror: str | None = None) -> Path:
    """The data set's folder, fetched unless it is there. A later try keeps finished archives.

    `mirror` is another address that holds the same archives.
    """
    from filelock import FileLock, Timeout

    dataset = dataset_named(name)
    folder = _home(dataset)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock"), timeout=0):
            if not folder.is_dir():
                _install(dataset, mirror or dataset.address, folder, progress)
    except Timeout:
        raise InputError(f"{dataset.title} is already being downloaded. Wait for that.") from None
    except OSError as error:
        raise InputError(f"Cannot write in {folder.parent}: {error.strerror or error}.") from error
    return folder


def _install(dataset: Dataset, address: str, folder: Path, progress: Progress) -> None:
    """Unpack into a draft folder, and rename it once it is complete."""
    work = folder.with_name(f".{dataset.name}-download")
    draft = work / "unpacked"
    shutil.rmtree(draft, ignore_errors=True)
    for number, archive in enumerate(dataset.archives, 1):
        label = f"Downloading {archive.file} ({number} of {len(dataset.archives)})"
        try:
            unpack(fetch(archive, address, work, progress, label), archive, draft, progress)
        except InputError as error:
            raise InputError(
                f"{error} Try again later, or open a copy you already have."
            ) from error
    draft.replace(folder)
    shutil.rmtree(work, ignore_errors=True)


def _home(dataset: Dataset) -> Path:
    return data_folder() / "datasets" / dataset.name


def fetch(archive: Archive, address: str, folder: Path, progress: Progress, label: str) -> Path:
    """Download the archive into `folder`, unless it is there, and verify its checksum."""
    from urllib.request import url2pathname

    import pooch
    import requests

    def downloader(url: str, file: str, _: object) -> None:
        if url.startswith("file:"):  # a mirror on disk, which pooch does not offer
            shutil.copyfile(url2pathname(urlsplit(url).path), file)
        else:
            bar = _ProgressBar(Path(file), url, progress, label)
            pooch.HTTPDownloader(bar, _CHUNK, timeout=_TIMEOUT_SECONDS)(url, file, None)

    url = f"{address.rstrip('/')}/{archive.file}"
    progress.begin(label)
    try:
        with _muted(pooch.get_logger()):
            return Path(
                pooch.retrieve(url, archive.sha256, archive.file, folder, downloader=downloader)
            )
    except InputError:
        raise
    except requests.exceptions.ChunkedEncodingError as error:
        raise InputError(f"Cannot download {url}: the connection was cut.") from error
    except OSError as error:  # which the errors of requests are too
        raise InputError(f"Cannot download {url}: {error}.") from error
    except ValueError as error:
        raise InputError(f"{url} does not have the expected checksum.") from error


@dataclass
class _ProgressBar:
    """Stands in for tqdm in pooch: reports progress, and stops on Cancel or past the size cap."""

    file: Path
    url: str
    progress: Progress
    label: str
    total: int = 0  # pooch sets it to the announced size
    received: int = 0

    def update(self, _: int) -> None:
        if not self.received:
            self.progress.begin(self.label, self.total // 1000 or None)
        size = self.file.stat().st_size  # pooch counts a short chunk as a whole one
        _check_size(max(size, self.total), self.url)
        self.progress.advance(size // 1000 - self.received // 1000)
        self.received = size

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass


@contextmanager
def _muted(logger: logging.Logger) -> Iterator[None]:
    """Drop this thread's records for the block: pooch prints each step to standard error."""
    thread = threading.get_ident()

    def from_another_thread(record: logging.LogRecord) -> bool:
        return record.thread != thread

    logger.addFilter(from_another_thread)
    try:
        yield
    finally:
        logger.removeFilter(from_another_thread)


def unpack(file: Path, archive: Archive, folder: Path, progress: Progress) -> None:
    """Extract the plain files: no link, device or permission. A bad archive is deleted.

    `pooch.Untar` cannot be cancelled or capped, and on Python 3.11 lets paths and links escape.
    """
    progress.begin(f"Unpacking {archive.file}")
    total = 0
    try:
        with tarfile.open(file) as tar:
            for member in tar:
                progress.check()
                parts = _safe_parts(member.name, archive.file)[archive.strip :]
                total += member.size
                _check_size(total, archive.file)
                if parts and member.isfile() and (content := tar.extractfile(member)):
                    with replacing(folder.joinpath(*parts), durable=False) as stream:
                        shutil.copyfileobj(content, stream)
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        file.unlink()
        raise InputError(f"{archive.file} is damaged, or is not an archive.") from error
    except InputError:
        file.unlink()
        raise


def _safe_parts(name: str, archive: str) -> list[str]:
    parts = re.split(r"[/\\]", name)
    if not parts[0] or ":" in name or ".." in (part.strip() for part in parts):
        raise InputError(f"{archive} was refused: its path {name!r} leads out of its folder.")
    return [part for part in parts if part not in ("", ".")]


def _check_size(size: int, name: str) -> None:
    if size > _MAX_BYTES:
        raise InputError(f"{name} was refused: it is far larger than the data set.")
