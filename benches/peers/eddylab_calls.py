"""Times `eddylab.solve` on a system from files.

    eddylab_calls.py FOLDER SIDE CALLS

FOLDER holds b.bin as f64 and mask.bin as bytes, which is empty for an empty box. Each line of input
runs CALLS calls and prints their seconds.
"""

import sys
import time
from pathlib import Path

import numpy as np

import eddylab


def main() -> None:
    folder, side, calls = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    b = np.fromfile(folder / "b.bin").reshape(side, side)
    cells = np.fromfile(folder / "mask.bin", np.uint8)
    mask = cells.reshape(side, side) if cells.size else None
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(calls):
            assert eddylab.solve(b, mask).converged
        print("seconds", time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
