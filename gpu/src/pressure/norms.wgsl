// The size of b, and the true residual.

@compute @workgroup_size(LANES)
fn sum_sizes(thread: Thread) {
    var sum = 0.0;
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        sum += abs(f32(b[n]));
    }
    add_up(thread, 0, vec4f(sum));
}

// Begins a solve. The gain is the power of two nearest to 1 / mean |b|.
@compute @workgroup_size(LANES)
fn set_gain(thread: Thread) {
    let mean = total(thread, 0).x / f32(grid.cells);
    if lane(thread) == 0 {
        let exponent = clamp(bitcast<u32>(mean) >> 23u, 1u, 253u);
        new_status = Status();
        new_status.gain = select(1.0, bitcast<f32>((254u - exponent) << 23u), mean > 0.0);
    }
}

@compute @workgroup_size(LANES)
fn sum_residuals(thread: Thread) {
    var sum = vec2f(0.0);
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let pair = status.gain * vec2f(f32(b[n]) - row(slot_position(n)).product, f32(b[n]));
        sum += pair * pair;
    }
    add_up(thread, 0, vec4f(sum, 0.0, 0.0));
}

@compute @workgroup_size(LANES)
fn keep_residual(thread: Thread) {
    let sum = total(thread, 0);
    if lane(thread) == 0 {
        new_status.checked = sum.x;
        new_status.rhs = sum.y;
    }
}
