"""The paper's smoke on Taichi's CPU backend, in f32, with multigrid-preconditioned CG.

    taichi_smoke.py FILE SIDE TOLERANCE STEPS THREADS

FILE holds the red, green and blue planes as f32. Each line of input runs STEPS frames and prints
their seconds. When the input ends, FILE is replaced by the planes, and then by u and v before and
after the last projection. Each solve starts from the last pressure.

An iteration with its whole V-cycle is one kernel, so that Python is entered as seldom as can be.
Annotations in kernels are Taichi's own, and it has none for a result that is generic or absent.
"""

# mypy: disable-error-code="untyped-decorator, no-untyped-def"
# ruff: noqa: ANN201

import sys
import time
from typing import Any

import numpy as np
import taichi as ti

FILE, TOLERANCE = sys.argv[1], float(sys.argv[3])
N, STEPS, THREADS = (int(sys.argv[n]) for n in (2, 4, 5))
DT, SWEEPS = 1 / 30, 2
SIDES = [N >> level for level in range(N.bit_length() - 2)]

ti.init(arch=ti.cpu, cpu_max_num_threads=THREADS, fast_math=True, offline_cache=False)
u, u_star = (ti.field(ti.f32, (N, N + 1)) for _ in range(2))
v, v_star = (ti.field(ti.f32, (N + 1, N)) for _ in range(2))
smoke, moved = (ti.Vector.field(3, ti.f32, (N, N)) for _ in range(2))
# These have a ring of zeros around them, so that a stencil needs no branch.
x, p, product = (ti.field(ti.f32, (N + 2, N + 2)) for _ in range(3))
r, z = ([ti.field(ti.f32, (n + 2, n + 2)) for n in SIDES] for _ in range(2))
# Σ smoke, b·b, r·r, r·z, the r·z before it, and p·Ap.
sums = ti.field(ti.f64, 6)
Field: Any = ti.template()


@ti.func
def sample(field: Field, y: ti.f32, x: ti.f32):
    row, column = ti.math.clamp(y, 0, field.shape[0] - 1), ti.math.clamp(x, 0, field.shape[1] - 1)
    j, i = ti.min(int(row), field.shape[0] - 2), ti.min(int(column), field.shape[1] - 2)
    low = field[j, i] + (column - i) * (field[j, i + 1] - field[j, i])
    high = field[j + 1, i] + (column - i) * (field[j + 1, i + 1] - field[j + 1, i])
    return low + (row - j) * (high - low)


@ti.func
def around(field: Field, j: ti.i32, i: ti.i32) -> ti.f32:
    return field[j - 1, i] + field[j + 1, i] + field[j, i - 1] + field[j, i + 1]


@ti.func
def diagonal(n: ti.i32, j: ti.i32, i: ti.i32) -> ti.f32:
    return 4.0 - float(j == 1) - float(j == n) - float(i == 1) - float(i == n)


@ti.func
def sweep(level: Field, colour: Field):
    n = ti.static(SIDES[level])
    ti.loop_config(serialize=THREADS == 1 or n < 128)
    for j in range(1, n + 1):
        for half in range(n // 2):
            i = 1 + 2 * half + ((j + colour) & 1)
            z[level][j, i] = (r[level][j, i] + around(z[level], j, i)) / diagonal(n, j, i)


@ti.func
def cycle():
    for level in ti.static(range(len(SIDES))):
        n = ti.static(SIDES[level])
        ti.loop_config(serialize=THREADS == 1 or n < 128)
        for j in range(1, n + 1):
            for i in range(1, n + 1):
                z[level][j, i] = 0
        for turn in ti.static(range(2 * SWEEPS)):
            sweep(level, turn & 1)
        if ti.static(level + 1 < len(SIDES)):
            ti.loop_config(serialize=THREADS == 1 or n < 128)
            for row in range(1, n // 2 + 1):
                for column in range(1, n // 2 + 1):
                    total = 0.0
                    for a, b in ti.static(ti.ndrange(2, 2)):
                        j, i = 2 * row - a, 2 * column - b
                        total += r[level][j, i] + around(z[level], j, i)
                        total -= diagonal(n, j, i) * z[level][j, i]
                    r[level + 1][row, column] = total
    for level in ti.static(range(len(SIDES) - 1, -1, -1)):
        n = ti.static(SIDES[level])
        if ti.static(level + 1 < len(SIDES)):
            ti.loop_config(serialize=THREADS == 1 or n < 128)
            for j in range(1, n + 1):
                for i in range(1, n + 1):
                    z[level][j, i] = z[level][j, i] + z[level + 1][(j + 1) >> 1, (i + 1) >> 1]
        for turn in ti.static(range(2 * SWEEPS)):
            sweep(level, 1 - (turn & 1))


@ti.kernel
def pose() -> ti.f32:
    for n in ti.static(range(6)):
        sums[n] = 0
    for j in range(N):
        total = 0.0
        for i in range(N):
            across, up = u[j, i] + u[j, i + 1], v[j, i] + v[j + 1, i]
            moved[j, i] = sample(smoke, j - DT / 2 * up, i - DT / 2 * across)
            total += moved[j, i].sum()
        sums[0] += total
        for i in range(1, N):
            up = v[j, i - 1] + v[j, i] + v[j + 1, i - 1] + v[j + 1, i]
            u_star[j, i] = sample(u, j - DT / 4 * up, i - DT * u[j, i])
    for j in range(1, N):
        mean = ti.cast(sums[0] / (N * N), ti.f32)
        for i in range(N):
            across = u[j - 1, i] + u[j, i] + u[j - 1, i + 1] + u[j, i + 1]
            weight = (moved[j - 1, i] + moved[j, i]).sum() - 2 * mean
            v_star[j, i] = sample(v, j - DT * v[j, i], i - DT / 4 * across) - DT * N / 6 * weight
    for j in range(1, N + 1):
        size, left = 0.0, 0.0
        for i in range(1, N + 1):
            b = (u_star[j - 1, i - 1] - u_star[j - 1, i]) / DT
            b += (v_star[j - 1, i - 1] - v_star[j, i - 1]) / DT
            r[0][j, i] = b + around(x, j, i) - diagonal(N, j, i) * x[j, i]
            size += b * b
            left += r[0][j, i] ** 2
        sums[1] += size
        sums[2] += left
    return ti.cast(sums[2] / sums[1], ti.f32)


@ti.kernel
def iterate() -> ti.f32:
    cycle()
    sums[2], sums[3], sums[4], sums[5] = 0, 0, sums[3], 0
    for j in range(1, N + 1):
        total = 0.0
        for i in range(1, N + 1):
            total += r[0][j, i] * z[0][j, i]
        sums[3] += total
    for j in range(1, N + 1):
        turn = ti.cast(sums[3] / sums[4], ti.f32) if sums[4] != 0 else 0.0
        for i in range(1, N + 1):
            p[j, i] = z[0][j, i] + turn * p[j, i]
    for j in range(1, N + 1):
        total = 0.0
        for i in range(1, N + 1):
            product[j, i] = diagonal(N, j, i) * p[j, i] - around(p, j, i)
            total += p[j, i] * product[j, i]
        sums[5] += total
    for j in range(1, N + 1):
        step, total = ti.cast(sums[3] / sums[5], ti.f32), 0.0
        for i in range(1, N + 1):
            x[j, i] = x[j, i] + step * p[j, i]
            r[0][j, i] = r[0][j, i] - step * product[j, i]
            total += r[0][j, i] ** 2
        sums[2] += total
    return ti.cast(sums[2] / sums[1], ti.f32)


@ti.kernel
def project():
    for j in range(N):
        for i in range(N):
            smoke[j, i] = moved[j, i]
        for i in range(1, N):
            u[j, i] = u_star[j, i] - DT * (x[j + 1, i + 1] - x[j + 1, i])
        for i in range(N if j > 0 else 0):
            v[j, i] = v_star[j, i] - DT * (x[j + 1, i + 1] - x[j, i + 1])


def main() -> None:
    planes = np.fromfile(FILE, np.float32).reshape(3, N, N)
    smoke.from_numpy(np.ascontiguousarray(planes.transpose(1, 2, 0)))
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(STEPS):
            squared = pose()
            while squared > TOLERANCE**2:
                squared = iterate()
            project()
        ti.sync()
        print("seconds", time.perf_counter() - start, flush=True)
    faces = [own.to_numpy() for own in (u_star, v_star, u, v)]
    np.concatenate([smoke.to_numpy().transpose(2, 0, 1), *faces], axis=None).tofile(FILE)


if __name__ == "__main__":
    main()
