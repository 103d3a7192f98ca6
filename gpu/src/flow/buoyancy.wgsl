struct Params {
    // What a unit of density, and of temperature, in a cell adds to each of its faces.
    by_density: vec3f,
    is_fire: i32,
    by_temperature: vec3f,
    // The field of the temperature, or −1.
    temperature: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> fields: array<Stored>;
@group(0) @binding(11) var<storage, read_write> velocity: array<Stored>;
@group(0) @binding(12) var<storage, read_write> mean_excess: f32;

// The soot, or the sum of red, green and blue.
fn density(n: i32) -> f32 {
    let third = f32(fields[2 * grid.cells + n]);
    if params.is_fire != 0 {
        return third;
    }
    return f32(fields[n]) + f32(fields[grid.cells + n]) + third;
}

// Differences make the mean of a uniform density exact, so that nothing moves.
fn excess(at: vec3i) -> f32 {
    let own = density(cell(at));
    let reference = density(grid.first_fluid);
    return select(own - reference, 0.0, own == reference);
}

@compute @workgroup_size(LANES)
fn sum_density(thread: Thread) {
    var sum = 0.0;
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let at = position_in(grid.size, n);
        sum += select(0.0, excess(at), is_fluid(slot(at)));
    }
    add_up(thread, 0, vec4f(sum));
}

@compute @workgroup_size(LANES)
fn set_mean_density(thread: Thread) {
    let sum = total(thread, 0).x;
    if lane(thread) == 0 {
        mean_excess = sum / max(grid.fluid_cells, 1.0);
    }
}

@compute @workgroup_size(LANES)
fn add_buoyancy(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        let own = face_at(n);
        let gains = vec2f(params.by_density[own.axis], params.by_temperature[own.axis]);
        if all(gains == vec2f(0.0)) {
            continue;
        }
        let below = nearest_cell(own.at - unit(own.axis));
        let above = nearest_cell(own.at);
        var force = gains.x * ((excess(below) - mean_excess) + (excess(above) - mean_excess));
        if params.temperature >= 0 {
            let start = params.temperature * grid.cells;
            force += gains.y * (f32(fields[start + cell(below)]) + f32(fields[start + cell(above)]));
        }
        velocity[n] = stored(f32(velocity[n]) + force);
    }
}
