"""Scenes that step."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Doubles, assembled, count, finite, flat, real
from ._pictures import picture
from ._records import Path
from ._systems import arguments_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SOLVER = "auto+previous"


class Simulation(Mapping[str, Doubles]):
    """A built-in scene or a scene file, which maps the name of each field to a copy of it.

    A flow has `velocity`, `pressure`, `rhs`, `divergence`, `mask` and `colour`, and what its matter
    carries, such as `red`, `temperature` or `fill`. Liquids and solids have the `positions` and
    `velocities` of their particles. Lengths are shares of the box's longest side, and row 0 is at
    the bottom. What a gas carries can be set.

    The arguments are the flags of `eddylab simulate`. `grid` is like 64, "64x48" or (64, 48), with
    x first. `image` is a Pillow image, or an array with its rows from the top: of uint8 or uint16,
    or of other numbers from 0 to 255 or from 0.0 to 1.0. What is transparent is white.
    """

    def __init__(
        self,
        scene: Path = "smoke",
        grid: int | str | Sequence[int] | None = None,
        *,
        solver: str = SOLVER,
        tol: float | None = None,
        max_iters: int | None = None,
        dt: float | None = None,
        advection: str | None = None,
        transfer: str | None = None,
        image: ArrayLike | None = None,
        obstacles: Sequence[str] = (),
        buoyancy: float | None = None,
        viscosity: float | None = None,
        vorticity: float | None = None,
        density_ratio: float | None = None,
        random_obstacles: int | None = None,
        precision: Literal["f16", "f32", "f64"] | None = None,
        device: str = "cpu",
        seed: int = 0,
        threads: int = 1,
    ) -> None:
        sides = (
            str(grid).lower().split("x") if grid is None or np.ndim(grid) == 0 else np.ravel(grid)
        )
        extents = [] if grid is None else [count(int(n), "a side of the grid", 1) for n in sides]
        precision = precision or ("f64" if device.lower() == "cpu" else "f32")
        usual = 0.1 if precision == "f16" else 1e-4
        case = {
            "scene": os.fspath(scene),
            "grid": extents,
            "seed": count(seed, "seed"),
            "backend": solver,
            "protocol": "closed-loop",
            "precision": precision,
            "threads": count(threads, "threads", 1),
            "lead_in": 0,
            "frames": 0,
            "tolerance": usual if tol is None and max_iters is None else tol,
            "cap": None if max_iters is None else count(max_iters, "max_iters", 1),
            "time_step": dt,
            "device": device,
        }
        props = {
            "picture": None if image is None else picture(image),
            "obstacles": [obstacles] if isinstance(obstacles, str) else list(obstacles),
            "advection": advection,
            "transfer": transfer,
            "buoyancy": buoyancy,
            "viscosity": viscosity,
            "vorticity": vorticity,
            "density_ratio": density_ratio,
            "random_obstacles": random_obstacles,
        }
        self._own = _native.Simulation(
            *(json.dumps(own, default=float, allow_nan=False) for own in (case, props))
        )
        for note in self._own.warnings:
            warnings.warn(note, RuntimeWarning, stacklevel=2)
        if "pressure" not in self._own.names():
            given = {**props, "tol": tol, "max_iters": max_iters}
            given["solver"] = None if solver == SOLVER else solver
            names = [name for name, own in given.items() if own not in (None, [])]
            if names := [name for name in names if name != "transfer"]:
                raise TypeError(f"{os.fspath(scene)} is a solid, which takes no {names[0]}")
        self.iterations: list[int] = []
        """Those of each frame's solve, or a solid's substeps."""
        self.residuals: list[float] = []
        """The relative residual that each frame's solve left."""

    @property
    def frame(self) -> int:
        """How many have run."""
        return self._own.frame()

    @property
    def adapter(self) -> str | None:
        """Its GPU, labelled if that is a software adapter."""
        return self._own.adapter

    @property
    def time(self) -> float:
        """In seconds."""
        return self.frame * self._own.time_step

    def _system(self) -> _native.System:
        if (system := self._own.system()) is None:
            raise TypeError("a solid has no pressure system")
        return system

    @property
    def matrix(self) -> csr_array[np.float64]:
        """The last frame's A, so that A @ pressure.ravel() is about rhs.ravel()."""
        return assembled(self._system())

    @property
    def system(self) -> dict[str, Any]:
        """The last frame's `b`, `mask`, `weights`, `sides` and `spacing`, as `solve` takes them."""
        return arguments_of(self._system(), self["rhs"])

    def step(self, frames: int = 1) -> Simulation:
        """Runs some frames, and returns itself."""
        for _ in range(count(frames, "frames")):
            iterations, residual = self._own.step()
            self.iterations.append(iterations)
            self.residuals += [] if residual is None else [residual]
        return self

    def __getitem__(self, name: str) -> Doubles:
        if (found := self._own.field(name)) is None:
            raise KeyError(f"no field {name!r}; there are {', '.join(self)}")
        return found[1].reshape(found[0])

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        shape = self[name].shape
        given = finite(flat(np.broadcast_to(real(values, name), shape), name, shape), name)
        if not self._own.set_field(name, given):
            raise ValueError(f"{name} cannot be set: only what a gas carries can")

    def __iter__(self) -> Iterator[str]:
        return iter(self._own.names())

    def __len__(self) -> int:
        return len(self._own.names())

    def __repr__(self) -> str:
        return f"<Simulation after {self.frame} frames: {', '.join(self)}>"
