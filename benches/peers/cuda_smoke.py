"""Baselines in plain CUDA kernels, through CuPy.

    cuda_smoke.py copy|sweep|recipe|frame GRID FILE TOLERANCE STEPS

FILE holds f32 arrays of the grid: 1 in the fluid and 0 in solids, then b for `recipe`, or red,
green and blue for `frame`. Each line of input runs STEPS times, and prints the seconds between two
CUDA events. When the input ends, FILE is replaced by x, or by the three colours.

`recipe` is 20 Jacobi sweeps from 0.8 times the last x. `frame` solves from the last pressure by
conjugate gradients with a V-cycle (McAdams, Sifakis and Teran 2010), on a grid whose sides are
powers of two. Fixed sequences of kernels are CUDA graphs, so that Python's launches cost nothing.
"""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np

WORK, FILE, TOLERANCE, STEPS = sys.argv[1], sys.argv[3], float(sys.argv[4]), int(sys.argv[5])
SIZE = [*map(int, sys.argv[2].split("x")), 1][:3]
AXES = range(3 if SIZE[2] > 1 else 2)
DT, SWEEPS, COARSEST, THREADS, MOST_SUMS = 1 / 30, 2, 8, 256, 1024
# The entries of `sums` that the host reads.
RHS, RESIDUAL = 1, 2
MODULE = cp.RawModule(code=Path(__file__).with_suffix(".cu").read_text(encoding="utf-8"))
STREAM = cp.cuda.Stream(non_blocking=True)
Array = Any
Work = Callable[[], None]


def launch(name: str, items: int, *arguments: object, most: int = 1 << 30) -> None:
    kinds: dict[type, Any] = {int: np.int32, float: np.float32, type(None): lambda _: np.uint64(0)}
    typed = tuple(kinds.get(type(own), lambda array: array)(own) for own in arguments)
    MODULE.get_function(name)((min(math.ceil(items / THREADS), most),), (THREADS,), typed)


def graph(work: Work) -> Work:
    STREAM.begin_capture()
    work()
    captured = STREAM.end_capture()
    return lambda: captured.launch(STREAM)


def zeros(count: int) -> Array:
    return cp.zeros(count, cp.float32)


def sweeps(fluid: Array, b: Array, count: int, scale: float) -> tuple[Work, Array]:
    """An even number of Jacobi sweeps."""
    x = [zeros(b.size), zeros(b.size)]

    def run() -> None:
        for n in range(count):
            first = scale if n == 0 else 1.0
            launch("jacobi", b.size, *SIZE, fluid, b, x[n % 2], x[1 - n % 2], first)

    return graph(run), x[0]


def multigrid(is_fluid: Array) -> tuple[Work, Array, Array]:
    """The V-cycle from r to z, which must be zero. A coarse cell is fluid if any child is."""
    levels = []
    while True:
        size, mask = is_fluid.shape[::-1], cp.asarray(is_fluid.ravel().astype(np.uint8))
        levels.append(((*size, mask), zeros(mask.size), zeros(mask.size)))
        if min(size[axis] for axis in AXES) <= COARSEST:
            break
        depth = len(AXES) - 1
        blocks = is_fluid.reshape(size[2] // depth, depth, size[1] // 2, 2, size[0] // 2, 2)
        is_fluid = blocks.any(axis=(1, 3, 5))

    def cycle(level: int = 0) -> None:
        grid, b, x = levels[level]
        if level + 1 == len(levels):
            launch("relax_often", 1, *grid, b, x, 4 * COARSEST + 1)
            return
        _, coarse_b, coarse_x = levels[level + 1]
        for half in range(2 * SWEEPS):
            launch("relax", x.size // 2, *grid, b, x, half % 2)
        launch("restrict_residual", coarse_x.size, *grid, b, x, coarse_b, coarse_x)
        cycle(level + 1)
        launch("prolong", x.size, *grid, x, coarse_x)
        for half in range(2 * SWEEPS):
            launch("relax", x.size // 2, *grid, b, x, 1 - half % 2)

    return cycle, *levels[0][1:]


def frames(is_fluid: Array, colours: Array) -> tuple[Work, Array]:
    cells, grid = is_fluid.size, (*SIZE, cp.asarray(is_fluid.astype(np.uint8)))
    cycle, r, z = multigrid(is_fluid.reshape(SIZE[::-1]))
    x, p, q, sums = zeros(cells), zeros(cells), zeros(cells), cp.zeros(6, cp.float64)
    smoke = [cp.asarray(colours), zeros(3 * cells)]
    speeds, moved = ([zeros(cells + cells // side) for side in SIZE] for _ in range(2))
    buoyancy = (sums, float(is_fluid.sum()), DT * max(SIZE))

    def pose(source: Array, result: Array) -> None:
        sums.data.memset_async(0, sums.nbytes, STREAM)
        launch("advect", cells, *SIZE, *speeds, DT, -1, 3, source, result)
        launch("sum_density", cells, *grid, result, sums, most=MOST_SUMS)
        for axis in AXES:
            faces = moved[axis].size
            launch("advect", faces, *SIZE, *speeds, DT, axis, 1, speeds[axis], moved[axis])
            launch("force", faces, *grid, axis, faces, result, *buoyancy, moved[axis])
        launch("first_residual", cells, *grid, *moved, DT, x, r, z, sums, most=MOST_SUMS)

    def iterate() -> None:
        launch("begin_iteration", 1, sums)
        cycle()
        launch("sum_rho", cells, *SIZE, r, z, sums, most=MOST_SUMS)
        launch("update_direction", cells, *SIZE, z, p, sums)
        launch("sum_curvature", cells, *grid, p, q, sums, most=MOST_SUMS)
        launch("advance", cells, *SIZE, p, q, x, r, z, sums, most=MOST_SUMS)

    def project() -> None:
        for axis in AXES:
            faces = moved[axis].size
            launch("project", faces, *grid, axis, faces, x, DT, moved[axis], speeds[axis])

    poses = [graph(lambda: pose(*smoke)), graph(lambda: pose(*smoke[::-1]))]
    iteration, projection = graph(iterate), graph(project)

    def frame() -> None:
        poses[0]()
        poses.reverse()
        for _ in range(1000):
            found = sums.get()
            if found[RESIDUAL] <= TOLERANCE**2 * found[RHS]:
                return projection()
            iteration()
        raise SystemExit("it does not converge")

    # After an even number of frames, the smoke is in this array.
    return frame, smoke[0]


def main() -> None:
    cells = math.prod(SIZE)
    if WORK == "copy":
        source, answer = zeros(cells), zeros(cells)
        work = graph(lambda: answer.data.copy_from_async(source.data, source.nbytes, STREAM))
    elif WORK == "sweep":
        work, answer = sweeps(None, cp.asarray(np.fromfile(FILE, np.float32)[cells:]), 2, 1.0)
    else:
        mask, values = np.split(np.fromfile(FILE, np.float32), [cells])
        if WORK == "recipe":
            work, answer = sweeps(cp.asarray(mask.astype(np.uint8)), cp.asarray(values), 20, 0.8)
        else:
            work, answer = frames(mask > 0, values)
    start, end = cp.cuda.Event(), cp.cuda.Event()
    for _ in sys.stdin:
        start.record(STREAM)
        for _ in range(STEPS):
            work()
        end.record(STREAM)
        end.synchronize()
        print("seconds", cp.cuda.get_elapsed_time(start, end) / 1e3, flush=True)
    answer.get().tofile(FILE)


if __name__ == "__main__":
    with STREAM:
        main()
