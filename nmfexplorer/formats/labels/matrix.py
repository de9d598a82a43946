"""A researcher's own terms × images matrix, as `.npz` with the images' paths."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from nmfexplorer.formats.files import File, LabelError, check_unzipped_size
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.runtime.arrays import Sparse
from nmfexplorer.runtime.limits import MAX_LABEL_BYTES, MAX_PHOTOS, MAX_TERMS

_PATH_KEYS = ("paths", "images", "image_paths", "filenames", "files", "names")
_MATRIX_KEYS = ("V", "matrix", "counts", "X")
_EXAMPLE = "save it with numpy.savez(file, V=matrix, paths=list_of_strings)"


class _ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype


class _TooLarge(LabelError):
    """The matrix is past a limit."""


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    check_unzipped_size(file)
    try:
        headers = _headers(file)
        if context.explicit or not _holds_grids(headers):
            yield _read(file, headers, context)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise LabelError(f"it is damaged ({error}); save it again") from None


def _holds_grids(headers: dict[str, _ArrayHeader]) -> bool:
    """Return whether the file is one of patch features, which is chosen with `--features`."""
    dimensions = {len(each.shape) for each in headers.values()}
    return 2 not in dimensions and not dimensions.isdisjoint({3, 4})


def _read(file: File, headers: dict[str, _ArrayHeader], context: ReadContext) -> LabelSet:
    texts = [key for key, h in headers.items() if h.dtype.kind in "USO" and len(h.shape) == 1]
    paths_key = _pick(_PATH_KEYS, texts, "list of image paths")
    if headers[paths_key].dtype.hasobject:
        raise LabelError(f"{paths_key} is pickled, which is unsafe to load; {_EXAMPLE}")
    (count,) = headers[paths_key].shape
    exported = {"W", "H"} <= headers.keys()
    if count > MAX_PHOTOS:
        raise LabelError(f"{count:,} images is past the limit of {MAX_PHOTOS:,}; use fewer")
    with np.load(file.location, allow_pickle=False) as arrays:
        paths = arrays[paths_key].tolist()
        if headers[paths_key].dtype.kind == "S":
            encoding = context.decoder.encoding_of(file, b"\n".join(paths))
            paths = [path.decode(encoding, "replace") for path in paths]
        try:
            matrix = _matrix(arrays, headers, count)
        except _TooLarge as error:
            # Were it only skipped, visual features would stand in for the user's own.
            if not exported and any(context.names.find(path, file.folder).paths for path in paths):
                replace(context, explicit=True).refuse(file, f"{error}, or exclude the file")
            raise
    if not np.isfinite(matrix.data).all() or (matrix.data < 0).any():
        raise LabelError("the matrix has negative, NaN or infinite values, which NMF cannot take")
    return LabelSet(
        file.path,
        f"Matrix of {matrix.shape[0]:,} terms, in place of visual features",
        LabelKind.MATRIX,
        [LabelEntry((path,), file, column=column) for column, path in enumerate(paths)],
        automatic=context.explicit or not exported,
        matrix=matrix,
    )


def _headers(file: File) -> dict[str, _ArrayHeader]:
    """The shape that each array claims, which NumPy would allocate without asking."""
    headers = {}
    with zipfile.ZipFile(file.location) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(name) as stream:
                first = npy.read_magic(stream) == (1, 0)
                read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
                shape, _, dtype = read(stream)
            if math.prod(shape) * dtype.itemsize > MAX_LABEL_BYTES:
                raise LabelError(
                    f"{name} of shape {shape} is past the limit of 1 GB; use fewer terms"
                )
            headers[name.removesuffix(".npy")] = _ArrayHeader(shape, dtype)
    return headers


def _pick(usual: Sequence[str], keys: list[str], what: str) -> str:
    found = [key for key in usual if key in keys] or (keys if len(keys) == 1 else [])
    if not found:
        raise LabelError(f"no array is clearly the {what}; {_EXAMPLE}")
    return found[0]


def _matrix(arrays: NpzFile, headers: dict[str, _ArrayHeader], count: int) -> Sparse:
    from scipy import sparse

    matrix: Sparse
    prefix = next((p for p in ("V_", "") if {f"{p}data", f"{p}shape"} <= headers.keys()), None)
    with np.errstate(over="ignore"):  # too large a value becomes infinite, and is refused
        if prefix is None:
            tables = [k for k, h in headers.items() if len(h.shape) == 2 and h.dtype.kind in "biuf"]
            key = _pick(_MATRIX_KEYS, tables, "matrix")
            by_rows = _has_images_as_rows(headers[key].shape, count)
            matrix = sparse.csc_array(arrays[key].astype(np.float32, copy=False))
        else:
            shape = tuple(int(side) for side in arrays[f"{prefix}shape"])
            by_rows = _has_images_as_rows(shape, count)
            matrix = _sparse(arrays, prefix, shape)
    return sparse.csc_array(matrix.T if by_rows else matrix)


def _sparse(arrays: NpzFile, prefix: str, shape: tuple[int, ...]) -> Sparse:
    """As `scipy.sparse.save_npz` writes it; compressed columns unless it says otherwise."""
    from scipy import sparse

    data = arrays[f"{prefix}data"].astype(np.float32)
    layout = arrays["format"].astype(str).item() if "format" in arrays else "csc"
    if layout == "coo":
        rows, columns = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
        return sparse.coo_array((data, (rows, columns)), shape).tocsc()
    build = {"csc": sparse.csc_array, "csr": sparse.csr_array}[layout]
    matrix = build((data, arrays[f"{prefix}indices"], arrays[f"{prefix}indptr"]), shape)
    matrix.check_format(full_check=True)
    matrix.sum_duplicates()
    return matrix


def _has_images_as_rows(shape: tuple[int, ...], count: int) -> bool:
    rows, columns = shape
    if count not in shape:
        raise LabelError(
            f"the matrix is {rows} × {columns} but has {count} paths; give one a column"
        )
    terms = rows if columns == count else columns
    if not 0 < terms <= MAX_TERMS:
        raise _TooLarge(f"it has {terms:,} terms, and the limit is 1 to {MAX_TERMS:,}; change it")
    return columns != count


MATRIX = LabelFormat(
    "matrix",
    "NumPy matrices",
    "Terms × images, in place of visual features.",
    patterns=("*.npz",),
    read=read,
)
