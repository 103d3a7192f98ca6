// Where a position lies among the points of a field. `across` is the axis of a field on faces, or
// CELLS. Positions are a point and an offset from it, which keeps their digits on a large grid.

const CELLS = -1;

@group(0) @binding(4) var<storage, read> velocity: array<Stored>;

struct Origin {
    below: vec3i,
    above: vec3i,
    shares: vec3f,
}

// The last point along each axis, not counting a periodic copy of the first.
fn last_point(across: i32) -> vec3i {
    return grid.size + unit(across) * (1 - grid.periodic) - 1;
}

fn next_point(across: i32, at: vec3i) -> vec3i {
    return select(at + 1, at * (1 - grid.periodic), at == last_point(across));
}

// No displacement is longer than this, which also bounds the loops along a path.
fn limited(offset: vec3f) -> vec3f {
    return clamp(offset, vec3f(-32.0 * f32(grid.longest)), vec3f(32.0 * f32(grid.longest)));
}

fn locate(across: i32, at: vec3i, offset: vec3f) -> Origin {
    let whole = floor(limited(offset));
    let last = last_point(across);
    var below = at + vec3i(whole);
    if any(grid.periodic != vec3i(0)) {
        below = select(below, modulo(below, last + 1), grid.periodic != vec3i(0));
    }
    let inside = clamp(below, vec3i(0), last);
    let shares = select(vec3f(0.0), limited(offset) - whole, inside == below);
    return Origin(inside, next_point(across, inside), shares);
}

// Unlike `mix`, this is exact between equal values.
fn between(a: f32, b: f32, share: f32) -> f32 {
    return a + share * (b - a);
}

// The values are at (below, below), (above, below), (below, above) and (above, above).
fn bilinear(values: vec4f, shares: vec2f) -> f32 {
    return between(between(values.x, values.y, shares.x), between(values.z, values.w, shares.x), shares.y);
}

fn both_faces(axis: i32, at: vec3i) -> f32 {
    return f32(velocity[face(axis, at)]) + f32(velocity[face(axis, at + unit(axis))]);
}

fn speed_of_point(across: i32, at: vec3i, axis: i32) -> f32 {
    if across == axis {
        return f32(velocity[face(axis, at)]);
    } else if across == CELLS {
        return 0.5 * both_faces(axis, at);
    }
    return 0.25 * (both_faces(axis, nearest_cell(at - unit(across))) + both_faces(axis, nearest_cell(at)));
}

fn velocity_of_point(across: i32, at: vec3i) -> vec3f {
    var speeds = vec3f(speed_of_point(across, at, 0), speed_of_point(across, at, 1), 0.0);
    if DIMENSIONS == 3 {
        speeds.z = speed_of_point(across, at, 2);
    }
    return speeds;
}
