// The paths of points among walls, which may move. The host's `BarrierTable` describes the words, and
// its `Barriers` are the reference.

override HAS_WALLS = false;

// The stages of this step, and the axes that those from 2 on take in turn.
struct Stages {
    axes: vec3i,
    axis_count: i32,
    first: i32,
    last: i32,
}

@group(0) @binding(20) var<storage, read> barriers: array<u32>;

const SWEPT = 1u << 31u;
const SOLID_BEFORE = 1u << 30u;
const STILL = 1u << 29u;
const HAS_NEXT = 8u;
// The most cells that are searched for a free one, when an obstacle covers a point.
const SEARCHED = 64;

// A position, as a cell and the coordinates within it, from 0 to 1.
struct Place {
    at: vec3i,
    within: vec3f,
}

fn clearance(at: vec3i) -> f32 {
    let word = barriers[cell(at)];
    return select(f32(word), 0.0, word >= SWEPT);
}

// A bit for each axis along which the body in a swept cell moves up, or −1 if none is there.
fn mover_in(stage: i32, word: u32) -> i32 {
    var span = word & (STILL - 1u);
    while span != 0u {
        if i32(barriers[span]) <= stage && stage <= i32(barriers[span + 1u]) {
            return i32(barriers[span + 2u] & 7u);
        }
        span = select(0u, span + 3u, (barriers[span + 2u] & HAS_NEXT) != 0u);
    }
    return -1;
}

fn is_solid(stage: i32, at: vec3i) -> bool {
    let word = barriers[cell(at)];
    if word < SWEPT {
        return false;
    } else if stage == 0 {
        return (word & SOLID_BEFORE) != 0u;
    }
    return (word & STILL) != 0u || mover_in(stage, word) >= 0;
}

// The stage at which obstacles have appeared and vanished, and not yet moved.
fn before_moving(stages: Stages) -> i32 {
    return min(stages.first + 1, stages.last);
}

fn is_solid_at_first(stages: Stages, at: vec3i) -> bool {
    return is_solid(stages.first, at) || is_solid(before_moving(stages), at);
}

fn is_free(stage: i32, at: vec3i) -> bool {
    return is_inside(at) && !is_solid(stage, at);
}

// Moves from cell to cell (Amanatides and Woo 1987). At a wall the normal motion stops, and the
// tangential motion goes on. Returns the part of the displacement that walls blocked.
fn slide(stage: i32, place: ptr<function, Place>, displacement: vec3f) -> vec3f {
    var rest = displacement;
    var blocked = vec3f(0.0);
    for (var crossings = 0; crossings < 100 * grid.longest; crossings++) {
        let end = (*place).within + rest;
        let leaves = (end < vec3f(0.0)) | (end > vec3f(1.0));
        let until = select(vec3f(2.0), (vec3f(end > vec3f(1.0)) - (*place).within) / select(vec3f(1.0), rest, leaves), leaves);
        let share = min(1.0, min(until.x, min(until.y, until.z)));
        (*place).within = saturate((*place).within + share * rest);
        if !any(until == vec3f(share)) {
            break;
        }
        let along = unit(select(select(0, 1, until.y == share), 2, until.z == share));
        let is_up = dot(rest, vec3f(along)) > 0.0;
        let beside = wrapped((*place).at + select(-along, along, is_up));
        rest *= 1.0 - share;
        var on_face = f32(is_up);
        if is_free(stage, beside) {
            (*place).at = beside;
            on_face = 1.0 - on_face;
        } else {
            blocked += rest * vec3f(along);
            rest *= vec3f(1 - along);
        }
        (*place).within = select((*place).within, vec3f(on_face), along != vec3i(0));
    }
    return blocked;
}

struct Push {
    went: vec3i,
    is_found: bool,
}

// Offsets of up to 127 cells, in one word.
fn packed(offset: vec3i) -> i32 {
    return dot(offset + 128, vec3i(1, 1 << 8u, 1 << 16u));
}

fn unpacked(word: i32) -> vec3i {
    return ((vec3i(word) >> vec3u(0u, 8u, 16u)) & vec3i(255)) - 128;
}

fn moved_by(at: vec3i, offset: vec3i) -> vec3i {
    return select(at + offset, modulo(at + offset, grid.size), grid.periodic != vec3i(0));
}

// The way out of a cell that is solid one stage earlier: behind the obstacle, or else through free
// cells to the nearest that was free then too.
fn push_back(stages: Stages, stage: i32, at: vec3i) -> Push {
    let upward = mover_in(stage - 1, barriers[cell(at)]);
    if stage >= 2 && upward >= 0 {
        let axis = stages.axes[(stage - 2) % stages.axis_count];
        let back = select(unit(axis), -unit(axis), ((upward >> u32(axis)) & 1) == 1);
        if is_free(stage - 1, wrapped(at + back)) {
            return Push(back, true);
        }
    }
    var queue: array<i32, SEARCHED>;
    queue[0] = packed(vec3i(0));
    var count = 1;
    for (var head = 0; head < count; head++) {
        for (var side = 0; side < 2 * DIMENSIONS; side++) {
            let went = unpacked(queue[head]) + (2 * (side & 1) - 1) * unit(side >> 1u);
            if !is_free(stage, moved_by(at, went)) {
                continue;
            } else if !is_solid(stage - 1, moved_by(at, went)) {
                return Push(went, true);
            }
            var is_new = count < SEARCHED;
            for (var seen = 0; seen < count && is_new; seen++) {
                is_new = queue[seen] != packed(went);
            }
            if is_new {
                queue[count] = packed(went);
                count++;
            }
        }
    }
    return Push(vec3i(0), false);
}

// Moves a point back in time from the end of the step. False if it starts or is trapped in a wall.
fn trace_back(stages: Stages, place: ptr<function, Place>, displacement: vec3f) -> bool {
    if is_solid(stages.last, (*place).at) {
        return false;
    }
    // The point aims at where it would be with no walls, so that being pushed adds nothing.
    let turns = max(stages.last - stages.first, 1);
    var behind = vec3f(0.0);
    for (var stage = stages.last; stage > stages.last - turns; stage--) {
        behind = slide(stage, place, behind + displacement / f32(turns));
        if stage > stages.first && is_solid(stage - 1, (*place).at) {
            let push = push_back(stages, stage, (*place).at);
            if !push.is_found {
                return false;
            }
            (*place).at = moved_by((*place).at, push.went);
            behind -= vec3f(push.went);
        }
    }
    return true;
}
