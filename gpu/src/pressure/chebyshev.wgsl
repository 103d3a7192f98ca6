struct Params {
    damping: f32,
    // 0 in the first sweep, which has no earlier iterate.
    omega: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// The iterate before x, which the next one replaces.
@group(0) @binding(10) var<storage, read_write> next: array<Stored>;

@compute @workgroup_size(LANES)
fn chebyshev(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let own = row(slot_position(n));
        var value = f32(x[n]) + quotient(params.damping, own.diagonal) * (f32(b[n]) - own.product);
        if params.omega > 0.0 {
            value = f32(next[n]) + params.omega * (value - f32(next[n]));
        }
        next[n] = stored(value);
    }
}
