from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Doubles: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.uintp]
_Request: TypeAlias = tuple[_Doubles, tuple[list[float], list[float], list[int]], str, int]

VERSION: str

class System:
    @staticmethod
    def grid(
        extents: Sequence[int],
        mask: NDArray[np.uint8] | None,
        sides: str | None,
        spacing: Sequence[float],
        weights: Sequence[_Doubles],
    ) -> System: ...
    @staticmethod
    def matrix(starts: _Indices, columns: _Indices, values: _Doubles) -> System: ...
    def parts(
        self,
    ) -> tuple[list[int], NDArray[np.uint8], str, list[float], list[_Doubles]] | None: ...
    def rows(self) -> tuple[_Indices, _Indices, _Doubles]: ...

class Replay:
    def history(self) -> list[float]: ...

class Solver:
    def __init__(
        self, name: str, threads: int, device: str, preconditioner: Callable[..., object] | None
    ) -> None: ...
    def solve(
        self,
        system: System,
        b: NDArray[Any],
        x0: NDArray[Any] | None,
        tolerances: tuple[float, float],
        cap: int | None,
        least_squares: bool,
    ) -> dict[str, Any]: ...
    def iterate(self, system: System, b: _Doubles) -> _Doubles: ...

class Simulation:
    time_step: float
    adapter: str | None
    warnings: list[str]
    def __init__(self, case: str, props: str) -> None: ...
    def frame(self) -> int: ...
    def step(self) -> tuple[int, float | None]: ...
    def system(self) -> System | None: ...
    def names(self) -> list[str]: ...
    def field(self, name: str) -> tuple[list[int], _Doubles] | None: ...
    def set_field(self, name: str, values: _Doubles) -> bool: ...

def main(arguments: Sequence[str]) -> int: ...
def sweep(
    arguments: Sequence[str],
    methods: Sequence[tuple[str, Callable[..., object]]],
    preconditioners: Sequence[tuple[str, Callable[..., object]]],
    guesses: Sequence[tuple[str, Callable[..., object], int]],
    fingerprints: Sequence[tuple[str, str]],
) -> list[str]: ...
def read_system(
    scene: str, grid: str | None, seed: int, frame: int
) -> tuple[System, _Doubles, list[str]]: ...
def records(runs: Sequence[str]) -> tuple[list[str], list[str]]: ...
def rasterise(request: _Request) -> list[_Doubles]: ...
def round_trip(request: _Request, passes: int) -> _Doubles: ...
