"""The solver's side of eddylab's protocol (docs/outside-solvers.md)."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Solve = Callable[[Vector, Vector, float, int], tuple[Vector, int]]
"""From b, x, the tolerance and the most iterations, to x and the iterations taken."""


class NotApplicableError(Exception):
    """A set-up raises this to say why it does not apply."""


@dataclass(frozen=True)
class System:
    """An operator without its empty rows, which no one would hand to a sparse solver."""

    matrix: Any
    kept: NDArray[np.intp]
    size: tuple[int, ...]
    spacing: tuple[float, ...]
    sides: str
    is_plain_box: bool


def _receive(count: int, dtype: str) -> NDArray[Any]:
    return np.frombuffer(sys.stdin.buffer.read(8 * count), dtype).copy()


def _send(line: str, payload: bytes = b"") -> None:
    sys.stdout.buffer.write(line.encode() + b"\n" + payload)
    sys.stdout.buffer.flush()


def _read_system(rows: int, words: list[str]) -> System:
    entries = int(words[0])
    starts, columns = (_receive(n, "<i8").astype(np.int32) for n in (rows + 1, entries))
    matrix = scipy.sparse.csr_array((_receive(entries, "<f8"), columns, starts), (rows, rows))
    kept = np.flatnonzero(np.diff(starts))
    size, spacing = tuple(map(int, words[1:4])), tuple(map(float, words[4:7]))
    return System(matrix[kept][:, kept], kept, size, spacing, words[7], words[8] == "1")


def serve(description: str, set_up: Callable[[System], Solve]) -> None:
    """Answers requests until the input ends, timing only `set_up` and the solve that it returns."""
    _send(f"eddylab-solver 1 {description}")
    for line in sys.stdin.buffer:
        request, *words = line.decode().split()
        if request == "setup":
            rows = int(words[0])
            system = _read_system(rows, words[1:])
            start = time.perf_counter()
            try:
                solve = set_up(system)
            except NotApplicableError as reason:
                _send(f"refuse {reason}")
            else:
                _send(f"ok {time.perf_counter() - start}")
        elif request == "solve":
            b, x = _receive(rows, "<f8")[system.kept], _receive(rows, "<f8")
            guess = x[system.kept]
            start = time.perf_counter()
            answer, iterations = solve(b, guess, float(words[0]), int(words[1]))
            seconds = time.perf_counter() - start
            x[system.kept] = answer
            _send(f"ok {seconds} {iterations}", x.tobytes())
        else:
            _send("error unknown request")
