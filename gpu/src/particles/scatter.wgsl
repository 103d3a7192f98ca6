// From the particles of a block to its tile, in fixed point.
//
// The scale comes from the block's own bounds times its count, so no sum can overflow. Where one
// word would be too coarse, a second round sums what the first has rounded away.

const RANGE = 1073741824.0;
// One word gives the lightest particle at least RANGE over this many levels.
const MOST_CROWDING = 16384.0;

// The four entries lie apart, so that neighbouring nodes are in different banks.
var<workgroup> sums: array<atomic<i32>, 4 * MOST_TILE>;

fn add(p: u32, block: vec3u, shares: vec2f, scale: vec4f, finer: f32) {
    let own = motions[p];
    let around = stencil(own.position, block);
    let carried = shares.x * own.mass * vec4f(own.velocity, 1);
    var on_moment = mat3x3f();
    if IS_AFFINE {
        on_moment = affine_of(own) * (shares.x * own.mass);
    }
    let impulse = stress_of(own) * shares.y;
    if IS_SOLID && IS_LEAST_SQUARES {
        on_moment += over_inertia(impulse, around);
    }
    for (var k = 0u; k < PLANES; k++) {
        for (var j = 0u; j < SUPPORT; j++) {
            for (var i = 0u; i < SUPPORT; i++) {
                let at = node(around, i, j, k);
                var value = at.weight * carried;
                if IS_AFFINE {
                    value += vec4f(on_moment * at.moment, 0);
                }
                if IS_SOLID && !IS_LEAST_SQUARES {
                    value += vec4f(impulse * at.gradient, 0);
                }
                value *= scale;
                if finer > 0 {
                    value = (value - round(value)) * finer;
                }
                let whole = vec4i(round(value));
                atomicAdd(&sums[at.offset], whole.x);
                atomicAdd(&sums[at.offset + MOST_TILE], whole.y);
                if IS_3D {
                    atomicAdd(&sums[at.offset + 2 * MOST_TILE], whole.z);
                }
                atomicAdd(&sums[at.offset + 3 * MOST_TILE], whole.w);
            }
        }
    }
}

@compute @workgroup_size(LANES)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let running = running_blocks(lane);
    let time_step = load_float(TIME_STEP);
    for (var n = lane; n < 4 * MOST_TILE; n += LANES) {
        atomicStore(&sums[n], 0);
    }
    for (var slot = group.x; slot < running; slot += groups.x) {
        let block = block_at(slot, lane);
        let count = f32(block.count);
        // ∇w is far larger than w at the edge of a stencil, so there the light nodes matter.
        let rounds = select(1u, 2u, count * constants.mass_ratio > MOST_CROWDING || (IS_SOLID && !IS_LEAST_SQUARES) || SUPPORT == 2);
        for (var field = 0u; field < FIELDS; field++) {
            let shares = vec2f(f32(field == 0), -time_step * f32(field == FIELDS - 1));
            let most = shares.x * block.bounds.y - shares.y * block.bounds.z;
            let scale = RANGE / max(count * vec4f(vec3f(most), block.bounds.x), vec4f(1e-28));
            for (var turn = 0u; turn < rounds; turn++) {
                let finer = select(0, RANGE / count, turn > 0);
                for (var n = lane; n < block.count; n += LANES) {
                    add(order[block.start + n], block_of(block.key), shares, scale, finer);
                }
                workgroupBarrier();
                for (var n = lane; n < TILE; n += LANES) {
                    var sum: vec4f;
                    for (var entry = 0u; entry < 4; entry++) {
                        sum[entry] = f32(atomicExchange(&sums[n + entry * MOST_TILE], 0));
                    }
                    let place = (slot * FIELDS + field) * TILE + n;
                    if turn == 0 {
                        tiles[place] = sum / scale;
                    } else {
                        tiles[place] += sum / finer / scale;
                    }
                }
                workgroupBarrier();
            }
        }
    }
}
