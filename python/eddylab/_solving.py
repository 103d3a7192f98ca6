"""Solving A x = b."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import (
    Doubles,
    Weights,
    assembled,
    count,
    finite,
    flat,
    grid_system,
    matrix_system,
    real,
)
from ._plugins import Preconditioner, preconditioning

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator

# Until it has seen a large block freed, glibc hands a solve's arrays back to the system after every
# call, and faulting them in again takes as long as the solve. This block is never touched.
np.empty(16 << 20, np.uint8)


class SolverWarning(RuntimeWarning):
    """b had no solution as it was, x0 was worse than zero, or the tolerance was out of reach."""


@dataclass(frozen=True, eq=False)
class Solution:
    """x has the shape of b. It is zero outside the fluid, and has mean zero in a sealed region."""

    x: NDArray[np.floating[Any]] = field(repr=False)
    iterations: int
    relative_residual: float
    """‖b − A x‖₂ / ‖b‖₂, recomputed in f64."""
    absolute_residual: float
    """‖b − A x‖₂."""
    scaled_residual: float
    """The relative one with each row divided by its diagonal. `tol` applies to both."""
    dropped_share: float
    """The share of the norm of b that lay outside the fluid, or was a sealed region's mean."""
    recognised: tuple[str, ...]
    """What was allowed for in a `matrix`, such as "identity-rows" or "negative-sign"."""
    stop: Literal["converged", "iteration-cap", "stagnated"]
    delegate: str | None
    """The method that `auto` chose."""
    adapter: str | None
    """The GPU that iterated. A first solve on one includes compiling its shaders."""
    setup_seconds: float
    solve_seconds: float
    """With the guess, and the checks of the residual."""
    _replay: _native.Replay = field(repr=False)

    @property
    def converged(self) -> bool:
        return self.stop == "converged"

    @cached_property
    def history(self) -> Doubles:
        """The relative residual at the start and after each iteration.

        A residual costs more than a sweep, so the first use of this runs the solve again.
        """
        return np.array(self._replay.history())

    def __getstate__(self) -> dict[str, object]:
        """The solve cannot be run again elsewhere, so a pickle holds its history."""
        return {**self.__dict__, "history": self.history, "_replay": None}


class Solver:
    """Solves system after system, keeping its set-up and the history of its guess.

    `shape` is that of b, and the other arguments are those of `solve`. With a `mask` or a `matrix`,
    the shape may be left out.
    """

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        mask: ArrayLike | None = None,
        solver: str = "auto+previous",
        *,
        matrix: Any = None,
        sides: str | None = None,
        spacing: float | Sequence[float] = 1.0,
        weights: Weights | None = None,
        threads: int = 1,
        device: str = "cpu",
        preconditioner: Preconditioner | None = None,
    ) -> None:
        setup = None if preconditioner is None else partial(preconditioning, preconditioner)
        if setup:
            method, plus, guess = solver.partition("+")
            if method not in ("auto", "pcg"):
                raise ValueError(f"a preconditioner runs inside pcg, and not in {method}")
            solver = f"pcg:preconditioner=python{plus}{guess}"
        self._backend = _native.Solver(solver, count(threads, "threads", 1), device, setup)
        self._geometry = (sides, spacing, weights)
        self._is_grid = matrix is None
        if self._is_grid:
            if shape is None and mask is None:
                raise TypeError("a Solver needs a shape, a mask or a matrix")
            self.shape = tuple(
                np.shape(mask) if shape is None and mask is not None else shape or ()
            )
            self.set_mask(mask)
        elif mask is not None or sides or weights is not None or np.any(np.not_equal(spacing, 1)):
            raise TypeError("a matrix takes no mask, sides, spacing or weights")
        else:
            self._system = matrix_system(matrix)
            rows = np.shape(matrix)[0]
            self.shape = (rows,) if shape is None else tuple(shape)
            if math.prod(self.shape) != rows:
                raise ValueError(f"b has the shape {self.shape}, but the matrix has {rows} rows")

    def set_mask(self, mask: ArrayLike | None) -> None:
        """Changes the cells. The next solve sets up again, and its guess keeps its history."""
        if not self._is_grid:
            raise TypeError("a matrix takes no mask")
        self._system = grid_system(self.shape, mask, *self._geometry)

    def solve(
        self,
        b: ArrayLike,
        x0: ArrayLike | None = None,
        *,
        tol: float | None = None,
        atol: float | None = None,
        max_iters: int | None = None,
        least_squares: bool = False,
    ) -> Solution:
        """Solves from `x0`, or else from the guess."""
        return self._solve(real(b, "b"), x0, tol, atol, max_iters, least_squares)

    def _solve(
        self,
        b: NDArray[Any],
        x0: ArrayLike | None,
        tol: float | None,
        atol: float | None,
        max_iters: int | None,
        least_squares: bool,
    ) -> Solution:
        is_single = b.dtype.kind == "f" and b.dtype.itemsize <= 4
        dtype = np.float32 if is_single else np.float64
        if tol is None:
            tol = 0 if atol is not None else 1e-4 if is_single else 1e-6
        if atol is not None and not 0 <= atol < math.inf:
            raise ValueError(f"atol is {atol}, but must be finite and at least 0")
        if not 0 <= tol <= 1:
            raise ValueError(f"tol is {tol}, but must be from 0 to 1")
        start = None if x0 is None else finite(flat(x0, "x0", self.shape, dtype), "x0")
        cap = None if max_iters is None else count(max_iters, "max_iters")
        values = flat(b, "b", self.shape, dtype)
        both = (tol, atol or 0.0)
        found = self._backend.solve(self._system, values, start, both, cap, bool(least_squares))
        for text in found.pop("warnings"):
            warnings.warn(text, SolverWarning, stacklevel=3)
        return Solution(x=found.pop("x").reshape(self.shape), _replay=found.pop("replay"), **found)


def solve(
    b: ArrayLike,
    mask: ArrayLike | None = None,
    solver: str = "auto",
    x0: ArrayLike | None = None,
    *,
    matrix: Any = None,
    tol: float | None = None,
    atol: float | None = None,
    max_iters: int | None = None,
    least_squares: bool = False,
    sides: str | None = None,
    spacing: float | Sequence[float] = 1.0,
    weights: Weights | None = None,
    threads: int = 1,
    device: str = "cpu",
    preconditioner: Preconditioner | None = None,
) -> Solution:
    """Solves A x = b, where A is minus the Laplacian of a grid, or a sparse `matrix`.

    b is 2D or 3D, in any layout. It is solved in f32 if it is float32, and otherwise in f64.
    `mask` has its shape: 0 is fluid, 1 solid and 2 air. `solver` is a method with its options, such
    as "pcg:preconditioner=ic0". `tol` is the relative residual, by default 1e-6, or 1e-4 in f32.
    `sides` is like "x=periodic,y+=open", and closed by default. `spacing` and the face `weights`
    are given for x first. One array of weights like b is that of the cells. `device` is "cpu",
    "gpu", or part of an adapter's name. `atol` is an absolute residual at which to stop: with
    `tol`, either is enough. A `preconditioner` runs inside flexible conjugate gradients.

    If most of b lies outside the fluid, or does not sum to zero in a sealed region, that is a
    `ValueError`, unless `least_squares` says to drop it.
    """
    given = real(b, "b")
    own = Solver(
        given.shape,
        mask,
        solver,
        matrix=matrix,
        sides=sides,
        spacing=spacing,
        weights=weights,
        threads=threads,
        device=device,
        preconditioner=preconditioner,
    )
    return own._solve(given, x0, tol, atol, max_iters, least_squares)


def poisson_matrix(
    shape: Sequence[int],
    mask: ArrayLike | None = None,
    *,
    sides: str | None = None,
    spacing: float | Sequence[float] = 1.0,
    weights: Weights | None = None,
) -> csr_array[np.float64]:
    """The A of `solve`, for b.ravel(). The rows of cells that are not fluid are empty."""
    return assembled(grid_system(shape, mask, sides, spacing, weights))


def multigrid(
    shape: Sequence[int],
    mask: ArrayLike | None = None,
    *,
    sides: str | None = None,
    spacing: float | Sequence[float] = 1.0,
    weights: Weights | None = None,
    cycle: Literal["v", "w"] = "w",
    threads: int = 1,
) -> LinearOperator[np.float64]:
    """One symmetric multigrid cycle, as the M of SciPy's Krylov methods on `poisson_matrix`."""
    from scipy.sparse.linalg import LinearOperator

    system, size = grid_system(shape, mask, sides, spacing, weights), math.prod(shape)
    name = f"multigrid:cycle={cycle},search=off,precision=same"
    backend = _native.Solver(name, count(threads, "threads", 1), "cpu", None)

    def apply(r: ArrayLike) -> Doubles:
        return backend.iterate(system, flat(np.ravel(r), "the vector", (size,)))

    return LinearOperator(shape=(size, size), matvec=apply, rmatvec=apply, dtype=np.float64)
