// A plain step of MLS-MPM snow in f32, on the quadratic spline in a unit box with smooth walls. One
// thread takes one particle, and scatters it with global atomics. Each property is an array of its own.

#define EACH(n, count) \
    for (int n = blockIdx.x * blockDim.x + threadIdx.x; n < (count); n += gridDim.x * blockDim.x)
#define KERNEL extern "C" __global__ void
#define AXIS(a) _Pragma("unroll") for (int a = 0; a < 3; a++)
#define AT(row) state[(row) * count + p]

// The first row of each property in `state`.
enum { X = 0, V = 3, MASS = 6, VOLUME = 7, C = 8, F = 17, COMPACTION = 26 };

// The weights along each axis, and the offset from the first node in cells. Returns that node.
__device__ int weigh(const float* x, int cells, float w[3][3], float* t) {
    int node = 0;
    AXIS(a) {
        int first = min((int)(x[a] * cells + 0.5f), cells);
        t[a] = x[a] * cells + 1 - first;
        w[a][0] = 0.5f * (1.5f - t[a]) * (1.5f - t[a]);
        w[a][1] = 0.75f - (t[a] - 1) * (t[a] - 1);
        w[a][2] = 0.5f * (t[a] - 0.5f) * (t[a] - 0.5f);
        node += first * (a == 0 ? 1 : a == 1 ? cells + 3 : (cells + 3) * (cells + 3));
    }
    return node;
}

// U and the singular values of F, by Jacobi rotations of F times its transpose.
__device__ void decompose(const float f[3][3], float u[3][3], float* s) {
    float b[3][3];
    AXIS(i) AXIS(j) {
        b[i][j] = f[i][0] * f[j][0] + f[i][1] * f[j][1] + f[i][2] * f[j][2];
        u[i][j] = i == j;
    }
    for (int sweep = 0; sweep < 4; sweep++) AXIS(p) {
        const int q = (p + 1) % 3, r = (p + 2) % 3;
        float off = b[p][q], gap = b[q][q] - b[p][p];
        float t = 2 * off / (gap + copysignf(sqrtf(gap * gap + 4 * off * off) + 1e-14f, gap));
        float c = rsqrtf(t * t + 1), sine = t * c, rp = b[r][p], rq = b[r][q];
        b[p][p] -= t * off, b[q][q] += t * off, b[p][q] = b[q][p] = 0;
        b[r][p] = b[p][r] = c * rp - sine * rq, b[r][q] = b[q][r] = sine * rp + c * rq;
        AXIS(k) {
            float kp = u[k][p], kq = u[k][q];
            u[k][p] = c * kp - sine * kq, u[k][q] = sine * kp + c * kq;
        }
    }
    AXIS(a) s[a] = sqrtf(b[a][a]);
}

KERNEL scatter(int count, int cells, float dt, float* __restrict__ state, float* __restrict__ grid) {
    const float mu = 1.4e5f / 2.4f, lambda = 1.4e5f * 0.2f / (1.2f * 0.6f);
    EACH(p, count) {
        float x[3], f[3][3], u[3][3], s[3], change[3], w[3][3], t[3], own[3], affine[3][3];
        float compaction = AT(COMPACTION), mass = AT(MASS), j = 1;
        AXIS(a) AXIS(b) f[a][b] = AT(F + 3 * a + b);
        decompose(f, u, s);
        AXIS(a) {
            float clamped = fminf(fmaxf(s[a], 1 - 2.5e-2f), 1 + 7.5e-3f);
            change[a] = clamped / s[a] - 1, compaction *= s[a] / clamped, s[a] = clamped, j *= clamped;
            x[a] = AT(X + a), own[a] = mass * AT(V + a);
        }
        AT(COMPACTION) = compaction;
        float scale = -4 * dt * cells * AT(VOLUME) * expf(fminf(10 * (1 - compaction), 6.0f));
        AXIS(a) AXIS(b) {
            float stress = 0, flowed = f[a][b];
            AXIS(k) {
                stress += u[a][k] * u[b][k] * (2 * mu * (s[k] - 1) * s[k] + lambda * (j - 1) * j);
                flowed += u[a][k] * change[k] * (u[0][k] * f[0][b] + u[1][k] * f[1][b] + u[2][k] * f[2][b]);
            }
            affine[a][b] = scale * stress + mass / cells * AT(C + 3 * a + b);
            AT(F + 3 * a + b) = flowed;
        }
        int first = weigh(x, cells, w, t);
        AXIS(k) AXIS(m) AXIS(i) {
            float weight = w[0][i] * w[1][m] * w[2][k];
            float* node = grid + 4 * (first + (k * (cells + 3) + m) * (cells + 3) + i);
            AXIS(a) {
                float spread = affine[a][0] * (i - t[0]) + affine[a][1] * (m - t[1]) + affine[a][2] * (k - t[2]);
                atomicAdd(node + a, weight * (own[a] + spread));
            }
            atomicAdd(node + 3, weight * mass);
        }
    }
}

KERNEL update(int cells, float dt, float4* __restrict__ grid) {
    const int side = cells + 3;
    EACH(n, side * side * side) {
        float4 node = grid[n];
        if (node.w <= 1e-37f) continue;
        float v[3] = {node.x / node.w, node.y / node.w - 9.81f * dt, node.z / node.w};
        const int index[3] = {n % side - 1, n / side % side - 1, n / (side * side) - 1};
        AXIS(a) if (v[a] < 0 ? index[a] <= 0 : index[a] >= cells) v[a] = 0;
        grid[n] = {v[0], v[1], v[2], node.w};
    }
}

KERNEL gather(int count, int cells, float dt, float* __restrict__ state, const float4* __restrict__ grid) {
    EACH(p, count) {
        float x[3], w[3][3], t[3], v[3] = {}, c[3][3] = {}, f[3][3];
        AXIS(a) x[a] = AT(X + a);
        int first = weigh(x, cells, w, t);
        AXIS(k) AXIS(m) AXIS(i) {
            float4 node = grid[first + (k * (cells + 3) + m) * (cells + 3) + i];
            const float weight = w[0][i] * w[1][m] * w[2][k], found[3] = {node.x, node.y, node.z};
            const float arm[3] = {i - t[0], m - t[1], k - t[2]};
            AXIS(a) {
                v[a] += weight * found[a];
                AXIS(b) c[a][b] += 4 * cells * weight * found[a] * arm[b];
            }
        }
        AXIS(a) AXIS(b) f[a][b] = AT(F + 3 * a + b);
        AXIS(a) {
            AT(V + a) = v[a], AT(X + a) = fminf(fmaxf(x[a] + dt * v[a], 0.0f), 1.0f);
            AXIS(b) {
                AT(C + 3 * a + b) = c[a][b];
                AT(F + 3 * a + b) = f[a][b] + dt * (c[a][0] * f[0][b] + c[a][1] * f[1][b] + c[a][2] * f[2][b]);
            }
        }
    }
}
