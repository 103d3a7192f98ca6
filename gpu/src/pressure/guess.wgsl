// Initial guesses, from a ring of earlier pressures in f32.

struct Params {
    // The host's `Combination`.
    combination: array<vec4f, 2>,
    // The place in the ring of the newest pressure, the ring's length, and how much of it is filled.
    newest: i32,
    depth: i32,
    count: i32,
    // The basis vector to write, or the number of them.
    basis: i32,
    // From a pressure to its stored value.
    scale: f32,
    time_step: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> history: array<f32>;
@group(0) @binding(11) var<storage, read_write> basis: array<f32>;
@group(0) @binding(12) var<storage, read_write> factors: array<f32, DEEPEST>;

const DEEPEST = 8;
// Sums 2 i and 2 i + 1 are row i of the Gram matrix. The products with b follow.
const FIRST_PRODUCT = 2 * DEEPEST;

// A solid cell gets the mean of its fluid neighbours, as its zero says nothing about the pressure.
@compute @workgroup_size(LANES)
fn remember(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let bits = flags_of(n);
        var value = f32(x[n]);
        if (bits & FLUID) == 0u && bits != 0u {
            value = 0.0;
            for (var side = 0; side < 2 * DIMENSIONS; side++) {
                if has_face(bits, side >> 1u, side & 1) {
                    value += f32(x[slot(wrapped(slot_position(n) + (2 * (side & 1) - 1) * unit(side >> 1u)))]);
                }
            }
            value /= f32(countOneBits(bits));
        }
        history[params.newest * grid.cells + n] = value / params.scale;
    }
}

fn earlier(age: i32, n: i32) -> f32 {
    return history[(params.newest + params.depth - age) % params.depth * grid.cells + n];
}

fn combined(n: i32) -> f32 {
    let last = earlier(0, n);
    var change = 0.0;
    for (var age = 1; age < params.count; age++) {
        change += params.combination[age >> 2u][age & 3] * (earlier(age, n) - last);
    }
    return select(0.0, params.scale * (params.combination[0].x * last + change), is_fluid(n));
}

@compute @workgroup_size(LANES)
fn predict_fixed(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        x[n] = stored(combined(n));
    }
}

fn last_in_plane(origin: Origin, z: i32) -> f32 {
    let start = params.newest * grid.cells;
    let values = vec4f(
        history[start + slot(vec3i(origin.below.xy, z))],
        history[start + slot(vec3i(origin.above.x, origin.below.y, z))],
        history[start + slot(vec3i(origin.below.x, origin.above.y, z))],
        history[start + slot(vec3i(origin.above.xy, z))],
    );
    return bilinear(values, origin.shares.xy);
}

@compute @workgroup_size(LANES)
fn predict_advected(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let at = slot_position(n);
        let origin = locate(CELLS, at, -params.time_step * velocity_of_point(CELLS, at));
        var value = last_in_plane(origin, origin.below.z);
        if DIMENSIONS == 3 {
            value = between(value, last_in_plane(origin, origin.above.z), origin.shares.z);
        }
        x[n] = stored(select(0.0, params.scale * value, is_fluid(n)));
    }
}

@compute @workgroup_size(LANES)
fn write_basis(thread: Thread) {
    var sum = 0.0;
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let value = combined(n);
        basis[params.basis * grid.cells + n] = value;
        sum += (status.gain * value) * (status.gain * f32(b[n]));
    }
    add_up(thread, FIRST_PRODUCT + params.basis, vec4f(sum));
}

// Here x is the basis.
@compute @workgroup_size(LANES)
fn sum_gram(thread: Thread) {
    for (var i = 0; i < params.basis; i++) {
        var sums = array<vec4f, 2>();
        for (var n = first(thread); n < grid.cells; n += stride(thread)) {
            let product = status.gain * row_from(slot_position(n), i * grid.cells).product;
            for (var j = i; j < params.basis; j++) {
                sums[j >> 2u][j & 3] += product * (status.gain * f32(x[j * grid.cells + n]));
            }
        }
        add_up(thread, 2 * i, sums[0]);
        add_up(thread, 2 * i + 1, sums[1]);
    }
}

@compute @workgroup_size(LANES)
fn solve_gram(thread: Thread) {
    var gram: array<array<f32, DEEPEST>, DEEPEST>;
    var rhs: array<f32, DEEPEST>;
    var least: array<f32, DEEPEST>;
    for (var i = 0; i < params.basis; i++) {
        let low = total(thread, 2 * i);
        let high = total(thread, 2 * i + 1);
        gram[i] = array(low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w);
        rhs[i] = total(thread, FIRST_PRODUCT + i).x;
        // A smaller pivot is the rounding of these sums, or of the pressures themselves.
        least[i] = max(1e-5 * gram[i][i], 1.4e-8 * gram[0][0]);
    }
    if lane(thread) != 0 {
        return;
    }
    for (var k = 0; k < params.basis; k++) {
        gram[k][k] = select(0.0, gram[k][k], gram[k][k] > least[k]);
        for (var i = k + 1; i < params.basis; i++) {
            let factor = quotient(gram[k][i], gram[k][k]);
            for (var j = i; j < params.basis; j++) {
                gram[i][j] -= factor * gram[k][j];
            }
            rhs[i] -= factor * rhs[k];
        }
    }
    for (var k = params.basis - 1; k >= 0; k--) {
        for (var j = k + 1; j < params.basis; j++) {
            rhs[k] -= gram[k][j] * rhs[j];
        }
        rhs[k] = quotient(rhs[k], gram[k][k]);
        factors[k] = rhs[k];
    }
}

@compute @workgroup_size(LANES)
fn predict_projected(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        var value = 0.0;
        for (var j = 0; j < params.basis; j++) {
            value += factors[j] * basis[j * grid.cells + n];
        }
        x[n] = stored(value);
    }
}
