struct Params {
    omega: f32,
    // The diagonal of a cell with no wall, or 0 to divide by the true one.
    uniform_diagonal: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> next: array<Stored>;

@compute @workgroup_size(LANES)
fn jacobi(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let own = row(slot_position(n));
        var divisor = own.diagonal;
        if params.uniform_diagonal > 0.0 {
            // With weights, a wall counts as a face of the cell's mean weight.
            divisor = quotient(own.diagonal, own.unweighted) * params.uniform_diagonal;
        }
        next[n] = stored(f32(x[n]) + quotient(params.omega, divisor) * (f32(b[n]) - own.product));
    }
}
