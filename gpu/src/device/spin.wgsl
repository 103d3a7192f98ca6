// Work of any length, for checking the timestamps.

@group(0) @binding(0) var<uniform> params: u32;
@group(0) @binding(1) var<storage, read_write> spun: array<u32>;

@compute @workgroup_size(256)
fn spin(@builtin(global_invocation_id) id: vec3u) {
    var value = id.x;
    for (var n = 0u; n < params; n++) {
        value = (value ^ (value >> 7u)) * 747796405u + n;
    }
    spun[id.x] = value;
}
