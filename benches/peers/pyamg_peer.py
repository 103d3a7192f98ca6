"""pyamg as an outside solver: `pyamg_peer.py METHOD`, for a key of `METHODS`."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pyamg
from numpy.linalg import norm
from protocol import Solve, System, Vector, serve
from pyamg.relaxation import relaxation
from scipy_peer import conjugate_gradients

# One sweep each way makes a symmetric cycle, for half the cost of pyamg's default.
ONE_SWEEP = {
    "presmoother": ("gauss_seidel", {"sweep": "forward"}),
    "postsmoother": ("gauss_seidel", {"sweep": "backward"}),
}


def sweeps(relax: Any, dtype: type = np.float64) -> Callable[[System], Solve]:
    """Relaxation, which pyamg does not check: any tolerance is checked every 16 sweeps."""

    def set_up(system: System) -> Solve:
        matrix = system.matrix.astype(dtype)

        def solve(rhs: Vector, guess: Vector, tolerance: float, most: int) -> tuple[Vector, int]:
            b: Vector = rhs.astype(dtype, copy=False)
            x: Vector = guess.astype(dtype, copy=False)
            done = 0
            while done < most:
                count = min(16, most - done) if tolerance else most
                relax(matrix, x, b, iterations=count)
                done += count
                if tolerance and norm(b - matrix @ x) <= tolerance * norm(b):
                    break
            return x, done

        return solve

    return set_up


def multigrid(build: Any, **settings: Any) -> Callable[[System], Solve]:
    def set_up(system: System) -> Solve:
        # Aggregation estimates a spectral radius from a random vector.
        np.random.seed(0)
        levels = build(system.matrix, coarse_solver=("pinv", {"atol": 1e-10}), **settings)
        return conjugate_gradients(system.matrix, levels.aspreconditioner())

    return set_up


METHODS = {
    "jacobi": ("Jacobi sweeps", sweeps(relaxation.jacobi)),
    "gauss-seidel": ("Gauss-Seidel sweeps", sweeps(relaxation.gauss_seidel)),
    "jacobi-f32": ("Jacobi sweeps in f32", sweeps(relaxation.jacobi, np.float32)),
    "gauss-seidel-f32": ("Gauss-Seidel sweeps in f32", sweeps(relaxation.gauss_seidel, np.float32)),
    "classical": ("Ruge-Stüben CG, symmetric sweeps", multigrid(pyamg.ruge_stuben_solver)),
    "classical-light": (
        "Ruge-Stüben CG, direct interpolation, one sweep each way",
        multigrid(pyamg.ruge_stuben_solver, interpolation="direct", **ONE_SWEEP),
    ),
    "aggregation": (
        "smoothed aggregation CG, local weights, one sweep each way",
        multigrid(
            pyamg.smoothed_aggregation_solver,
            smooth=("jacobi", {"weighting": "local"}),
            improve_candidates=None,
            **ONE_SWEEP,
        ),
    ),
}

if __name__ == "__main__":
    what, chosen = METHODS[sys.argv[1]]
    serve(f"pyamg {pyamg.__version__}, {what}", chosen)
