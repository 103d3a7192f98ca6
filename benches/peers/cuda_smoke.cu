// The paper's smoke in plain CUDA kernels, in f32, in a closed box with solid cells. A 2D grid is one
// cell deep. Every kernel loops over its items with a stride.

#define EACH(n, count) \
    for (int n = blockIdx.x * blockDim.x + threadIdx.x; n < (count); n += gridDim.x * blockDim.x)
#define KERNEL extern "C" __global__ void
#define GRID int nx, int ny, int nz
#define POSITION(n, width, height) int i = n % (width), j = n / (width) % (height), k = n / (width) / (height)
typedef const float* __restrict__ In;
typedef float* __restrict__ Out;
typedef const unsigned char* __restrict__ Mask;

// The entries of `sums`.
enum { DENSITY, RHS, RESIDUAL, RHO, OLD_RHO, CURVATURE };

__device__ void add_up(double* total, float term) {
    __shared__ float of_warp[32];
    for (int offset = 16; offset > 0; offset /= 2) term += __shfl_down_sync(~0u, term, offset);
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = term;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int warp = 1; warp < blockDim.x / 32; warp++) term += of_warp[warp];
    atomicAdd(total, (double)term);
}

// The sum of x over the fluid neighbours of a cell, and their number.
__device__ float2 neighbours(GRID, Mask fluid, const float* x, int n) {
    POSITION(n, nx, ny);
    float2 sum = {0.0f, 0.0f};
    const int steps[6] = {-1, 1, -nx, nx, -nx * ny, nx * ny};
    const bool is_inside[6] = {i > 0, i < nx - 1, j > 0, j < ny - 1, k > 0, k < nz - 1};
#pragma unroll
    for (int side = 0; side < 6; side++) {
        if (is_inside[side] && (!fluid || fluid[n + steps[side]])) sum.x += x[n + steps[side]], sum.y += 1.0f;
    }
    return sum;
}

__device__ float product(GRID, Mask fluid, const float* x, int n) {
    float2 around = neighbours(nx, ny, nz, fluid, x, n);
    return fluid[n] ? around.y * x[n] - around.x : 0.0f;
}

// One sweep from `scale` times x. With no mask, the box is empty.
KERNEL jacobi(GRID, Mask fluid, In b, In x, Out next, float scale) {
    float diagonal = nz > 1 ? 6.0f : 4.0f;
    EACH(n, nx * ny * nz) {
        float2 around = neighbours(nx, ny, nz, fluid, x, n);
        float value = (b[n] + scale * (around.x + (diagonal - around.y) * x[n])) / diagonal;
        next[n] = !fluid || fluid[n] ? value : 0.0f;
    }
}

__device__ void relax_cells(GRID, Mask fluid, In b, float* x, int colour) {
    int pairs = (nx + 1) / 2;
    EACH(pair, pairs * ny * nz) {
        POSITION(pair, pairs, ny);
        i = 2 * i + (colour + j + k) % 2;
        int n = (k * ny + j) * nx + i;
        if (i == nx || !fluid[n]) continue;
        float2 around = neighbours(nx, ny, nz, fluid, x, n);
        if (around.y > 0.0f) x[n] = (b[n] + around.x) / around.y;
    }
}

KERNEL relax(GRID, Mask fluid, In b, float* x, int colour) { relax_cells(nx, ny, nz, fluid, b, x, colour); }

// The coarsest level, in one block. An odd number of passes is symmetric.
KERNEL relax_often(GRID, Mask fluid, In b, float* x, int passes) {
    for (int pass = 0; pass < passes; pass++) {
        relax_cells(nx, ny, nz, fluid, b, x, pass % 2);
        __syncthreads();
    }
}

KERNEL restrict_residual(GRID, Mask fluid, In b, In x, Out coarse_b, Out coarse_x) {
    int depth = nz > 1 ? 2 : 1;
    EACH(n, nx / 2 * (ny / 2) * (nz / depth)) {
        POSITION(n, nx / 2, ny / 2);
        float sum = 0.0f;
        for (int corner = 0; corner < 4 * depth; corner++) {
            int cell = ((depth * k + corner / 4) * ny + 2 * j + corner / 2 % 2) * nx + 2 * i + corner % 2;
            sum += b[cell] - product(nx, ny, nz, fluid, x, cell);
        }
        coarse_b[n] = sum / depth, coarse_x[n] = 0.0f;
    }
}

KERNEL prolong(GRID, Mask fluid, Out x, In coarse_x) {
    EACH(n, nx * ny * nz) {
        POSITION(n, nx, ny);
        if (fluid[n]) x[n] += coarse_x[(k / 2 * (ny / 2) + j / 2) * (nx / 2) + i / 2];
    }
}

KERNEL begin_iteration(double* sums) {
    if (threadIdx.x > 0) return;
    sums[OLD_RHO] = sums[RHO];
    sums[RESIDUAL] = sums[RHO] = sums[CURVATURE] = 0.0;
}

KERNEL sum_rho(GRID, In r, In z, double* sums) {
    float sum = 0.0f;
    EACH(n, nx * ny * nz) sum += r[n] * z[n];
    add_up(sums + RHO, sum);
}

KERNEL update_direction(GRID, In z, Out p, const double* sums) {
    float beta = sums[OLD_RHO] > 0.0 ? sums[RHO] / sums[OLD_RHO] : 0.0;
    EACH(n, nx * ny * nz) p[n] = z[n] + beta * p[n];
}

KERNEL sum_curvature(GRID, Mask fluid, In p, Out q, double* sums) {
    float sum = 0.0f;
    EACH(n, nx * ny * nz) sum += p[n] * (q[n] = product(nx, ny, nz, fluid, p, n));
    add_up(sums + CURVATURE, sum);
}

KERNEL advance(GRID, In p, In q, Out x, Out r, Out z, double* sums) {
    float alpha = sums[RHO] / sums[CURVATURE], sum = 0.0f;
    EACH(n, nx * ny * nz) {
        x[n] += alpha * p[n], r[n] -= alpha * q[n], z[n] = 0.0f;
        sum += r[n] * r[n];
    }
    add_up(sums + RESIDUAL, sum);
}

// Linear interpolation in an array of these extents, clamped to it.
__device__ float sample(GRID, In field, float x, float y, float z) {
    x = fminf(fmaxf(x, 0.0f), nx - 1), y = fminf(fmaxf(y, 0.0f), ny - 1), z = fminf(fmaxf(z, 0.0f), nz - 1);
    int i = x, j = y, k = z, right = i < nx - 1, up = j < ny - 1 ? nx : 0;
    float planes[2] = {0.0f, 0.0f};
    for (int plane = 0; plane < 1 + (nz > 1); plane++) {
        const float* at = field + ((k + plane * (k < nz - 1)) * ny + j) * nx + i;
        float low = at[0] + (x - i) * (at[right] - at[0]), high = at[up] + (x - i) * (at[up + right] - at[up]);
        planes[plane] = low + (y - j) * (high - low);
    }
    return planes[0] + (z - k) * (planes[1] - planes[0]);
}

// Advects `count` fields on the faces across an axis, or with −1 in the cells.
KERNEL advect(GRID, In u, In v, In w, float dt, int axis, int count, In source, Out result) {
    int width = nx + (axis == 0), height = ny + (axis == 1), depth = nz + (axis == 2);
    EACH(n, width * height * depth) {
        POSITION(n, width, height);
        float x = i - 0.5f * (axis == 0), y = j - 0.5f * (axis == 1), z = k - 0.5f * (axis == 2);
        float from_x = i - dt * sample(nx + 1, ny, nz, u, x + 0.5f, y, z);
        float from_y = j - dt * sample(nx, ny + 1, nz, v, x, y + 0.5f, z);
        float from_z = nz > 1 ? k - dt * sample(nx, ny, nz + 1, w, x, y, z + 0.5f) : 0.0f;
        for (int start = 0; start < count * width * height * depth; start += width * height * depth) {
            result[start + n] = sample(width, height, depth, source + start, from_x, from_y, from_z);
        }
    }
}

__device__ float density(GRID, In smoke, int n) {
    return (smoke[n] + smoke[nx * ny * nz + n] + smoke[2 * nx * ny * nz + n]) / 3.0f;
}

KERNEL sum_density(GRID, Mask fluid, In smoke, double* sums) {
    float sum = 0.0f;
    EACH(n, nx * ny * nz) sum += fluid[n] ? density(nx, ny, nz, smoke, n) : 0.0f;
    add_up(sums + DENSITY, sum);
}

// The cell above a face that has fluid on both sides, or −1.
__device__ int open_face(GRID, Mask fluid, int axis, int n, int* step) {
    POSITION(n, nx + (axis == 0), ny + (axis == 1));
    int along = axis == 0 ? i : axis == 1 ? j : k, count = axis == 0 ? nx : axis == 1 ? ny : nz;
    int cell = (k * ny + j) * nx + i;
    *step = axis == 0 ? 1 : axis == 1 ? nx : nx * ny;
    return along > 0 && along < count && fluid[cell] && fluid[cell - *step] ? cell : -1;
}

// Buoyancy along y, and the walls.
KERNEL force(GRID, Mask fluid, int axis, int faces, In smoke, const double* sums, float cells, float gain, Out speed) {
    float mean = sums[DENSITY] / cells;
    EACH(n, faces) {
        int step, cell = open_face(nx, ny, nz, fluid, axis, n, &step);
        if (cell < 0) {
            speed[n] = 0.0f;
        } else if (axis == 1) {
            speed[n] -= gain * (0.5f * (density(nx, ny, nz, smoke, cell) + density(nx, ny, nz, smoke, cell - step)) - mean);
        }
    }
}

// r ← −div u / Δt − A x.
KERNEL first_residual(GRID, Mask fluid, In u, In v, In w, float dt, In x, Out r, Out z, double* sums) {
    float rhs = 0.0f, residual = 0.0f;
    EACH(n, nx * ny * nz) {
        POSITION(n, nx, ny);
        int along_x = (k * ny + j) * (nx + 1) + i, along_y = (k * (ny + 1) + j) * nx + i;
        float outflow = u[along_x + 1] - u[along_x] + v[along_y + nx] - v[along_y];
        float b = -(outflow + (nz > 1 ? w[n + nx * ny] - w[n] : 0.0f)) / dt;
        r[n] = b - product(nx, ny, nz, fluid, x, n), z[n] = 0.0f;
        rhs += b * b, residual += r[n] * r[n];
    }
    add_up(sums + RHS, rhs);
    add_up(sums + RESIDUAL, residual);
}

KERNEL project(GRID, Mask fluid, int axis, int faces, In x, float dt, In moved, Out speed) {
    EACH(n, faces) {
        int step, cell = open_face(nx, ny, nz, fluid, axis, n, &step);
        speed[n] = cell < 0 ? 0.0f : moved[n] - dt * (x[cell] - x[cell - step]);
    }
}
