// The coarse levels of multigrid as sparse rows, and the transfers between them and the grid. The
// host's `SparseCycle` describes the arrays.

struct CoarseRow {
    first_link: i32,
    first_child: i32,
    chain: i32,
    air_conductance: f32,
}

struct Link {
    row: i32,
    weight: f32,
}

// Some work on a range of rows. For a transfer, they are those of the coarser level.
struct Step {
    kind: u32,
    first: i32,
    end: i32,
    // A restriction also relaxes the rows before this one, from zero.
    relaxed: i32,
}

const RELAX_DOWN = 0u;
const RELAX_UP = 1u;
const RESTRICT = 2u;
const PROLONG = 3u;

// A range of steps, or for a transfer to or from the grid, of rows.
struct Params {
    first: i32,
    end: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> rows: array<CoarseRow>;
@group(0) @binding(11) var<storage, read> links: array<Link>;
@group(0) @binding(12) var<storage, read> children: array<i32>;
@group(0) @binding(13) var<storage, read> inverse: array<f32>;
@group(0) @binding(14) var<storage, read> steps: array<Step>;
@group(0) @binding(15) var<storage, read_write> coarse_x: array<f32>;
@group(0) @binding(16) var<storage, read_write> coarse_b: array<f32>;

fn corner_offset(corner: u32) -> vec3i {
    return vec3i((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
}

@compute @workgroup_size(LANES)
fn restrict_grid(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    for (var n = first(thread); n < params.end; n += stride(thread)) {
        let block = position_in(grid.size, children[2 * n]);
        var sum = 0.0;
        for (var mask = u32(children[2 * n + 1]); mask != 0u; mask &= mask - 1u) {
            let at = block + corner_offset(firstTrailingBit(mask));
            sum += f32(b[slot(at)]) - row(at).product;
        }
        coarse_b[n] = sum;
        coarse_x[n] = 0.0;
    }
}

@compute @workgroup_size(LANES)
fn prolong_grid(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    for (var n = first(thread); n < params.end; n += stride(thread)) {
        let block = position_in(grid.size, children[2 * n]);
        for (var mask = u32(children[2 * n + 1]); mask != 0u; mask &= mask - 1u) {
            x[slot(block + corner_offset(firstTrailingBit(mask)))] += Stored(coarse_x[n]);
        }
    }
}

// The residual of a row, and its diagonal.
fn coarse_residual(n: i32) -> vec2f {
    let own = coarse_x[n];
    var sum = rows[n].air_conductance * vec2f(own, 1.0);
    for (var k = rows[n].first_link; k < rows[n + 1].first_link; k++) {
        sum += links[k].weight * vec2f(own - coarse_x[links[k].row], 1.0);
    }
    return vec2f(coarse_b[n] - sum.x, sum.y);
}

fn coarse_diagonal(n: i32) -> f32 {
    var sum = rows[n].air_conductance;
    for (var k = rows[n].first_link; k < rows[n + 1].first_link; k++) {
        sum += links[k].weight;
    }
    return sum;
}

fn take_step(own: Step, n: i32) {
    switch own.kind {
        case RELAX_DOWN, RELAX_UP: {
            let chain = rows[n].chain;
            for (var k = 0; k < chain; k++) {
                let member = n + select(k, chain - 1 - k, own.kind == RELAX_UP);
                let found = coarse_residual(member);
                coarse_x[member] += quotient(found.x, found.y);
            }
        }
        case RESTRICT: {
            var sum = 0.0;
            for (var k = rows[n].first_child; k < rows[n + 1].first_child; k++) {
                sum += coarse_residual(children[k]).x;
            }
            coarse_b[n] = sum;
            coarse_x[n] = 0.0;
            if n < own.relaxed {
                coarse_x[n] = quotient(sum, coarse_diagonal(n));
            }
        }
        case PROLONG: {
            for (var k = rows[n].first_child; k < rows[n + 1].first_child; k++) {
                coarse_x[children[k]] += coarse_x[n];
            }
        }
        default: {
            let count = own.end - own.first;
            var sum = 0.0;
            for (var k = 0; k < count; k++) {
                sum += inverse[k * count + n - own.first] * coarse_b[own.first + k];
            }
            coarse_x[n] = sum;
        }
    }
}

// One step on many workgroups, or many steps on one: no barrier orders memory between workgroups.
@compute @workgroup_size(LANES)
fn coarse_steps(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    for (var number = params.first; number < params.end; number++) {
        let own = steps[number];
        for (var n = own.first + first(thread); n < own.end; n += stride(thread)) {
            take_step(own, n);
        }
        storageBarrier();
    }
}
