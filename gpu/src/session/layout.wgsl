// Between an app's arrays, which are f32 in C order, and the vectors of a pressure system.

struct Params {
    // From a pressure to its stored value.
    scale: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> rhs: array<f32>;
@group(0) @binding(11) var<storage, read_write> b: array<Stored>;
@group(0) @binding(12) var<storage, read> x: array<Stored>;
@group(0) @binding(13) var<storage, read_write> pressure: array<f32>;

@compute @workgroup_size(LANES)
fn load_rhs(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let own = slot(position_in(grid.size, n));
        b[own] = stored(select(0.0, params.scale * rhs[n], is_fluid(own)));
    }
}

@compute @workgroup_size(LANES)
fn store_pressure(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        pressure[n] = f32(x[slot(position_in(grid.size, n))]) / params.scale;
    }
}
