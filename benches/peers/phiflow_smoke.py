"""The paper's smoke in PhiFlow, in f32, which JAX compiles as one function.

    phiflow_smoke.py FILE SIDE TOLERANCE STEPS BACKEND [METHOD]

BACKEND is numpy, jax or torch, and METHOD one of PhiFlow's linear solvers. The file and the
protocol are those of taichi_smoke.py.
"""

import importlib
import sys
import time
from typing import Any

import numpy as np

FILE, TOLERANCE, BACKEND = sys.argv[1], float(sys.argv[3]), sys.argv[5]
N, STEPS, METHOD = int(sys.argv[2]), int(sys.argv[4]), (sys.argv[6:] or ["CG"])[0]
DT = 1 / 30

phi: Any = importlib.import_module("phi.flow" if BACKEND == "numpy" else f"phi.{BACKEND}.flow")


def widen_indices() -> None:
    """PhiML 1.16 numbers a matrix's entries in 32 bits, which overflows while it assembles 256²."""
    backend: Any = importlib.import_module("phiml.backend._numpy_backend").NumPyBackend
    narrow = backend.ravel_multi_index

    def ravel(self: Any, indices: Any, shape: Any, *rest: Any, **options: Any) -> Any:
        is_large = np.prod(shape, dtype=np.float64) >= 2**31
        return narrow(
            self, indices.astype(np.int64) if is_large else indices, shape, *rest, **options
        )

    backend.ravel_multi_index = ravel


def step(u: Any, v: Any, colours: Any, guess: Any) -> tuple[Any, ...]:
    """Only tensors go in and out: a field keeps its geometry, which must not outlive a trace."""
    smoke = phi.CenteredGrid(colours, phi.ZERO_GRADIENT)
    velocity = phi.StaggeredGrid(phi.stack({"y": v, "x": u}, phi.dual("vector")), 0, y=N, x=N)
    smoke = phi.advect.semi_lagrangian(smoke, velocity, DT)
    grey = phi.math.mean(smoke.values, "colour")
    lift = smoke.with_values((phi.math.mean(grey) - grey) * phi.vec(y=DT * N, x=0))
    pushed = phi.advect.semi_lagrangian(velocity, velocity, DT) + phi.resample(lift, to=velocity)
    # Its way of fixing the constant makes CG diverge in f32.
    start = phi.CenteredGrid(guess, phi.ZERO_GRADIENT)
    solve = phi.Solve(METHOD, TOLERANCE, 0, x0=start, max_iterations=10_000, rank_deficiency=0)
    velocity, pressure = phi.fluid.make_incompressible(pushed, (), solve)
    faces = (own.vector[axis].values for own in (velocity, pushed) for axis in "xy")
    return smoke.values, pressure.values, *faces


def main() -> None:
    widen_indices()
    planes = np.fromfile(FILE, np.float32).reshape(3, N, N)
    smoke = phi.math.tensor(planes, phi.channel("colour"), phi.spatial("y,x"))
    pressure, u, v = (
        phi.math.tensor(np.zeros(shape, np.float32), phi.spatial("y,x"))
        for shape in [(N, N), (N, N - 1), (N - 1, N)]
    )
    compiled, pushed = phi.jit_compile(step) if BACKEND == "jax" else step, [u, v]
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(STEPS):
            smoke, pressure, u, v, *pushed = compiled(u, v, smoke, pressure)
        # JAX returns before it has finished.
        u.numpy("y,x")
        print("seconds", time.perf_counter() - start, flush=True)
    # PhiFlow does not store the zeros of the walls.
    walls = [((0, 0), (1, 1)), ((1, 1), (0, 0))] * 2
    faces = [np.pad(own.numpy("y,x"), pad) for own, pad in zip([*pushed, u, v], walls, strict=True)]
    np.concatenate([smoke.numpy("colour,y,x"), *faces], axis=None).astype(np.float32).tofile(FILE)


if __name__ == "__main__":
    main()
