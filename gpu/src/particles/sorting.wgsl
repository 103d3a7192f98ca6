// A counting sort of the particles' indices by block, and the choice of the step.

const FULL = 1u;
const UNSTABLE = 2u;

fn is_stepping() -> bool {
    return atomicLoad(&counters[STATUS]) == 0 && (!IS_SOLID || load_float(LEFT) > 0);
}

@compute @workgroup_size(1)
fn begin_steps() {
    atomicStore(&counters[LEFT], bitcast<u32>(params.duration));
    atomicStore(&counters[STEPS], 0);
}

// Gives each block that has particles a slot and a range of `order`, in any order, and clears its counts.
@compute @workgroup_size(LANES)
fn list_blocks(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if !is_stepping() {
        return;
    }
    for (var word = constants.first_side + id.x; word < constants.last_side; word += groups.x * LANES) {
        atomicStore(&counters[word], 0);
    }
    for (var key = id.x; key < constants.all_blocks; key += groups.x * LANES) {
        let stayed = atomicLoad(&counters[word_of(key, STAYED)]);
        let count = stayed + atomicLoad(&counters[word_of(key, ARRIVED)]);
        var slot = 0u;
        if count > 0 {
            let first = word_of(key, BOUNDS);
            let bounds = vec4f(load_float(first), load_float(first + 1), load_float(first + 2), 0);
            slot = atomicAdd(&counters[LISTED], 1) + 1;
            if slot <= params.capacity {
                occupied[slot - 1] = Block(key, atomicAdd(&counters[PLACED], count), count, stayed, bounds);
            }
            for (var word = 0u; word < SLOT; word++) {
                atomicStore(&counters[word_of(key, word)], 0);
            }
        }
        atomicStore(&counters[word_of(key, SLOT)], slot);
    }
}

@compute @workgroup_size(1)
fn choose_step() {
    atomicStore(&counters[RUNNING], 0);
    if !is_stepping() {
        return;
    }
    let listed = atomicExchange(&counters[LISTED], 0);
    atomicStore(&counters[OCCUPIED], listed);
    atomicStore(&counters[PLACED], 0);
    if listed > params.capacity {
        atomicStore(&counters[STATUS], FULL);
        return;
    }
    if IS_SOLID {
        let squares = vec2u(atomicLoad(&counters[FASTEST_WAVE]), atomicLoad(&counters[FASTEST_PARTICLE]));
        let speeds = max(sqrt(bitcast<vec2f>(squares)), constants.rule.yz);
        let stable = constants.rule.x / max(speeds.x + speeds.y, 1e-20);
        if any(squares >= vec2u(0x7f800000u)) || constants.rule.w > stable {
            atomicStore(&counters[STATUS], UNSTABLE);
            return;
        }
        // Equal steps, so that the last is not tiny. A count that rounding has put just above a whole number stays at it.
        let left = load_float(LEFT);
        let steps = max(ceil(left / select(stable, constants.rule.w, constants.rule.w > 0) - 1e-2), 1);
        atomicStore(&counters[TIME], bitcast<u32>(params.end - left));
        atomicStore(&counters[TIME_STEP], bitcast<u32>(left / steps));
        atomicStore(&counters[LEFT], bitcast<u32>(select(0, left - left / steps, steps > 1)));
        atomicAdd(&counters[STEPS], 1);
        atomicStore(&counters[FASTEST_WAVE], 0);
        atomicStore(&counters[FASTEST_PARTICLE], 0);
    }
    atomicStore(&counters[RUNNING], listed);
}

@compute @workgroup_size(LANES)
fn place_particles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if atomicLoad(&counters[RUNNING]) == 0 {
        return;
    }
    for (var p = id.x; p < constants.particles; p += groups.x * LANES) {
        let rank = ranks[p];
        let block = occupied[atomicLoad(&counters[word_of(rank.x, SLOT)]) - 1];
        order[block.start + select(rank.y, block.stayed + rank.y - MOVED, rank.y >= MOVED)] = p;
        if constants.last_side > constants.first_side {
            mark_sides(motions[p].position);
        }
    }
}
