"""Methods, preconditioners and guesses in Python, as the compiled half calls them."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, assembled, flat
from ._systems import grid_of, on_faces

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Method: TypeAlias = Callable[["csr_array[np.float64]", Doubles, Doubles], Iterator[ArrayLike]]
"""A generator of A, b and the first x, all flat, that yields x after each iteration.

It may change x in place. A is the same object for as long as the system's cells stay the same, and
any change to it is undone before the next solve.
"""

Preconditioner: TypeAlias = Callable[["csr_array[np.float64]"], Callable[[Doubles], ArrayLike]]
"""A function `setup(A)` that returns `apply(r)`, which gives about A⁻¹ r, flat like r.

`setup` runs again whenever A changes. `apply` need not be linear or symmetric. Cells that are not
fluid have empty rows, and what `apply` gives for them is ignored.
"""

Guess: TypeAlias = Callable[["Frame"], ArrayLike]
"""A function that gives the first x, in the shape of b. Its attribute `depth`, by default 2, says
how many pressures it needs."""


class Matrix:
    """A system's matrix. It is assembled on first use, and is as new at the start of each frame.

    `seconds` is the time since then that is not the user's.
    """

    def __init__(self, system: _native.System) -> None:
        self.system, self.seconds = system, 0.0
        self._copies: tuple[csr_array[np.float64], csr_array[np.float64]] | None = None

    def lend(self) -> csr_array[np.float64]:
        if self._copies is None:
            clock, first = time.perf_counter(), assembled(self.system)
            self._copies = first, first.copy()
            self.seconds += time.perf_counter() - clock
        return self._copies[1]

    def restore(self) -> None:
        self.seconds = 0.0
        if self._copies is not None:
            first, lent = self._copies
            parts = ("data", "indices", "indptr")
            if lent.shape != first.shape or not all(
                np.array_equal(getattr(lent, name), getattr(first, name)) for name in parts
            ):
                vars(lent).update(vars(first.copy()))


@dataclass(frozen=True, eq=False)
class Frame:
    """What a guess knows. Lengths are in cells, and arrays are indexed [y, x] or [z, y, x].

    In a sequence of matrices, arrays are flat and there is no geometry.
    """

    pressures: list[Doubles]
    """The last few, newest first. There is at least one."""
    b: Doubles
    mask: NDArray[np.uint8]
    """0 is fluid, 1 solid and 2 air."""
    velocity: list[Doubles] | None
    """What has carried the fluid since the last pressure, on the faces across x, y and z."""
    time_step: float | None
    weights: list[Doubles] | None
    """On the faces across x, y and z, unless all are 1."""
    sides: str | None
    """From the lower side along x, as in "closed,closed,closed,open"."""
    _matrix: Matrix = field(repr=False)
    _carrier: Any = field(repr=False)

    @property
    def matrix(self) -> csr_array[np.float64]:
        """A, for b.ravel(). Its assembly is not part of the guess's time."""
        return self._matrix.lend()

    def advect(self, values: ArrayLike) -> Doubles:
        """Carries an array like b along the flow. It costs what the guess `advected` does."""
        clock = time.perf_counter()
        carried, seconds = self._carrier.advect(flat(values, "the field", self.b.shape))
        self._matrix.seconds += time.perf_counter() - clock - seconds
        return np.reshape(carried, self.b.shape)


class Prediction:
    """A guess. It times the function alone, without the arrays' way to it."""

    def __init__(self, guess: Guess) -> None:
        self._guess = guess
        self._matrix: Matrix | None = None

    def __call__(
        self,
        pressures: list[Doubles],
        system: tuple[_native.System, Doubles, Any],
        motion: tuple[list[Doubles], float] | None,
    ) -> tuple[Doubles, float]:
        operator, b, carrier = system
        matrix, grid = self._matrix, grid_of(operator)
        if matrix is None or matrix.system is not operator:
            matrix = self._matrix = Matrix(operator)
        matrix.restore()
        mask = grid["mask"] if grid else np.zeros(b.shape, np.uint8)
        frame = Frame(
            [own.reshape(mask.shape) for own in pressures],
            b.reshape(mask.shape),
            mask,
            on_faces(motion[0], mask.shape) if motion else None,
            motion[1] if motion else None,
            grid["weights"] if grid else None,
            grid["sides"] if grid else None,
            matrix,
            carrier,
        )
        clock = time.perf_counter()
        x = self._guess(frame)
        seconds = time.perf_counter() - clock - matrix.seconds
        return flat(x, "what the guess returns", mask.shape), seconds


def preconditioning(setup: Preconditioner, system: _native.System) -> Callable[[Doubles], Doubles]:
    """A preconditioner on one matrix."""
    apply = setup(assembled(system))
    if not callable(apply):
        raise TypeError("a preconditioner is a function setup(A) that returns a function apply(r)")
    return lambda r: flat(apply(r), "what the preconditioner returns", r.shape)


class Iteration:
    """A method on one matrix. It times the method alone, without the arrays' way to it.

    A generator sets itself up within its first iteration. What that takes beyond a later one is
    reported with the answer, so that it counts once a solve, however the iterations are scaled.
    """

    def __init__(self, method: Method, system: _native.System) -> None:
        self._method, self._matrix = method, Matrix(system)
        self._seconds = self._set_up = 0.0

    def start(self, b: Doubles, x: Doubles) -> None:
        self._matrix.restore()
        matrix, clock = self._matrix.lend(), time.perf_counter()
        self._steps = self._method(matrix, b, x)
        self._seconds += time.perf_counter() - clock
        self._x: Any = x
        self._shape, self._is_fresh = b.shape, True
        if not isinstance(self._steps, Iterator):
            raise TypeError("a method must be a generator: yield x after each iteration")

    def _take(self, count: int) -> tuple[int, float]:
        taken, clock = 0, time.perf_counter()
        for x in itertools.islice(self._steps, count):
            self._x, taken = x, taken + 1
        return taken, time.perf_counter() - clock

    def step(self, count: int) -> int:
        first, first_seconds = self._take(min(count, int(self._is_fresh)))
        later, seconds = self._take(count - first)
        usual = min(first_seconds, seconds / later) if later else 0.0
        self._seconds += seconds + usual
        self._set_up += first_seconds - usual
        self._is_fresh = False
        return first + later

    def answer(self) -> Doubles:
        self._seconds, self._set_up = self._seconds + self._set_up, 0.0
        return flat(self._x, "what the method yields", self._shape)

    def take_seconds(self) -> float:
        seconds, self._seconds = self._seconds, 0.0
        return seconds
