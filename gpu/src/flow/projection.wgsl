// The walls, the divergence before a pressure solve, and the gradient after it.

struct Params {
    factor: f32,
    // The wall faces, or for the divergence 1 if the gas expands.
    count: i32,
}

struct Wall {
    face: i32,
    speed: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> velocity: array<Stored>;
@group(0) @binding(11) var<storage, read> walls: array<Wall>;
@group(0) @binding(12) var<storage, read> expansion: array<f32>;
@group(0) @binding(13) var<storage, read_write> b: array<Stored>;
@group(0) @binding(14) var<storage, read> x: array<Stored>;
@group(0) @binding(15) var<storage, read_write> kicked: array<Stored>;

@compute @workgroup_size(LANES)
fn impose_walls(thread: Thread) {
    for (var n = first(thread); n < params.count; n += stride(thread)) {
        velocity[walls[n].face] = stored(walls[n].speed);
    }
}

fn outflow(axis: i32, at: vec3i) -> f32 {
    return f32(velocity[face(axis, at + unit(axis))]) - f32(velocity[face(axis, at)]);
}

@compute @workgroup_size(LANES)
fn write_divergence(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let at = position_in(grid.size, n);
        var sum = outflow(0, at) + outflow(1, at);
        if DIMENSIONS == 3 {
            sum += outflow(2, at);
        }
        if params.count != 0 {
            sum -= expansion[n];
        }
        b[slot(at)] = stored(select(0.0, params.factor * sum, is_fluid(slot(at))));
    }
}

// Beyond an open side it is zero.
fn pressure(at: vec3i) -> f32 {
    if !is_inside(wrapped(at)) {
        return 0.0;
    }
    return f32(x[slot(wrapped(at))]);
}

fn with_gradient(n: i32) -> Stored {
    let own = face_at(n);
    let slope = select(pressure(own.at) - pressure(own.at - unit(own.axis)), 0.0, is_wall(own));
    return stored(f32(velocity[n]) + params.factor * slope);
}

@compute @workgroup_size(LANES)
fn add_gradient(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        velocity[n] = with_gradient(n);
    }
}

@compute @workgroup_size(LANES)
fn write_kicked(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        kicked[n] = with_gradient(n);
    }
}
