"""SciPy as an outside solver: `scipy_peer.py cg` or `scipy_peer.py dct`."""

import sys
from typing import Any

import numpy as np
import scipy
import scipy.fft
import scipy.sparse.linalg
from protocol import NotApplicableError, Solve, System, Vector, serve


def conjugate_gradients(matrix: Any, preconditioner: Any = None) -> Solve:
    def solve(b: Vector, x: Vector, tolerance: float, most: int) -> tuple[Vector, int]:
        steps: list[None] = []
        answer, _ = scipy.sparse.linalg.cg(
            matrix,
            b,
            x,
            rtol=max(tolerance, 1e-15),
            maxiter=most,
            M=preconditioner,
            callback=lambda _: steps.append(None),
        )
        return answer, len(steps)

    return solve


def cg(system: System) -> Solve:
    """Diagonal storage multiplies faster than rows do, where a grid has no holes."""
    return conjugate_gradients(system.matrix.todia() if system.is_plain_box else system.matrix)


def dct(system: System) -> Solve:
    if not system.is_plain_box or system.sides != "cccccc":
        raise NotApplicableError("it needs a closed box with no mask or weights")
    eigenvalues = np.zeros(())
    for n, h in zip(system.size[::-1], system.spacing[::-1], strict=True):
        if n > 1:
            along = (2 * np.sin(np.pi * np.arange(n) / (2 * n)) / h) ** 2
            eigenvalues = np.add.outer(eigenvalues, along)
    eigenvalues.flat[0] = np.inf
    gains = 1 / eigenvalues

    def solve(b: Vector, _x: Vector, _tolerance: float, _most: int) -> tuple[Vector, int]:
        modes = scipy.fft.dctn(b.reshape(gains.shape), overwrite_x=True)
        modes *= gains
        return scipy.fft.idctn(modes, overwrite_x=True).ravel(), 1

    return solve


if __name__ == "__main__":
    what, set_up = {
        "cg": ("sparse.linalg.cg, on diagonal storage in an empty box", cg),
        "dct": ("fft.dctn and idctn in place, with tabulated divisors", dct),
    }[sys.argv[1]]
    serve(f"SciPy {scipy.__version__}, {what}", set_up)
