// One Chebyshev sweep of (I − ν Δt ∇²) u = u*, on all components. Walls keep their values.

struct Params {
    // The velocity of each side, at 2 × axis + upper.
    sides: array<vec4f, 6>,
    // ν Δt / h².
    coupling: f32,
    damping: f32,
    // 0 in the first sweep, which has no earlier iterate.
    omega: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> velocity: array<Stored>;
@group(0) @binding(11) var<storage, read> diffused: array<f32>;
// The iterate before that, which the next one replaces.
@group(0) @binding(12) var<storage, read_write> next_diffused: array<f32>;

// −h² ∇² u at a face.
fn differences(own: Face, value: f32) -> f32 {
    let extents = grid.size + unit(own.axis);
    var sum = 0.0;
    for (var side = 0; side < 2 * DIMENSIONS; side++) {
        let along = side >> 1u;
        let other = wrapped(own.at + (2 * (side & 1) - 1) * unit(along));
        // A wall that runs along the component is only half a cell away.
        if all(vec3u(other) < vec3u(extents)) {
            let weight = select(1.0, 2.0, along != own.axis && is_wall(Face(own.axis, other)));
            sum += weight * (value - diffused[face(own.axis, other)]);
        } else if select(grid.closed_below, grid.closed_above, (side & 1) == 1)[along] != 0 {
            sum += 2.0 * (value - params.sides[side][own.axis]);
        }
    }
    return sum;
}

@compute @workgroup_size(LANES)
fn diffuse(thread: Thread) {
    for (var n = first(thread); n < grid.faces; n += stride(thread)) {
        // The last face along a periodic axis repeats the first.
        var own = face_at(n);
        own.at = wrapped(own.at);
        let index = face(own.axis, own.at);
        var value = diffused[index];
        if !is_wall(own) {
            value += params.damping * (f32(velocity[index]) - value - params.coupling * differences(own, value));
        }
        if params.omega > 0.0 {
            value = next_diffused[n] + params.omega * (value - next_diffused[n]);
        }
        next_diffused[n] = value;
    }
}
