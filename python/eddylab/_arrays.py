"""Whatever the user passes, as the flat arrays that the compiled half takes."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Doubles: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = Sequence[ArrayLike] | NDArray[Any]


def real(values: ArrayLike, name: str) -> NDArray[Any]:
    """Refuses what a cast to floats would silently lose."""
    if hasattr(values, "tocsr"):
        raise TypeError(f"{name} is a sparse matrix: pass that as matrix=, with a dense b")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(
            f"{name} is a masked array, whose mask would be lost: pass {name}.filled(0), "
            "and give any solid cells as mask="
        )
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def flat(
    values: ArrayLike, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    array = real(values, name)
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}, but must have {shape}")
    converted = np.ascontiguousarray(array, dtype)
    return (converted if converted.flags.aligned else converted.copy()).reshape(-1)


def finite(values: NDArray[Any], name: str) -> NDArray[Any]:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must be finite")
    return values


def count(value: int, name: str, least: int = 0) -> int:
    if operator.index(value) < least:
        raise ValueError(f"{name} is {value}, but must be at least {least}")
    return operator.index(value)


def grid_system(
    shape: Sequence[int],
    mask: ArrayLike | None,
    sides: str | None,
    spacing: float | Sequence[float],
    weights: Weights | None,
) -> _native.System:
    shape = tuple(count(n, "a side of the grid", 1) for n in shape)
    if len(shape) not in (2, 3):
        raise ValueError(f"a grid is 2D or 3D, not {shape}; a vector needs matrix=")
    kinds = None
    if mask is not None:
        given = real(mask, "mask")
        with np.errstate(invalid="ignore"):
            kinds = flat(given, "mask", shape, np.uint8)
        if kinds.max() > 2 or given.dtype != np.uint8 and (kinds.reshape(shape) != given).any():
            raise ValueError("mask must hold only 0 (fluid), 1 (solid) and 2 (air)")
    spacings = real(spacing, "spacing").astype(float)
    spacings = np.full(len(shape), spacings) if spacings.ndim == 0 else spacings
    return _native.System.grid(
        shape[::-1], kinds, sides, spacings.tolist(), weight_arrays(weights, shape)
    )


def weight_arrays(weights: Weights | None, shape: tuple[int, ...]) -> list[Doubles]:
    """One array for the cells, or one for the faces across each axis."""
    if weights is None:
        return []
    if isinstance(weights, np.ndarray) and weights.ndim == len(shape):
        return [flat(weights, "weights", shape)]
    if len(weights) != len(shape):
        raise ValueError(f"weights needs an array for each of {len(shape)} axes, or one like b")
    faces = []
    for axis, own in enumerate(weights):
        longer = tuple(n + (len(shape) - 1 - k == axis) for k, n in enumerate(shape))
        faces.append(flat(own, f"weights[{axis}]", longer))
    return faces


def matrix_system(matrix: Any) -> _native.System:
    from scipy.sparse import csr_array

    rows = csr_array(
        matrix if hasattr(matrix, "tocsr") or isinstance(matrix, tuple) else real(matrix, "matrix"),
        copy=True,
    )
    if rows.ndim != 2 or rows.shape[0] != rows.shape[1]:
        raise ValueError(f"the matrix has the shape {rows.shape}, but must be square")
    rows.sum_duplicates()
    values = real(rows.data, "the matrix").astype(np.float64)
    return _native.System.matrix(
        rows.indptr.astype(np.uintp), rows.indices.astype(np.uintp), values
    )


def assembled(system: _native.System) -> csr_array[np.float64]:
    from scipy.sparse import csr_array

    starts, columns, values = system.rows()
    # Some of SciPy's routines, and pyamg, take only 32-bit indices.
    index = np.int32 if len(values) < 2**31 else np.int64
    return csr_array(
        (values, columns.astype(index), starts.astype(index)),
        shape=(len(starts) - 1, len(starts) - 1),
    )
