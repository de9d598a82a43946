"""V, W and H as one `.npz`, which also opens as a researcher's own matrix."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array, Arrays, Matrix
from nmfexplorer.runtime.files import replacing

_MOST_DENSE_CELLS = 50_000_000


def write_matrices(path: Path, photos: Sequence[Photo], V: Matrix, W: Array, H: Array) -> None:
    """V is terms × photos; a large sparse one stays in its compressed columns."""
    arrays = {"paths": np.array([photo.path for photo in photos]), "W": W, "H": H, **_parts(V)}
    with replacing(path) as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)


def _parts(V: Matrix) -> Arrays:
    if isinstance(V, np.ndarray):
        return {"V": V}
    if V.shape[0] * V.shape[1] <= _MOST_DENSE_CELLS:
        return {"V": V.toarray()}
    V = V.tocsc()
    return {
        "V_data": V.data,
        "V_indices": V.indices,
        "V_indptr": V.indptr,
        "V_shape": np.array(V.shape),
    }
