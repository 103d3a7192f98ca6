"""Methods and guesses that are written in Python, as the compiled half calls them."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Doubles, assembled, flat

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Method: TypeAlias = Callable[["csr_array[np.float64]", Doubles, Doubles], Iterator[ArrayLike]]
"""A generator of A, b and the first x, all flat, that yields x after each iteration.

It may change x in place. A is the same object for as long as the system's cells stay the same.
"""

Guess: TypeAlias = Callable[["Frame"], ArrayLike]
"""A function that gives the first x, in the shape of b. Its attribute `depth`, by default 2, says
how many pressures it needs."""


@dataclass(frozen=True, eq=False)
class Frame:
    """What a guess knows. Lengths are in cells, and arrays are indexed [y, x] or [z, y, x]."""

    pressures: list[Doubles]
    """The last few, newest first. There is at least one."""
    b: Doubles
    mask: NDArray[np.uint8]
    """0 is fluid, 1 solid and 2 air."""
    velocity: list[Doubles] | None
    """What has carried the fluid since the last pressure, on the faces across x, y and z."""
    time_step: float | None
    _system: _native.System = field(repr=False)

    @cached_property
    def matrix(self) -> csr_array[np.float64]:
        """A, for b.ravel()."""
        return assembled(self._system)


def predict(
    guess: Guess,
    pressures: list[Doubles],
    system: tuple[_native.System, list[int], NDArray[np.uint8], Doubles],
    motion: tuple[list[Doubles], float] | None,
) -> Doubles:
    operator, extents, mask, b = system
    shape, velocity = tuple(extents[::-1]), None
    if motion:
        faces = [[n + (k == axis) for k, n in enumerate(extents)] for axis in range(len(shape))]
        velocity = [own.reshape(size[::-1]) for own, size in zip(motion[0], faces, strict=True)]
    pressures = [own.reshape(shape) for own in pressures]
    frame = Frame(
        pressures,
        b.reshape(shape),
        mask.reshape(shape),
        velocity,
        motion[1] if motion else None,
        operator,
    )
    return flat(guess(frame), "what the guess returns", shape)


class Iteration:
    """A method on one matrix. It times the method alone, without the arrays' way to it."""

    def __init__(self, method: Method, system: _native.System) -> None:
        self._method, self._matrix, self._seconds = method, assembled(system), 0.0

    def start(self, b: Doubles, x: Doubles) -> None:
        self._x: Any = x
        self._steps = self._method(self._matrix, b, x)
        if not isinstance(self._steps, Iterator):
            raise TypeError("a method must be a generator: yield x after each iteration")

    def step(self, count: int) -> int:
        taken, clock = 0, time.perf_counter()
        for x in itertools.islice(self._steps, count):
            self._x, taken = x, taken + 1
        self._seconds += time.perf_counter() - clock
        return taken

    def answer(self) -> Doubles:
        return flat(self._x, "what the method yields", self._matrix.shape[:1])

    def take_seconds(self) -> float:
        seconds, self._seconds = self._seconds, 0.0
        return seconds
