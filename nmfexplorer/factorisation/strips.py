"""Kernels that work on a narrow strip of columns at a time, and sum its rows in registers.

Half or more of a factor's entries are zero, which BLAS cannot skip. A strip of a few dozen rows
fits the fastest cache, so here each entry that is not zero costs about what it does in BLAS.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nmfexplorer.factorisation.constraint import kernel
from nmfexplorer.runtime.arrays import Array

# Eight AVX2 registers. LLVM divides it among those of any other processor.
_STRIP_BYTES = 256
_ROWS_IN_TILE = 120
_CACHE_LINE = 64
#: A row whose partner's squared length is less than this has nothing to be fitted to.
LEAST_ENERGY = 1e-20


@kernel
def in_strips(rows: Array) -> Array:
    """A copy as strips × rows × width, the last strip padded with zeros."""
    width = _STRIP_BYTES // rows.itemsize
    count = -(-rows.shape[1] // width)
    strips = _new_tile(count * len(rows), rows).reshape(count, len(rows), width)
    for number in range(count):
        _fill(strips[number], rows, number * width)
    return strips


@kernel
def product_skipping_zeros(factor: Array, strips: Array) -> Array:
    """`factor @ rows` for `in_strips(rows)`, with their padding."""
    rank, (count, height, width) = len(factor), strips.shape
    product = _new_tile(rank * count, strips).reshape(rank, count, width)
    total = np.zeros(width, strips.dtype)
    for top in range(0, height, _ROWS_IN_TILE):
        places, weights, counts = _non_zeros(factor[:, top : top + _ROWS_IN_TILE])
        for number in range(count):
            tile = strips[number, top : top + _ROWS_IN_TILE]
            for k in range(rank):
                _sum_rows(total, tile, places[k], weights[k], counts[k])
                for i in range(width):
                    product[k, number, i] += total[i]
    return product.reshape(rank, count * width)


@kernel
def sweep_strips(factor: Array, gram: Array, product: Array, fixed: int, times: int) -> None:
    """HALS sweeps with no constraint but the sign, under which columns are independent."""
    others = gram.copy()
    for k in range(len(others)):
        others[k, k] = 0
    places, weights, counts = _non_zeros(others)
    tile, wanted = _new_tile(len(factor), factor), _new_tile(len(factor), factor)
    width, zero = tile.shape[1], factor.dtype.type(0)
    total = np.zeros(width, factor.dtype)
    for left in range(0, factor.shape[1], width):
        _fill(tile, factor, left)
        _fill(wanted, product, left)
        for _ in range(times):
            for k in range(fixed, len(factor)):
                if gram[k, k] > LEAST_ENERGY:
                    _sum_rows(total, tile, places[k], weights[k], counts[k])
                    step = factor.dtype.type(1) / gram[k, k]
                    for i in range(width):
                        tile[k, i] = max((wanted[k, i] - total[i]) * step, zero)
                else:  # left as it is, this row may bring its partner back
                    for i in range(width):
                        tile[k, i] = max(tile[k, i], zero)
        for k in range(fixed, len(factor)):
            part = factor[k, left : left + width]
            for i in range(len(part)):
                part[i] = tile[k, i]


@kernel
def _new_tile(height: int, like: Array) -> Array:
    """Zeros, one strip wide, that start on a cache line."""
    width = _STRIP_BYTES // like.itemsize
    memory = np.zeros((height + 1) * width, like.dtype)
    first = -np.int64(memory.ctypes.data) % _CACHE_LINE // like.itemsize
    return memory[first : first + height * width].reshape(height, width)


@kernel
def _fill(tile: Array, rows: Array, left: int) -> None:
    for k in range(len(rows)):
        part = rows[k, left : left + tile.shape[1]]
        for i in range(len(part)):
            tile[k, i] = part[i]


@kernel
def _non_zeros(rows: Array) -> tuple[Array, Array, Array]:
    """For each row: the places and values of such entries, at its front, and their count."""
    places, values = np.empty(rows.shape, np.int32), np.empty(rows.shape, rows.dtype)
    counts = np.empty(len(rows), np.int64)
    for k in range(len(rows)):
        count = 0
        for i in range(rows.shape[1]):  # no branch, since zeros fall unpredictably
            places[k, count], values[k, count] = i, rows[k, i]
            count += rows[k, i] != 0
        counts[k] = count
    return places, values, counts


def _typed_sum_rows(_: Any, total: Any, tile: Any, places: Any, weights: Any, count: Any) -> Any:
    """`total[:] = weights[:count] @ tile[places[:count]]`, for contiguous arrays.

    As a loop in Numba, the sum would pass through memory at each step and take twice as long.
    """
    if not total.dtype == tile.dtype == weights.dtype:
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total_at, tile_at, places_at, weights_at = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:4], arguments[:4], strict=True)
        )
        number, index = context.get_data_type(tile.dtype), ir.IntType(32)
        itemsize = context.get_abi_sizeof(number)
        row = ir.VectorType(number, _STRIP_BYTES // itemsize)
        rows_at = builder.bitcast(tile_at, row.as_pointer())
        running = cgutils.alloca_once_value(builder, row(None))
        with cgutils.for_range(builder, arguments[4]) as loop:
            place = builder.load(builder.gep(places_at, [loop.index]))
            weight = builder.load(builder.gep(weights_at, [loop.index]))
            first = builder.insert_element(row(None), weight, index(0))
            spread = builder.shuffle_vector(first, first, ir.VectorType(index, row.count)(None))
            values = builder.load(builder.gep(rows_at, [place]), align=itemsize)
            term = builder.fmul(spread, values, flags=["contract"])
            builder.store(builder.fadd(builder.load(running), term, flags=["contract"]), running)
        builder.store(builder.load(running), builder.bitcast(total_at, row.as_pointer()), itemsize)

    return types.void(total, tile, places, weights, count), generate


_sum_rows: Any = intrinsic(_typed_sum_rows)
