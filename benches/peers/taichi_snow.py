"""An MLS-MPM snow step on Taichi's CPU backend, in f32, as `eddylab` defines it.

    taichi_snow.py FILE DIMENSIONS CELLS DT STEPS THREADS

FILE holds rows of position, velocity, mass and volume as f32. Each line of input runs STEPS steps
and prints their seconds. When the input ends, FILE is replaced by the positions. The box is a unit
one with slippery walls, and the spline is quadratic.

Annotations in kernels are Taichi's own, and the parts of a step are as fused as it allows.
"""

import sys
import time

import numpy as np
import taichi as ti

FILE = sys.argv[1]
D, CELLS, STEPS, THREADS = (int(sys.argv[n]) for n in (2, 3, 5, 6))
DT = float(sys.argv[4])
MU, LAMBDA = 1.4e5 / 2.4, 1.4e5 * 0.2 / (1.2 * 0.6)

ti.init(arch=ti.cpu, cpu_max_num_threads=THREADS, fast_math=True, offline_cache=False)
rows = np.fromfile(FILE, np.float32).reshape(-1, 2 * D + 2)
COUNT = len(rows)
vector, matrix = ti.types.vector(D, ti.f32), ti.types.matrix(D, D, ti.f32)
members = {"x": vector, "v": vector, "m": ti.f32, "V": ti.f32, "Jp": ti.f32}
particles = ti.Struct.field({**members, "C": matrix, "F": matrix}, shape=len(rows))
# Momentum and mass lie together. Index 0 is the ghost node.
grid = ti.Vector.field(D + 1, ti.f32, shape=(CELLS + 3,) * D)


def step():  # type: ignore[no-untyped-def]  # noqa: ANN201
    for node in ti.grouped(grid):
        grid[node] = ti.Vector.zero(ti.f32, D + 1)

    ti.loop_config(serialize=THREADS == 1, block_dim=1024)
    for p in range(COUNT):
        own = particles[p]
        u, sigma, v = ti.svd(own.F)
        j, compaction = 1.0, own.Jp
        for a in ti.static(range(D)):
            clamped = ti.math.clamp(sigma[a, a], 1 - 2.5e-2, 1 + 7.5e-3)
            compaction *= sigma[a, a] / clamped
            sigma[a, a] = clamped
            j *= clamped
        f = u @ sigma @ v.transpose()
        particles[p].F, particles[p].Jp = f, compaction
        hardened = ti.exp(ti.math.clamp(10 * (1 - compaction), -16, 6))
        stress = 2 * MU * (f - u @ v.transpose()) @ f.transpose()
        stress += ti.Matrix.identity(ti.f32, D) * LAMBDA * (j - 1) * j
        affine = (own.m * own.C - DT * 4 * CELLS**2 * own.V * hardened * stress) / CELLS
        base = ti.cast(own.x * CELLS + 0.5, ti.i32)
        t = own.x * CELLS - base + 1
        w = [0.5 * (1.5 - t) ** 2, 0.75 - (t - 1) ** 2, 0.5 * (t - 0.5) ** 2]
        first = own.m * own.v - affine @ t
        for offset in ti.static(ti.grouped(ti.ndrange(*(3,) * D))):
            weight = 1.0
            for a in ti.static(range(D)):
                weight *= w[offset[a]][a]
            momentum = first + affine @ offset
            load = weight * ti.Vector([momentum[a] if a < D else own.m for a in range(D + 1)])
            # One thread needs no atomics.
            if ti.static(THREADS == 1):
                grid[base + offset] = grid[base + offset] + load
            else:
                grid[base + offset] += load

    for node in ti.grouped(grid):
        if grid[node][D] > 0:
            velocity = grid[node] / grid[node][D]
            velocity[1] -= DT * 9.81
            for a in ti.static(range(D)):
                if node[a] <= 1:
                    velocity[a] = ti.max(velocity[a], 0)
                if node[a] > CELLS:
                    velocity[a] = ti.min(velocity[a], 0)
            grid[node] = velocity

    ti.loop_config(block_dim=1024)
    for p in range(COUNT):
        x = particles[p].x
        base = ti.cast(x * CELLS + 0.5, ti.i32)
        t = x * CELLS - base + 1
        w = [0.5 * (1.5 - t) ** 2, 0.75 - (t - 1) ** 2, 0.5 * (t - 0.5) ** 2]
        velocity, moment = vector(0), matrix(0)
        for offset in ti.static(ti.grouped(ti.ndrange(*(3,) * D))):
            weight = 1.0
            for a in ti.static(range(D)):
                weight *= w[offset[a]][a]
            share = weight * grid[base + offset][:D]
            velocity += share
            moment += share.outer_product(offset)
        c = 4 * CELLS * (moment - velocity.outer_product(t))
        particles[p].v, particles[p].C = velocity, c
        particles[p].F = particles[p].F + DT * c @ particles[p].F
        particles[p].x = ti.math.clamp(x + DT * velocity, 0, 1)


def main() -> None:
    columns = {"x": rows[:, :D], "v": rows[:, D : 2 * D], "m": rows[:, -2], "V": rows[:, -1]}
    for name, values in columns.items():
        getattr(particles, name).from_numpy(np.ascontiguousarray(values))
    particles.Jp.fill(1)
    particles.F.from_numpy(np.tile(np.eye(D, dtype=np.float32), (len(rows), 1, 1)))
    kernel = ti.kernel(step)
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(STEPS):
            kernel()
        ti.sync()
        print("seconds", time.perf_counter() - start, flush=True)
    particles.x.to_numpy().tofile(FILE)


if __name__ == "__main__":
    main()
