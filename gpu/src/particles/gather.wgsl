// From the tiles to the particles, which are then counted for the next sort.

// Velocity and mass, after and before the forces.
var<workgroup> nodes: array<vec4f, MOST_TILE>;
var<workgroup> old_nodes: array<vec4f, MOST_TILE>;
// The slots, plus one, of the blocks around this one.
var<workgroup> neighbours: array<u32, 27>;
// The particles that stay in the block with their three bounds, and then the two fastest speeds.
var<workgroup> tally: array<atomic<u32>, 6>;

// Sums a node over the tiles that hold it, in the order of their keys, so each block gets the same.
fn update_node(block: vec3u, n: u32, time_step: f32) {
    let within = vec3i(vec3u(n % WIDTH, n / WIDTH % WIDTH, n / (WIDTH * WIDTH)));
    let side = i32(SIDE);
    let lowest = select(vec3i(0), vec3i(-1), within + side < vec3i(i32(WIDTH))) * vec3i(axes());
    let highest = within / side;
    var sum = vec4f(0);
    var impulse = vec3f(0);
    for (var k = lowest.z; k <= highest.z; k++) {
        for (var j = lowest.y; j <= highest.y; j++) {
            for (var i = lowest.x; i <= highest.x; i++) {
                let slot = neighbours[9 * k + 3 * j + i + 13];
                if slot > 0 {
                    let at = vec3u(within - side * vec3i(i, j, k));
                    let place = (slot - 1) * FIELDS * TILE + (at.z * WIDTH + at.y) * WIDTH + at.x;
                    sum += tiles[place];
                    if FIELDS == 2 {
                        impulse += tiles[place + TILE].xyz;
                    }
                }
            }
        }
    }
    var old = vec3f(0);
    var velocity = vec3f(0);
    if sum.w > 1e-37 {
        old = sum.xyz / sum.w;
        velocity = old;
        if IS_SOLID {
            let index = (vec3i(block) * side + within - 1) * vec3i(axes());
            velocity = collide_node(index, old + impulse / sum.w + time_step * constants.gravity);
        }
    }
    nodes[n] = vec4f(velocity, sum.w);
    if HAS_OLD_VELOCITY {
        old_nodes[n] = vec4f(old, 0);
    }
}

fn outer(a: vec3f, b: vec3f) -> mat3x3f {
    return mat3x3f(a * b.x, a * b.y, a * b.z);
}

fn row_sums(m: mat3x3f, scale: vec3f) -> vec3f {
    return abs(m[0]) * scale.x + abs(m[1]) * scale.y + abs(m[2]) * scale.z;
}

fn bits(size: f32) -> u32 {
    return bitcast<u32>(size) & 0x7fffffffu;
}

// Most values raise no maximum, and a load is cheaper than an exchange.
fn raise(word: u32, value: u32) {
    if value > atomicLoad(&counters[word]) {
        atomicMax(&counters[word], value);
    }
}

// Applies plastic flow to F, and stores the particle with its stress. Returns the squares of its speeds.
fn store_solid(p: u32, own: ptr<function, Motion>, trial: mat3x3f, rest: vec3f) -> vec2u {
    let response = respond(constants.materials[(*own).material], trial, rest.yz);
    let f = transpose(response.deformation);
    strains[p] = array(vec4f(f[0], f[1].x), vec4f(f[1].yz, f[2].xy), vec4f(f[2].z, rest.x, response.state));
    let stress = response.stress * rest.x;
    (*own).rest[2] = vec4f((*own).rest[2].x, stress[0].x, stress[1].y, stress[2].z);
    (*own).rest[3] = vec4f(stress[0].y, stress[1].z, stress[2].x, 0);
    return vec2u(bits(response.modulus * rest.x / (*own).mass), bits(dot((*own).velocity, (*own).velocity)));
}

// The most mass, momentum and force that a particle gives one node.
fn bounds_of(own: Motion) -> vec3u {
    let speed = largest(abs(own.velocity) + row_sums(affine_of(own), constants.spacing));
    return vec3u(bits(own.mass), bits(own.mass * speed), bits(largest(row_sums(stress_of(own), 1 / constants.spacing))));
}

fn arrive(p: u32, key: u32, bounds: vec3u) {
    ranks[p] = vec2u(key, MOVED + atomicAdd(&counters[word_of(key, ARRIVED)], 1));
    for (var n = 0u; n < 3; n++) {
        raise(word_of(key, BOUNDS + n), bounds[n]);
    }
}

@compute @workgroup_size(LANES)
fn count_particles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var p = id.x; p < constants.particles; p += groups.x * LANES) {
        var own = motions[p];
        if IS_SOLID {
            let strain = strains[p];
            let squares = store_solid(p, &own, from_rows(strain[0], strain[1], strain[2].x), strain[2].yzw);
            raise(FASTEST_WAVE, squares.x);
            raise(FASTEST_PARTICLE, squares.y);
            motions[p] = own;
        }
        arrive(p, key_of(first_node(own.position) / SIDE), bounds_of(own));
    }
}

fn update_particle(p: u32, key: u32, time_step: f32) {
    var own = Motion(motions[p].position, motions[p].mass, motions[p].velocity, motions[p].material, array<vec4f, 4>());
    let around = stencil(own.position, block_of(key));
    var value = vec4f(0);
    var old = vec3f(0);
    var affine = mat3x3f();
    var gradient = mat3x3f();
    for (var k = 0u; k < PLANES; k++) {
        for (var j = 0u; j < SUPPORT; j++) {
            for (var i = 0u; i < SUPPORT; i++) {
                let at = node(around, i, j, k);
                let found = nodes[at.offset];
                value += at.weight * found;
                affine += outer(found.xyz, at.moment);
                gradient += outer(found.xyz, at.gradient);
                if HAS_OLD_VELOCITY {
                    old += at.weight * old_nodes[at.offset].xyz;
                }
            }
        }
    }
    if !IS_SOLID && params.finds_volumes != 0 {
        let cell = select(vec3f(1), constants.spacing, axes() > vec3f(0));
        if strains[p][2].y == 0 {
            strains[p][2].y = own.mass / value.w * (cell.x * cell.y * cell.z);
        }
        return;
    }
    affine = over_inertia(affine, around);
    if SUPPORT == 2 {
        affine = gradient;
    } else if IS_LEAST_SQUARES {
        gradient = affine;
    }
    if IS_AFFINE {
        let c = transpose(affine);
        own.rest = array(vec4f(c[0], c[1].x), vec4f(c[1].yz, c[2].xy), vec4f(c[2].z, 0, 0, 0), vec4f(0));
    }
    let missed = select(vec3f(0), constants.scheme.x * (own.velocity - old), HAS_OLD_VELOCITY);
    own.velocity = value.xyz + missed;
    if !IS_SOLID {
        motions[p] = own;
        return;
    }
    let strain = strains[p];
    var f = from_rows(strain[0], strain[1], strain[2].x);
    f += gradient * time_step * f;
    let beta = select(constants.scheme.y, constants.scheme.z, determinant(f) * strain[2].z > constants.scheme.w);
    let end = clamp(own.position + time_step * (value.xyz + beta * missed), vec3f(0), box_size());
    let moved = collide_particle(own.position, end, own.velocity, time_step);
    own.position = moved[0];
    own.velocity = moved[1];
    let squares = store_solid(p, &own, f, strain[2].yzw);
    motions[p] = own;
    atomicMax(&tally[4], squares.x);
    atomicMax(&tally[5], squares.y);
    let bounds = bounds_of(own);
    let next = key_of(first_node(own.position) / SIDE);
    if next != key {
        arrive(p, next, bounds);
        return;
    }
    ranks[p] = vec2u(key, atomicAdd(&tally[0], 1));
    for (var n = 0u; n < 3; n++) {
        atomicMax(&tally[1 + n], bounds[n]);
    }
}

@compute @workgroup_size(LANES)
fn gather(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let running = running_blocks(lane);
    let time_step = load_float(TIME_STEP);
    if lane < constants.collider_count {
        place_collider(lane, load_float(TIME));
    }
    for (var slot = group.x; slot < running; slot += groups.x) {
        let block = block_at(slot, lane);
        let index = block_of(block.key);
        if lane < 27 {
            // A step below zero wraps to far beyond the last block.
            let other = index + vec3u(lane % 3, lane / 3 % 3, lane / 9) - 1;
            neighbours[lane] = 0;
            if all(other < constants.blocks) {
                neighbours[lane] = atomicLoad(&counters[word_of(key_of(other), SLOT)]);
            }
        }
        if lane < 6 {
            atomicStore(&tally[lane], 0);
        }
        workgroupBarrier();
        for (var n = lane; n < TILE; n += LANES) {
            update_node(index, n, time_step);
        }
        workgroupBarrier();
        for (var n = lane; n < block.count; n += LANES) {
            update_particle(order[block.start + n], block.key, time_step);
        }
        workgroupBarrier();
        if IS_SOLID && lane < 6 {
            let first = select(word_of(block.key, BOUNDS) - 1, FASTEST_WAVE - 4, lane >= 4);
            raise(select(first + lane, word_of(block.key, STAYED), lane == 0), atomicLoad(&tally[lane]));
        }
    }
}
