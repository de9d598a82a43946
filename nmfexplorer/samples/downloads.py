"""Downloading and unpacking the public data sets."""

import gzip
import logging
import shutil
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from nmfexplorer.collection.datasets import Archive, Dataset, dataset_named
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.paths import data_folder
from nmfexplorer.runtime.progress import Progress

if sys.version_info >= (3, 12):
    import tarfile
else:  # Debian 12's Python has no `filter`
    from backports import tarfile

_CHUNK = 1 << 14
_TIMEOUT_SECONDS = 15
_MAX_BYTES = 4_000_000_000


def downloaded(name: str) -> Path | None:
    """The data set's folder, if it has been downloaded."""
    folder = _home(dataset_named(name))
    return folder if folder.is_dir() else None


def download_dataset(name: str, progress: Progress, mirror: str | None = None) -> Path:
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
            _stream(url, Path(file), progress, label)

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


def _stream(url: str, file: Path, progress: Progress, label: str) -> None:
    """Save a reply, counting kilobytes, and stop on Cancel or past the size cap."""
    import requests

    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply, file.open("wb") as out:
        reply.raise_for_status()
        announced = int(reply.headers.get("Content-Length", 0))
        progress.begin(label, announced // 1000 or None)
        for chunk in reply.iter_content(_CHUNK):
            before = out.tell()
            out.write(chunk)
            _check_size(max(announced, out.tell()), url)
            progress.advance(out.tell() // 1000 - before // 1000)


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
    """Extract the plain files, without links or devices. A bad archive is deleted.

    `pooch.Untar` cannot be cancelled or capped.
    """
    progress.begin(f"Unpacking {archive.file}")
    total = 0
    try:
        with tarfile.open(file) as tar:
            for member in tar:
                progress.check()
                total += member.size
                _check_size(total, archive.file)
                parts = PurePosixPath(member.name).parts[archive.strip :]
                if parts and member.isfile():
                    tar.extract(member.replace(name="/".join(parts)), folder, filter="data")
    except tarfile.FilterError as error:
        file.unlink()
        name = error.tarinfo.name
        raise InputError(
            f"{archive.file} was refused: {name!r} leads out of its folder."
        ) from error
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        file.unlink()
        raise InputError(f"{archive.file} is damaged, or is not an archive.") from error
    except InputError:
        file.unlink()
        raise


def _check_size(size: int, name: str) -> None:
    if size > _MAX_BYTES:
        raise InputError(f"{name} was refused: it is far larger than the data set.")
