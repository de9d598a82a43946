"""Fetching an archive, and unpacking it without trusting it."""

import hashlib
import io
import re
import shutil
import tarfile
import zlib
from pathlib import Path

from nmfexplorer.collection.datasets import Archive, Dataset, dataset_named
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.paths import data_folder
from nmfexplorer.runtime.progress import Progress

_CHUNK = 1 << 16
_SECONDS_OF_SILENCE = 15
_MOST_BYTES = 4_000_000_000


def downloaded(name: str) -> Path | None:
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
    """The folder appears only once it is whole."""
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
    """The archive in `folder`, which gets it only whole and with the right checksum."""
    import http.client
    import urllib.request

    target, url = folder / archive.file, f"{address.rstrip('/')}/{archive.file}"
    if target.is_file():
        return target
    progress.begin(label)
    digest = hashlib.sha256()
    try:
        with urllib.request.urlopen(url, timeout=_SECONDS_OF_SILENCE) as response:
            expected = int(response.headers.get("Content-Length") or 0)
            progress.begin(label, expected // 1000 or None)
            with replacing(target) as stream:
                while chunk := _next_chunk(response, url):
                    digest.update(chunk)
                    before = stream.tell()
                    stream.write(chunk)
                    progress.advance(stream.tell() // 1000 - before // 1000)
                    _check_size(stream.tell(), url)
                if stream.tell() < expected:
                    raise InputError(f"Cannot download {url}: the connection was cut.")
                if archive.sha256 not in (None, digest.hexdigest()):
                    raise InputError(f"{url} does not have the expected checksum.")
    except InputError:
        raise
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"Cannot download {url}: {error}.") from error
    return target


def _next_chunk(response: io.BufferedIOBase, url: str) -> bytes:
    try:
        return response.read1(_CHUNK)
    except OSError as error:  # or else it would be taken for a failure to write
        raise InputError(f"Cannot download {url}: {error}.") from error


def unpack(file: Path, archive: Archive, folder: Path, progress: Progress) -> None:
    """Plain files only: no link, device or permission is restored. A bad archive is deleted."""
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
    if size > _MOST_BYTES:
        raise InputError(f"{name} was refused: it is far larger than the data set.")
