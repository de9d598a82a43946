"""Names for the arrays that pass between packages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: A dense array or a SciPy sparse array; SciPy ships no types to say so.
Matrix: TypeAlias = Any
#: What the cache and the project file store: named arrays, never objects.
Arrays: TypeAlias = dict[str, Array]
