"""Systems, as the keyword arguments that `solve` and `sweep` take."""

from __future__ import annotations

import os
import pathlib
import warnings
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Doubles, assembled, count, real
from ._records import Path


class Grid(TypedDict):
    mask: NDArray[np.uint8]
    sides: str
    spacing: list[float]
    weights: list[Doubles] | None


def on_faces(arrays: Sequence[Doubles], shape: tuple[int, ...]) -> list[Doubles]:
    """Gives the flat array of each axis, from x, the shape of its faces."""
    last = len(shape) - 1
    return [
        own.reshape([n + (last - k == axis) for k, n in enumerate(shape)])
        for axis, own in enumerate(arrays)
    ]


def grid_of(system: _native.System) -> Grid | None:
    """`None` for a matrix."""
    if (parts := system.parts()) is None:
        return None
    extents, mask, sides, spacing, weights = parts
    shape = tuple(extents[::-1])
    faces = on_faces(weights, shape) or None
    return Grid(mask=mask.reshape(shape), sides=sides, spacing=spacing, weights=faces)


def arguments_of(system: _native.System, b: Doubles) -> dict[str, Any]:
    if (grid := grid_of(system)) is None:
        return {"b": b, "matrix": assembled(system)}
    return {"b": b.reshape(grid["mask"].shape), **grid}


def read_system(
    scene: Path, frame: int = 0, *, grid: int | str | None = None, seed: int = 0
) -> dict[str, Any]:
    """One frame's system, so that `solve(**system)` solves it and `sweep(**system)` measures it.

    `scene` is a trace, an exported system, a scene file or a built-in scene. A flow is solved
    exactly up to that frame, on `grid` and with `seed`. The keys are `b` and `matrix`, or `b`,
    `mask`, `weights`, `sides` and `spacing`.
    """
    size = None if grid is None else str(grid)
    system, b, notes = _native.read_system(
        os.fspath(scene), size, count(seed, "seed"), count(frame, "frame")
    )
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return arguments_of(system, b)


def as_files(flags: dict[str, object], folder: pathlib.Path) -> dict[str, object]:
    """A sweep's flags, with any arrays and matrix of a system written to a new folder."""
    folder.mkdir()

    def saved(name: str, values: Any) -> object:
        if values is None or isinstance(values, str | os.PathLike):
            return values
        if name == "matrix":
            from scipy.io import mmwrite
            from scipy.sparse import coo_array

            mmwrite(folder / "matrix.mtx", coo_array(values), precision=17, symmetry="general")
            return folder / "matrix.mtx"
        np.save(folder / f"{name}.npy", real(values, name))
        return folder / f"{name}.npy"

    flags = dict(flags)
    if "b" in flags and flags.setdefault("rhs", b := flags.pop("b")) is not b:
        raise TypeError("b and rhs are the same argument: pass one")
    weights = flags.get("weights")
    each = weights if isinstance(weights, list | tuple) else [] if weights is None else [weights]
    files = {name: saved(name, flags.get(name)) for name in ("rhs", "matrix", "mask", "x0")}
    return flags | files | {"weights": [saved(f"w{n}", own) for n, own in enumerate(each)] or None}
