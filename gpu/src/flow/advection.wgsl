// Semi-Lagrangian advection (Stam 1999), and MacCormack's correction of it (Selle et al. 2008).

override IS_CUBIC = false;
override IS_MIDPOINT = false;

struct Params {
    stages: Stages,
    time_step: f32,
    fields: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> source: array<Stored>;
// The result of the first pass, when this one corrects it.
@group(0) @binding(11) var<storage, read> forward: array<Stored>;
@group(0) @binding(12) var<storage, read_write> result: array<Stored>;

const VELOCITY = 0;
const SOURCE = 1;
const FORWARD = 2;

// One field within one of those three arrays.
struct Field {
    which: i32,
    start: i32,
    across: i32,
}

fn value_at(field: Field, at: vec3i) -> f32 {
    let index = field.start + index_in(grid.size + unit(field.across), at);
    if field.which == VELOCITY {
        return f32(velocity[index]);
    } else if field.which == SOURCE {
        return f32(source[index]);
    }
    return f32(forward[index]);
}

fn corners(field: Field, origin: Origin, z: i32) -> vec4f {
    return vec4f(
        value_at(field, vec3i(origin.below.xy, z)),
        value_at(field, vec3i(origin.above.x, origin.below.y, z)),
        value_at(field, vec3i(origin.below.x, origin.above.y, z)),
        value_at(field, vec3i(origin.above.xy, z)),
    );
}

fn sample_linear(field: Field, origin: Origin) -> f32 {
    let front = bilinear(corners(field, origin, origin.below.z), origin.shares.xy);
    if DIMENSIONS == 2 {
        return front;
    }
    return between(front, bilinear(corners(field, origin, origin.above.z), origin.shares.xy), origin.shares.z);
}

// The Hermite cubic between the middle two values, with slopes limited so that it never overshoots
// (Fritsch and Carlson 1980).
fn monotone_cubic(values: vec4f, t: f32) -> f32 {
    let rise = values.z - values.y;
    let slopes = clamp(0.5 * (values.zw - values.xy), vec2f(min(3.0 * rise, 0.0)), vec2f(max(3.0 * rise, 0.0)));
    let cubic = (slopes.x + slopes.y) - (rise + rise);
    return values.y + t * (slopes.x + t * ((rise - slopes.x - cubic) + t * cubic));
}

fn sample_cubic(field: Field, origin: Origin) -> f32 {
    let before = select(origin.below - 1, grid.periodic * last_point(field.across), origin.below == vec3i(0));
    let after = next_point(field.across, origin.above);
    let ys = vec4i(before.y, origin.below.y, origin.above.y, after.y);
    let zs = vec4i(before.z, origin.below.z, origin.above.z, after.z);
    var planes = vec4f(0.0);
    for (var k = 0; k < select(1, 4, DIMENSIONS == 3); k++) {
        var rows = vec4f(0.0);
        for (var j = 0; j < 4; j++) {
            let values = vec4f(
                value_at(field, vec3i(before.x, ys[j], zs[k])),
                value_at(field, vec3i(origin.below.x, ys[j], zs[k])),
                value_at(field, vec3i(origin.above.x, ys[j], zs[k])),
                value_at(field, vec3i(after.x, ys[j], zs[k])),
            );
            rows[j] = monotone_cubic(values, origin.shares.x);
        }
        planes[k] = monotone_cubic(rows, origin.shares.y);
    }
    return select(planes.x, monotone_cubic(planes, origin.shares.z), DIMENSIONS == 3);
}

fn interpolate(field: Field, origin: Origin) -> f32 {
    if IS_CUBIC {
        return sample_cubic(field, origin);
    }
    return sample_linear(field, origin);
}

// From the grid's corner to the first point of a field.
fn inset(across: i32) -> vec3f {
    return 0.5 * vec3f(1 - unit(across));
}

// From a point to where the fluid there was `time` ago.
fn backtrace(across: i32, at: vec3i, time: f32) -> vec3f {
    var speeds = velocity_of_point(across, at);
    if IS_MIDPOINT {
        let middle = inset(across) - 0.5 * time * speeds;
        for (var axis = 0; axis < DIMENSIONS; axis++) {
            let component = Field(VELOCITY, dot(grid.face_starts, unit(axis)), axis);
            speeds[axis] = sample_linear(component, locate(axis, at, middle - inset(axis)));
        }
    }
    return limited(-time * speeds);
}

fn is_within(room: f32, offset: vec3f) -> bool {
    return all(abs(offset) < vec3f(room));
}

fn advected(start: i32, across: i32, at: vec3i, behind: Origin, ahead: Origin, is_correcting: bool) -> f32 {
    let own = Field(SOURCE, start, across);
    if !is_correcting {
        return interpolate(own, behind);
    }
    let first_pass = Field(FORWARD, start, across);
    let error = 0.5 * (interpolate(first_pass, ahead) - value_at(own, at));
    let front = corners(own, behind, behind.below.z);
    var back = front;
    if DIMENSIONS == 3 {
        back = corners(own, behind, behind.above.z);
    }
    let low = min(front, back);
    let high = max(front, back);
    let least = min(min(low.x, low.y), min(low.z, low.w));
    return clamp(value_at(first_pass, at) - error, least, max(max(high.x, high.y), max(high.z, high.w)));
}

// The stencil at the end of a face's backtrace, which stops at walls.
fn face_origin(own: Face, offset: vec3f) -> Origin {
    if HAS_WALLS {
        let below = nearest_cell(own.at - unit(own.axis));
        let above = nearest_cell(own.at);
        let stage = before_moving(params.stages);
        let is_clear = is_within(min(clearance(below), clearance(above)) - 0.5, offset);
        if !is_clear && !is_solid_at_first(params.stages, below) && !is_solid(stage, above) {
            var place = Place(above, select(inset(own.axis), vec3f(1.0), (own.at > above) & vec3(all(below == above))));
            slide(stage, &place, offset);
            return locate(own.axis, place.at, place.within - inset(own.axis));
        }
    }
    return locate(own.axis, own.at, offset);
}

fn advect_face(n: i32, is_correcting: bool) {
    let own = face_at(n);
    let closed = grid.closed_below * vec3i(own.at == vec3i(0)) + grid.closed_above * vec3i(own.at == grid.size);
    if dot(closed, unit(own.axis)) != 0 {
        result[n] = source[n];
        return;
    }
    let behind = face_origin(own, backtrace(own.axis, own.at, params.time_step));
    var ahead = behind;
    if is_correcting {
        ahead = face_origin(own, backtrace(own.axis, own.at, -params.time_step));
    }
    let start = dot(grid.face_starts, unit(own.axis));
    result[n] = stored(advected(start, own.axis, own.at, behind, ahead, is_correcting));
}

// Interpolates linearly, among the cells that can be reached from the end of the backtrace.
fn advect_near_walls(n: i32, at: vec3i, offset: vec3f) {
    var end = Place(at, vec3f(0.5));
    var sums = vec4f(0.0);
    if trace_back(params.stages, &end, offset) {
        let shares = abs(end.within - 0.5);
        let towards = select(vec3i(-1), vec3i(1), end.within > vec3f(0.5));
        let own = fields_at(cell(end.at));
        // Bit a of a corner's number says that it is the neighbour along axis a.
        var reached = 1u;
        var total = (1.0 - shares.x) * (1.0 - shares.y) * (1.0 - shares.z);
        for (var corner = 1u; corner < 1u << u32(DIMENSIONS); corner++) {
            let is_beyond = (vec3u(corner) & vec3u(1u, 2u, 4u)) != vec3u(0u);
            let nearer = (vec3u(reached) >> (vec3u(corner) & ~vec3u(1u, 2u, 4u))) & vec3u(1u);
            let other = wrapped(end.at + towards * vec3i(is_beyond));
            if any(is_beyond & (nearer == vec3u(1u))) && is_inside(other) && !is_solid_at_first(params.stages, other) {
                let factors = select(1.0 - shares, shares, is_beyond);
                let weight = factors.x * factors.y * factors.z;
                reached |= 1u << corner;
                total += weight;
                sums += weight * (fields_at(cell(other)) - own);
            }
        }
        sums = own + sums / total;
    }
    for (var field = 0; field < params.fields; field++) {
        result[field * grid.cells + n] = stored(sums[field]);
    }
}

// A gas has three fields or four.
fn fields_at(n: i32) -> vec4f {
    let indices = vec4i(0, 1, 2, params.fields - 1) * grid.cells + n;
    return vec4f(f32(source[indices.x]), f32(source[indices.y]), f32(source[indices.z]), f32(source[indices.w]));
}

fn advect_cell(n: i32, is_correcting: bool) {
    let at = position_in(grid.size, n);
    let behind = backtrace(CELLS, at, params.time_step);
    var ahead = behind;
    if is_correcting {
        ahead = backtrace(CELLS, at, -params.time_step);
    }
    if HAS_WALLS && !is_within(clearance(at) - select(1.0, 2.0, IS_CUBIC), max(abs(behind), abs(ahead))) {
        if !is_correcting {
            advect_near_walls(n, at, behind);
            return;
        }
        // MacCormack's error estimate has no meaning through a wall, so keep the first pass.
        for (var field = 0; field < params.fields; field++) {
            result[field * grid.cells + n] = forward[field * grid.cells + n];
        }
        return;
    }
    let origin = locate(CELLS, at, behind);
    let destination = locate(CELLS, at, ahead);
    for (var field = 0; field < params.fields; field++) {
        let start = field * grid.cells;
        result[start + n] = stored(advected(start, CELLS, at, origin, destination, is_correcting));
    }
}

@compute @workgroup_size(LANES)
fn advect_faces(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        advect_face(n, false);
    }
}

@compute @workgroup_size(LANES)
fn advect_cells(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        advect_cell(n, false);
    }
}

@compute @workgroup_size(LANES)
fn correct_faces(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        advect_face(n, true);
    }
}

@compute @workgroup_size(LANES)
fn correct_cells(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        advect_cell(n, true);
    }
}
