// Colliders and the walls of the box, as on the CPU.

const PLANE = 0u;
const CYLINDER = 2u;
const BOX = 3u;
const SAMPLED = 4u;
// How far a particle stays from a collider, in cells.
const SKIN = 2e-3;
const BELOW = 1u;
const ABOVE = 2u;

@group(0) @binding(9) var<storage, read> distances: array<f32>;

struct Pose {
    rotation: mat3x3f,
    centre: vec3f,
    velocity: vec3f,
}

var<workgroup> poses: array<Pose, 32>;

fn box_size() -> vec3f {
    return vec3f(constants.counts) * constants.spacing;
}

// A vector's direction, and then its length.
fn split(v: vec3f) -> vec4f {
    let size = length(v);
    return vec4f(v / max(size, 1e-30), size);
}

// The rotation about a vector, by its length.
fn turn_by(vector: vec3f) -> mat3x3f {
    let n = split(vector);
    let k = mat3x3f(0, n.z, -n.y, -n.z, 0, n.x, n.y, -n.x, 0);
    return mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1) + k * sin(wrapped(n.w)) + k * k * (1 - cos(wrapped(n.w)));
}

// WGSL bounds the error of sin and cos only from −π to π.
fn wrapped(angle: f32) -> f32 {
    return angle - 6.28318531 * round(angle / 6.28318531);
}

fn place_collider(c: u32, time: f32) {
    let own = constants.colliders[c];
    let phase = wrapped(own.frequency * time);
    poses[c] = Pose(
        turn_by(own.spin * time) * turn_by(vec3f(0, 0, own.angle)),
        own.centre + own.velocity * time + own.swing * sin(phase),
        own.velocity + own.swing * own.frequency * cos(phase),
    );
}

fn sampled(own: Collider, to: vec3f) -> vec4f {
    let at = (to - own.size) / own.spacing * axes();
    let within = clamp(at, vec3f(0), vec3f(own.counts - 1));
    let below = min(vec3u(within), max(own.counts, vec3u(2)) - 2);
    var sum = vec4f(0);
    for (var corner = 0u; corner < 1u << DIMENSIONS; corner++) {
        let side = (vec3u(corner) >> vec3u(0, 1, 2)) & vec3u(1);
        let point = below + side;
        let w = 1 - abs(within - vec3f(point));
        let slopes = w.yzx * w.zxy * (2 * vec3f(side) - 1) * axes();
        sum += distances[own.offset + (point.z * own.counts.y + point.y) * own.counts.x + point.x] * vec4f(slopes, w.x * w.y * w.z);
    }
    let beyond = length(at - within) * own.spacing;
    return vec4f(split(sum.xyz).xyz, select(sum.w, length(vec2f(sum.w, beyond)), beyond > 0));
}

// The normal of the nearest surface, and then the signed distance.
fn surface(c: u32, point: vec3f) -> vec4f {
    let own = constants.colliders[c];
    let to = (point - poses[c].centre) * poses[c].rotation;
    var found = split(to * vec3f(1, 1, f32(own.kind != CYLINDER))) - vec4f(0, 0, 0, own.size.x);
    if own.kind == PLANE {
        found = vec4f(normalize(own.size), dot(to, normalize(own.size)));
    } else if own.kind == BOX {
        let beyond = abs(to) - own.size;
        let most = largest(beyond);
        // Inside, faces that are equally near share the normal.
        let parts = select(vec3f(beyond >= vec3f(most - 1e-4 * constants.spacing.x)), max(beyond, vec3f(0)), most > 1e-4 * constants.spacing.x);
        found = split(select(parts, -parts, to < vec3f(0)));
        found.w = select(most, found.w, most > 1e-4 * constants.spacing.x);
    } else if own.kind == SAMPLED {
        found = sampled(own, to);
    }
    return vec4f(poses[c].rotation * found.xyz, found.w);
}

fn velocity_at(c: u32, point: vec3f) -> vec3f {
    return poses[c].velocity + cross(constants.colliders[c].spin, point - poses[c].centre);
}

// Against a surface that moves at `own`. A negative friction is sticky.
fn with_friction(velocity: vec3f, normal: vec3f, own: vec3f, friction: f32) -> vec3f {
    let inward = -dot(velocity - own, normal);
    if friction < 0 {
        return own;
    } else if inward <= 0 {
        return velocity;
    }
    let sliding = split(velocity - own + inward * normal);
    return own + sliding.xyz * max(sliding.w - friction * inward, 0);
}

// The word of `counters` for the line of nodes across a thin wall, or zero.
fn line_word(own: Collider, index: vec3i) -> u32 {
    var along = vec3u(index - own.first);
    along[own.thin_axis] = 0;
    return select(0, own.offset + (along.z * own.counts.y + along.y) * own.counts.x + along.x, all(along < own.counts));
}

// Marks the side that a particle is on, in the nearest lines of each thin wall.
fn mark_sides(position: vec3f) {
    for (var c = 0u; c < constants.collider_count; c++) {
        let own = constants.colliders[c];
        if own.thin_axis < 0 {
            continue;
        }
        let offset = (position - own.centre) / constants.spacing;
        var reach = own.size / constants.spacing;
        reach[own.thin_axis] += 4;
        if any(abs(offset) > reach) {
            continue;
        }
        for (var n = 0; n < select(9, 27, IS_3D); n++) {
            let step = vec3i(n % 3, n / 3 % 3, select(1, n / 9, IS_3D)) - 1;
            let word = line_word(own, vec3i(position / constants.spacing + 0.5) + step);
            if step[own.thin_axis] == 0 && word > 0 {
                atomicOr(&counters[word], select(ABOVE, BELOW, offset[own.thin_axis] < 0));
            }
        }
    }
}

fn against_thin_wall(own: Collider, index: vec3i, sides: u32, before: vec3f) -> vec3f {
    let offset = (vec3f(index) - own.centre / constants.spacing)[own.thin_axis];
    let half = (own.size / constants.spacing)[own.thin_axis];
    let depths = select(vec2f(half, half + 2), vec2f(max(half, 0.5)), sides == (BELOW | ABOVE)) + 1e-4;
    var velocity = before;
    for (var side = BELOW; side <= ABOVE; side++) {
        var normal = vec3f(0);
        normal[own.thin_axis] = select(1.0, -1.0, side == BELOW);
        let along = normal[own.thin_axis] * offset;
        if (sides & side) != 0 && along <= depths.x && along >= -depths.y {
            velocity = with_friction(velocity, normal, vec3f(0), own.friction);
        }
    }
    return velocity;
}

fn collide_node(index: vec3i, before: vec3f) -> vec3f {
    let at = vec3f(index) * constants.spacing;
    let cell = constants.spacing.x;
    var velocity = before;
    for (var c = 0u; c < constants.collider_count; c++) {
        let own = constants.colliders[c];
        if own.thin_axis >= 0 && line_word(own, index) > 0 {
            let sides = atomicLoad(&counters[line_word(own, index)]);
            if sides != 0 {
                velocity = against_thin_wall(own, index, sides, velocity);
                continue;
            }
        }
        let found = surface(c, at);
        var touches = found.w <= 1e-4 * cell;
        // A part that is less than two cells thick counts as that thick.
        if !touches && own.thin_axis < 0 && found.w < cell {
            let beyond = surface(c, at - (2 * cell - found.w) * found.xyz);
            touches = beyond.w > 1e-4 * cell && dot(found.xyz, beyond.xyz) < -0.5;
        }
        if touches {
            velocity = with_friction(velocity, found.xyz, velocity_at(c, at), own.friction);
        }
    }
    for (var axis = 0u; axis < DIMENSIONS; axis++) {
        if index[axis] <= 0 || index[axis] >= i32(constants.counts[axis]) {
            let normal = vec3f(vec3u(axis) == vec3u(0, 1, 2)) * select(-1.0, 1.0, index[axis] <= 0);
            velocity = with_friction(velocity, normal, vec3f(0), constants.wall_friction);
        }
    }
    return velocity;
}

// How far a particle may go against the normal. One that starts inside is only kept from going deeper.
fn room_of(found: vec4f, own: vec3f, time_step: f32) -> f32 {
    return select(0, found.w - SKIN * constants.spacing.x, found.w > 0) - time_step * dot(own, found.xyz);
}

// Keeps a step in front of each collider's tangent plane. Returns the position and the velocity.
fn collide_particle(start: vec3f, end: vec3f, before: vec3f, time_step: f32) -> mat2x3f {
    var step = end - start;
    var velocity = before;
    let reach = dot(abs(step), vec3f(1)) + time_step * constants.rule.z + 2 * SKIN * constants.spacing.x;
    var is_stopped = false;
    for (var c = 0u; c < constants.collider_count; c++) {
        let found = surface(c, start);
        if found.w <= reach {
            let own = velocity_at(c, start);
            let excess = -dot(step, found.xyz) - room_of(found, own, time_step);
            step += max(excess, 0) * found.xyz;
            if excess > 0 || found.w < 0 {
                velocity = with_friction(velocity, found.xyz, own, constants.colliders[c].friction);
            }
            is_stopped = is_stopped || excess > 0;
        }
    }
    if !is_stopped {
        return mat2x3f(end, velocity);
    }
    // Sliding along one collider may have led into another, or out of the box.
    step = clamp(start + step, vec3f(0), box_size()) - start;
    var share = 1.0;
    for (var c = 0u; c < constants.collider_count; c++) {
        let found = surface(c, start);
        let room = max(room_of(found, velocity_at(c, start), time_step), 0);
        let inward = -dot(step, found.xyz);
        if found.w <= reach && inward > room + 0.05 * SKIN * constants.spacing.x {
            share = min(share, room / inward);
        }
    }
    return mat2x3f(start + share * step, velocity);
}
