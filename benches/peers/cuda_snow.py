"""A step of snow in plain CUDA kernels with global atomics, through CuPy.

    cuda_snow.py FILE 3 CELLS TIME_STEP STEPS

FILE holds f32 rows of position, velocity, mass and volume, sorted by block. They are not sorted
again, which costs the peer nothing over so few steps. Each line of input runs STEPS steps as one
CUDA graph, and prints the seconds between two events. When the input ends, FILE is replaced by the
positions.
"""

import math
import sys
from pathlib import Path

import cupy as cp
import numpy as np

FILE, CELLS, DT, STEPS = sys.argv[1], int(sys.argv[3]), float(sys.argv[4]), int(sys.argv[5])
THREADS = 256
MODULE = cp.RawModule(code=Path(__file__).with_suffix(".cu").read_text(encoding="utf-8"))
STREAM = cp.cuda.Stream(non_blocking=True)


def main() -> None:
    rows = np.fromfile(FILE, np.float32).reshape(-1, 8)
    count, nodes = len(rows), (CELLS + 3) ** 3
    rest = np.tile(np.r_[np.zeros(9), np.eye(3).ravel(), 1], (count, 1))
    state = cp.asarray(np.ascontiguousarray(np.hstack([rows, rest]).T, np.float32))
    grid = cp.zeros(4 * nodes, cp.float32)
    of_particles = (np.int32(count), np.int32(CELLS), np.float32(DT), state, grid)
    launches = [
        (MODULE.get_function("scatter"), count, of_particles),
        (MODULE.get_function("update"), nodes, (np.int32(CELLS), np.float32(DT), grid)),
        (MODULE.get_function("gather"), count, of_particles),
    ]
    STREAM.begin_capture()
    for _ in range(STEPS):
        grid.data.memset_async(0, grid.nbytes, STREAM)
        for kernel, items, arguments in launches:
            kernel((math.ceil(items / THREADS),), (THREADS,), arguments)
    steps, start, end = STREAM.end_capture(), cp.cuda.Event(), cp.cuda.Event()
    for _ in sys.stdin:
        start.record(STREAM)
        steps.launch(STREAM)
        end.record(STREAM)
        end.synchronize()
        print("seconds", cp.cuda.get_elapsed_time(start, end) / 1e3, flush=True)
    state.get()[:3].T.tofile(FILE)


if __name__ == "__main__":
    with STREAM:
        main()
