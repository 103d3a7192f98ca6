// Conjugate gradients. The scalars and the decision to stop stay here, and every kernel returns at
// once after that decision.

struct Params {
    // The square of the relative residual at which to stop.
    goal: f32,
    is_conjugate: u32,
    has_line_search: u32,
    is_preconditioned: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> iterate: array<f32>;
@group(0) @binding(11) var<storage, read_write> residual: array<f32>;
@group(0) @binding(12) var<storage, read_write> direction: array<f32>;
// M⁻¹ r, which is r itself without a preconditioner.
@group(0) @binding(13) var<storage, read> z: array<f32>;

// The sums of an iteration. A kernel that needs one adds its parts up itself, in every workgroup,
// which saves a dispatch.
const NORMS = 0;
const RHO = 1;
const CURVATURE = 2;

// The square of half of f32's epsilon.
const ROUNDING = 3.55e-15;

@compute @workgroup_size(LANES)
fn first_residual(thread: Thread) {
    var sum = vec2f(0.0);
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let r = f32(b[n]) - row(slot_position(n)).product;
        residual[n] = r;
        let pair = status.gain * vec2f(r, f32(b[n]));
        sum += pair * pair;
    }
    add_up(thread, NORMS, vec4f(sum, 0.0, 0.0));
}

@compute @workgroup_size(LANES)
fn begin_iterating(thread: Thread) {
    let sum = total(thread, NORMS);
    if lane(thread) == 0 {
        new_status.residual = sum.x;
        new_status.rhs = sum.y;
        new_status.rho = 0.0;
        new_status.floor = 0.0;
        new_status.is_done = u32(sum.x <= params.goal * sum.y);
    }
}

@compute @workgroup_size(LANES)
fn sum_rho(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    var sum = 0.0;
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        sum += (status.gain * residual[n]) * (status.gain * z[n]);
    }
    add_up(thread, RHO, vec4f(sum));
}

// r · z, given ‖r‖².
fn rho(thread: Thread, squares: f32) -> f32 {
    if params.is_preconditioned == 0u {
        return squares;
    }
    return total(thread, RHO).x;
}

@compute @workgroup_size(LANES)
fn update_direction(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    let beta = f32(params.is_conjugate) * quotient(rho(thread, status.residual), status.rho);
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        var value = z[n];
        if beta != 0.0 {
            value += beta * direction[n];
        }
        direction[n] = value;
    }
}

// Here and in `advance`, x is the direction.
@compute @workgroup_size(LANES)
fn sum_curvature(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    var sum = 0.0;
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        sum += (status.gain * f32(x[n])) * (status.gain * row(slot_position(n)).product);
    }
    add_up(thread, CURVATURE, vec4f(sum));
}

// The operator is positive semi-definite, so any other sign is rounding, and the step is then 0.
fn step_length(thread: Thread, rho: f32) -> f32 {
    let curvature = total(thread, CURVATURE).x;
    let alpha = select(1.0, quotient(rho, curvature), params.has_line_search != 0u);
    return select(0.0, alpha, curvature > 0.0 && rho > 0.0);
}

@compute @workgroup_size(LANES)
fn advance(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    let alpha = step_length(thread, rho(thread, status.residual));
    var sum = vec2f(0.0);
    for (var n = first(thread); n < grid.cells && alpha != 0.0; n += stride(thread)) {
        let own = row(slot_position(n));
        let value = iterate[n] + alpha * f32(x[n]);
        let r = residual[n] - alpha * own.product;
        iterate[n] = value;
        residual[n] = r;
        let pair = status.gain * vec2f(r, own.diagonal * value);
        sum += pair * pair;
    }
    add_up(thread, NORMS, vec4f(sum, 0.0, 0.0));
}

@compute @workgroup_size(LANES)
fn end_iteration(thread: Thread) {
    let before = new_status.residual;
    let used = rho(thread, before);
    let alpha = step_length(thread, used);
    let sum = total(thread, NORMS);
    if lane(thread) != 0 || new_status.is_done != 0u {
        return;
    } else if alpha == 0.0 {
        new_status.is_done = 1u;
        return;
    }
    // A rise this close to the floor is the null space growing, which only a restart removes.
    let is_growing = params.is_preconditioned != 0u && sum.x > before && before < 1e4 * new_status.floor;
    // Below this floor, r no longer tracks b − A x.
    new_status.floor = ROUNDING * (sum.y + new_status.rhs);
    new_status.residual = sum.x;
    new_status.rho = used;
    new_status.iterations += 1u;
    new_status.is_done = u32(is_growing || sum.x <= max(new_status.floor, params.goal * new_status.rhs));
}
