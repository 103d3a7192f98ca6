// Vorticity confinement: f = ε h N × ω (Fedkiw, Stam and Jensen 2001).

struct Params {
    // ε Δt.
    gain: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> velocity: array<Stored>;
// ω and its length.
@group(0) @binding(11) var<storage, read_write> curls: array<vec4f>;

fn centred(axis: i32, at: vec3i) -> f32 {
    return 0.5 * (f32(velocity[face(axis, at)]) + f32(velocity[face(axis, at + unit(axis))]));
}

// The central difference of one component along another axis.
fn slope(component: i32, axis: i32, at: vec3i) -> f32 {
    return 0.5 * (centred(component, nearest_cell(at + unit(axis))) - centred(component, nearest_cell(at - unit(axis))));
}

@compute @workgroup_size(LANES)
fn write_curls(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let at = position_in(grid.size, n);
        var curl = vec3f(0.0, 0.0, slope(1, 0, at) - slope(0, 1, at));
        if DIMENSIONS == 3 {
            curl.x = slope(2, 1, at) - slope(1, 2, at);
            curl.y = slope(0, 2, at) - slope(2, 0, at);
        }
        curls[n] = vec4f(curl, length(curl));
    }
}

fn growth(axis: i32, at: vec3i) -> f32 {
    return 0.5 * (curls[cell(nearest_cell(at + unit(axis)))].w - curls[cell(nearest_cell(at - unit(axis)))].w);
}

fn confining_force(at: vec3i) -> vec3f {
    let towards = vec3f(growth(0, at), growth(1, at), growth(2, at));
    return cross(towards / (length(towards) + 1e-10), curls[cell(at)].xyz);
}

@compute @workgroup_size(LANES)
fn add_confinement(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        let own = face_at(n);
        let both = confining_force(nearest_cell(own.at - unit(own.axis))) + confining_force(nearest_cell(own.at));
        velocity[n] = stored(f32(velocity[n]) + 0.5 * params.gain * both[own.axis]);
    }
}
