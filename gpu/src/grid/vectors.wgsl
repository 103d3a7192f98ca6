// Copies between storage and f32.

struct Params {
    count: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> vector: array<Stored>;
@group(0) @binding(11) var<storage, read_write> wide: array<f32>;

@compute @workgroup_size(LANES)
fn clear(thread: Thread) {
    for (var n = first(thread); n < params.count; n += stride(thread)) {
        vector[n] = Stored(0.0);
    }
}

@compute @workgroup_size(LANES)
fn widen(thread: Thread) {
    for (var n = first(thread); n < params.count; n += stride(thread)) {
        wide[n] = f32(vector[n]);
    }
}

@compute @workgroup_size(LANES)
fn narrow(thread: Thread) {
    for (var n = first(thread); n < params.count; n += stride(thread)) {
        vector[n] = stored(wide[n]);
    }
}
