// One touch, over its bounding box. The host's `Footprint` describes that.

struct Params {
    // The cell nearest to the centre. The box and the centre are relative to it.
    middle: vec3i,
    // The stage at which walls may hide cells from the middle, or −1.
    stage: i32,
    corner: vec3i,
    fields: i32,
    extents: vec3i,
    is_stirring: i32,
    centre: vec3f,
    squared_radius: f32,
    stir: vec3f,
    // Field n becomes at least `least[n]`, after `added[n]` is added.
    added: vec4f,
    least: vec4f,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> fields: array<Stored>;
@group(0) @binding(11) var<storage, read_write> stirred: array<Stored>;

fn is_reached(offset: vec3i, at: vec3i) -> bool {
    let distance = vec3f(offset) - params.centre;
    if dot(distance, distance) > params.squared_radius || !is_fluid(slot(at)) {
        return false;
    } else if params.stage < 0 {
        return true;
    }
    var place = Place(params.middle, vec3f(0.5));
    slide(params.stage, &place, vec3f(offset));
    return all(place.at == at);
}

@compute @workgroup_size(LANES)
fn touch(thread: Thread) {
    let count = params.extents.x * params.extents.y * params.extents.z;
    for (var n = first(thread); n < count; n += stride(thread)) {
        let offset = params.corner + position_in(params.extents, n);
        let at = moved_by(params.middle, offset);
        if !is_reached(offset, at) {
            continue;
        }
        for (var field = 0; field < params.fields; field++) {
            let index = field * grid.cells + cell(at);
            fields[index] = stored(max(f32(fields[index]) + params.added[field], params.least[field]));
        }
        // Two cells may write one face, with the same value. Faces on the sides are left alone.
        for (var side = 0; side < 2 * DIMENSIONS * params.is_stirring; side++) {
            let axis = side >> 1u;
            let own = at + (side & 1) * unit(axis);
            if own[axis] != 0 && own[axis] != grid.size[axis] {
                stirred[face(axis, own)] = stored(params.stir[axis]);
            }
        }
    }
}
