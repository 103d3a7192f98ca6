// The Poisson operator, applied to whichever vector is bound as x. That is zero outside the fluid.

override IS_WEIGHTED = false;

// The scalars of a solve. The sums are of values multiplied by `gain`, so that f32 can square them.
struct Status {
    is_done: u32,
    iterations: u32,
    gain: f32,
    // ‖b‖², and ‖b − A x‖² at the last check.
    rhs: f32,
    checked: f32,
    // The rest are those of conjugate gradients.
    residual: f32,
    floor: f32,
    // r · z of the last step, or 0 before the first.
    rho: f32,
}

@group(0) @binding(5) var<storage, read_write> x: array<Stored>;
@group(0) @binding(6) var<storage, read> b: array<Stored>;
// w / h² on each face.
@group(0) @binding(7) var<storage, read> weights: array<f32>;
@group(0) @binding(8) var<storage, read> status: Status;
// The same buffer, for the kernels of one workgroup that update it.
@group(0) @binding(9) var<storage, read_write> new_status: Status;

// One row of A x.
struct Row {
    product: f32,
    diagonal: f32,
    // The diagonal if every weight were 1.
    unweighted: f32,
}

// Summing differences, and not the diagonal less the neighbours, keeps weak links and a large
// constant in x from costing digits.
fn flux(at: vec3i, start: i32, own: f32, bits: u32, axis: i32, upper: i32) -> vec3f {
    if !has_face(bits, axis, upper) {
        return vec3f(0.0);
    }
    let coupling = grid.couplings[axis];
    var weight = coupling;
    if IS_WEIGHTED {
        weight = weights[face(axis, at + upper * unit(axis))];
    }
    let other = wrapped(at + (2 * upper - 1) * unit(axis));
    var beyond = 0.0;
    if is_inside(other) {
        beyond = f32(x[start + slot(other)]);
    }
    return vec3f(weight * (own - beyond), weight, coupling);
}

// For the vector that begins at `start` in x. The row of a cell that is not fluid is zero.
fn row_from(at: vec3i, start: i32) -> Row {
    let bits = select(0u, flags_of(slot(at)), is_fluid(slot(at)));
    let own = f32(x[start + slot(at)]);
    var sum = flux(at, start, own, bits, 0, 0) + flux(at, start, own, bits, 0, 1);
    sum += flux(at, start, own, bits, 1, 0) + flux(at, start, own, bits, 1, 1);
    if DIMENSIONS == 3 {
        sum += flux(at, start, own, bits, 2, 0) + flux(at, start, own, bits, 2, 1);
    }
    return Row(sum.x, sum.y, sum.z);
}

fn row(at: vec3i) -> Row {
    return row_from(at, 0);
}

// factor / divisor, or 0 where there is no unknown.
fn quotient(factor: f32, divisor: f32) -> f32 {
    return select(0.0, factor / select(1.0, divisor, divisor > 0.0), divisor > 0.0);
}
