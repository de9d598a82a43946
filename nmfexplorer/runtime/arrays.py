"""Names for the arrays that pass between packages."""

from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

from numpy.typing import NDArray

if TYPE_CHECKING:  # SciPy is slow to import
    from scipy.sparse import csc_array, csr_array

Array: TypeAlias = NDArray[Any]
#: A SciPy array of compressed columns or rows.
Sparse: TypeAlias = Union["csc_array[Any]", "csr_array[Any]"]
#: A dense or a sparse array.
Matrix: TypeAlias = Array | Sparse
#: For a function whose result is dense or sparse as its input is.
DenseOrSparse = TypeVar("DenseOrSparse", Array, Sparse, Matrix)
#: What the cache and the project file store: named arrays, never objects.
Arrays: TypeAlias = dict[str, Array]
