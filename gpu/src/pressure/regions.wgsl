// Removes the mean of b from each sealed region. A region is cut into chunks, one for a workgroup.

struct Chunk {
    // A range of `members`, or in the largest region a range of slots, of which its flag picks some.
    first: i32,
    end: i32,
    is_listed: i32,
    // The chunks and the cells of the whole region.
    first_chunk: i32,
    end_chunk: i32,
    cells: f32,
}

struct Params {
    chunks: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> chunks: array<Chunk>;
@group(0) @binding(11) var<storage, read> members: array<i32>;
@group(0) @binding(12) var<storage, read_write> chunk_sums: array<f32>;
@group(0) @binding(13) var<storage, read_write> b: array<Stored>;

// A slot of the region, or −1.
fn member(chunk: Chunk, n: i32) -> i32 {
    if chunk.is_listed != 0 {
        return members[n];
    }
    return select(-1, n, (flags_of(n) & SEALED) != 0u);
}

@compute @workgroup_size(LANES)
fn sum_chunks(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let thread = Thread(id, groups);
    for (var number = i32(group.x); number < params.chunks; number += i32(groups.x)) {
        let chunk = chunks[number];
        var own = 0.0;
        for (var n = chunk.first + lane(thread); n < chunk.end; n += LANES) {
            if member(chunk, n) >= 0 {
                own += f32(b[member(chunk, n)]);
            }
        }
        let sum = group_sum(thread, vec4f(own)).x;
        if lane(thread) == 0 {
            chunk_sums[number] = sum;
        }
    }
}

@compute @workgroup_size(LANES)
fn subtract_means(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let thread = Thread(id, groups);
    for (var number = i32(group.x); number < params.chunks; number += i32(groups.x)) {
        let chunk = chunks[number];
        var own = 0.0;
        for (var n = chunk.first_chunk + lane(thread); n < chunk.end_chunk; n += LANES) {
            own += chunk_sums[n];
        }
        let mean = group_sum(thread, vec4f(own)).x / chunk.cells;
        for (var n = chunk.first + lane(thread); n < chunk.end; n += LANES) {
            if member(chunk, n) >= 0 {
                b[member(chunk, n)] = stored(f32(b[member(chunk, n)]) - mean);
            }
        }
    }
}
