struct Params {
    omega: f32,
    colour: i32,
    is_reversed: i32,
}

@group(0) @binding(0) var<uniform> params: Params;

fn relax(at: vec3i) {
    let own = row(at);
    let n = slot(at);
    x[n] = stored(f32(x[n]) + quotient(params.omega, own.diagonal) * (f32(b[n]) - own.product));
}

@compute @workgroup_size(LANES)
fn relax_colour(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    let pairs = vec3i((grid.size.x + 1) >> 1u, grid.size.yz);
    // Across an odd periodic side, the first and the last cell are neighbours of one colour.
    let odd = grid.periodic * (grid.size & vec3i(1)) * vec3i(grid.size > vec3i(1));
    for (var n = first(thread); n < pairs.x * pairs.y * pairs.z; n += stride(thread)) {
        let pair = position_in(pairs, n);
        let at = vec3i(2 * pair.x + ((params.colour + pair.y + pair.z) & 1), pair.yz);
        if at.x == grid.size.x || any(odd * vec3i(at == grid.size - 1) != vec3i(0)) {
            continue;
        }
        // The thread of the first cell takes such neighbours too, in C order.
        let joined = dot(odd * vec3i(at == vec3i(0)), vec3i(1, 2, 4));
        for (var turn = 0; turn <= joined; turn++) {
            let corner = select(turn, joined - turn, params.is_reversed != 0);
            if (corner & ~joined) == 0 {
                relax(at + (grid.size - 1) * vec3i((vec3i(corner) & vec3i(1, 2, 4)) != vec3i(0)));
            }
        }
    }
}

// Relaxes one colour as if x were zero, and zeroes the other.
@compute @workgroup_size(LANES)
fn relax_from_zero(thread: Thread) {
    if status.is_done != 0u {
        return;
    }
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let at = slot_position(n);
        var value = 0.0;
        if ((at.x + at.y + at.z) & 1) == params.colour {
            value = quotient(params.omega, row(at).diagonal) * f32(b[n]);
        }
        x[n] = stored(value);
    }
}
