"""Particles to a grid, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Doubles, count, real


@dataclass(frozen=True, eq=False)
class Rasterised:
    """Nodes are indexed [x, y] or [x, y, z] from the ghost node −1, and particles are in order."""

    mass: Doubles
    momentum: Doubles
    density: Doubles
    volume: Doubles


def rows_of(
    positions: ArrayLike, masses: ArrayLike, velocities: ArrayLike, dimensions: int
) -> Doubles:
    places = real(positions, "positions")
    if dimensions not in (2, 3) or places.shape[1:] != (dimensions,):
        raise ValueError(
            f"positions has the shape {places.shape}, but needs 2 or 3 columns, as `nodes` has"
        )
    speeds = np.broadcast_to(real(velocities, "velocities"), places.shape)
    return np.column_stack(
        [places, speeds, np.broadcast_to(real(masses, "masses"), len(places))]
    ).astype(np.float64, order="C")


def grid_of(
    nodes: Sequence[int], origin: ArrayLike, size: ArrayLike
) -> tuple[list[float], list[float], list[int]]:
    first, sides = (np.broadcast_to(own, len(nodes)).tolist() for own in (origin, size))
    return first, sides, [count(n, "a count of nodes", 1) for n in nodes]


def transfer(
    positions: ArrayLike,
    masses: ArrayLike = 1.0,
    velocities: ArrayLike = 0.0,
    *,
    nodes: Sequence[int],
    origin: ArrayLike = 0.0,
    size: ArrayLike = 1.0,
    spline: str = "cubic",
    threads: int = 1,
) -> Rasterised:
    """Rasterises particles onto nodes that are size / nodes apart, as `eddylab transfer` does."""
    rows = rows_of(positions, masses, velocities, len(nodes))
    request = (
        rows.ravel(),
        grid_of(nodes, origin, size),
        f"pic:spline={spline}",
        count(threads, "threads", 1),
    )
    mass, momentum, volume = _native.rasterise(request)
    shape = [n + 3 for n in nodes]
    return Rasterised(
        mass.reshape(shape), momentum.reshape(*shape, -1), rows[:, -1] / volume, volume
    )


def round_trip(
    positions: ArrayLike,
    masses: ArrayLike,
    velocities: ArrayLike,
    *,
    nodes: Sequence[int],
    origin: ArrayLike = 0.0,
    size: ArrayLike = 1.0,
    transfer: str = "apic",
    passes: int = 1,
    threads: int = 1,
) -> Doubles:
    """The velocities after some passes to the grid and back, by a name such as "flip:blend=0.9"."""
    rows = rows_of(positions, masses, velocities, len(nodes))
    request = (rows.ravel(), grid_of(nodes, origin, size), transfer, count(threads, "threads", 1))
    return _native.round_trip(request, count(passes, "passes")).reshape(-1, len(nodes))
