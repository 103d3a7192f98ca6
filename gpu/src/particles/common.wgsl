// The particles, their blocks and their weights. A 2D problem has zeros along z.

override DIMENSIONS: u32 = 3;
override SUPPORT: u32 = 3;
override IS_GIMP: bool = false;
override IS_AFFINE: bool = false;
override HAS_OLD_VELOCITY: bool = false;
override IS_LEAST_SQUARES: bool = false;
// Otherwise there is no force and no motion.
override IS_SOLID: bool = false;

override IS_3D: bool = DIMENSIONS == 3;
// The cells along a side of a block, and the nodes along a side of its tile.
override SIDE: u32 = select(16u, 4u, IS_3D);
override WIDTH: u32 = SIDE + SUPPORT - 1;
override TILE: u32 = WIDTH * WIDTH * select(1u, WIDTH, IS_3D);
override PLANES: u32 = select(1u, SUPPORT, IS_3D);
// A tile keeps the stress apart from the momentum, if the velocity before it is needed.
override FIELDS: u32 = select(1u, 2u, HAS_OLD_VELOCITY && IS_SOLID);
const MOST_TILE = 361u;
const LANES = 256u;

struct Motion {
    position: vec3f,
    mass: f32,
    velocity: vec3f,
    material: u32,
    // C by rows, and then V τ as xx, yy, zz, xy, yz and zx.
    rest: array<vec4f, 4>,
}

struct Material {
    kind: u32,
    mu: f32,
    lambda: f32,
    hardening: f32,
    limits: vec4f,
}

struct Collider {
    centre: vec3f,
    kind: u32,
    // A normal, a radius, half of each side, or the first point of a sampled field.
    size: vec3f,
    friction: f32,
    velocity: vec3f,
    frequency: f32,
    swing: vec3f,
    angle: f32,
    spin: vec3f,
    spacing: f32,
    // The points of a sampled field in `distances`, or the lines of a thin wall in `counters`.
    counts: vec3u,
    offset: u32,
    first: vec3i,
    thin_axis: i32,
}

struct Constants {
    counts: vec3u,
    particles: u32,
    blocks: vec3u,
    all_blocks: u32,
    spacing: vec3f,
    mass_ratio: f32,
    gravity: vec3f,
    wall_friction: f32,
    // The share of FLIP, the two betas of ASFLIP, and its critical volume ratio.
    scheme: vec4f,
    // How far anything may go in a step, the least speeds of waves and of particles, and any forced step.
    rule: vec4f,
    collider_count: u32,
    first_side: u32,
    last_side: u32,
    spare: u32,
    colliders: array<Collider, 32>,
    materials: array<Material, 256>,
}

struct Params {
    capacity: u32,
    finds_volumes: u32,
    end: f32,
    duration: f32,
}

// A block that holds particles, with bounds on what one of them gives a node.
struct Block {
    key: u32,
    start: u32,
    count: u32,
    stayed: u32,
    // Mass, momentum and force.
    bounds: vec4f,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> params: Params;
@group(0) @binding(2) var<storage, read_write> motions: array<Motion>;
// F_E by rows, the volume, the compaction and the history.
@group(0) @binding(3) var<storage, read_write> strains: array<array<vec4f, 3>>;
@group(0) @binding(4) var<storage, read_write> counters: array<atomic<u32>>;
// A particle's block, and its rank among those that stayed there, or with MOVED among the others.
@group(0) @binding(5) var<storage, read_write> ranks: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> order: array<u32>;
@group(0) @binding(7) var<storage, read_write> occupied: array<Block>;
@group(0) @binding(8) var<storage, read_write> tiles: array<vec4f>;
const MOVED = 0x80000000u;

// The first words of `counters`. Floats that are not negative sort as their bits do.
const STATUS = 0u;
const OCCUPIED = 1u;
// The blocks of this step, which are none if it is not to be taken.
const RUNNING = 2u;
const STEPS = 3u;
const FASTEST_WAVE = 4u;
const FASTEST_PARTICLE = 5u;
const LEFT = 6u;
const TIME_STEP = 7u;
const TIME = 8u;
const LISTED = 9u;
const PLACED = 10u;
// Then these for every block of the grid. SLOT is its place in `occupied`, plus one.
const STAYED = 0u;
const ARRIVED = 1u;
const BOUNDS = 2u;
const SLOT = 5u;

fn word_of(key: u32, word: u32) -> u32 {
    return 16 + 6 * key + word;
}

fn load_float(word: u32) -> f32 {
    return bitcast<f32>(atomicLoad(&counters[word]));
}

// 1 along each axis that the grid has.
fn axes() -> vec3f {
    return vec3f(1, 1, f32(IS_3D));
}

fn largest(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn from_rows(a: vec4f, b: vec4f, c: f32) -> mat3x3f {
    return mat3x3f(a.x, a.w, b.z, a.y, b.x, b.w, a.z, b.y, c);
}

fn affine_of(own: Motion) -> mat3x3f {
    return from_rows(own.rest[0], own.rest[1], own.rest[2].x);
}

fn stress_of(own: Motion) -> mat3x3f {
    let d = own.rest[2].yzw;
    let o = own.rest[3];
    return mat3x3f(d.x, o.x, o.z, o.x, d.y, o.y, o.z, o.y, d.z);
}

// The first node of a particle's stencil, counted from the ghost.
fn first_node(position: vec3f) -> vec3u {
    let shift = f32(4 - SUPPORT) / 2;
    let last = vec3f(constants.counts) - 1 + ceil(shift);
    return min(vec3u(max(min(position / constants.spacing + shift, last), vec3f(0)) * axes()), constants.counts);
}

fn key_of(block: vec3u) -> u32 {
    return (block.z * constants.blocks.y + block.y) * constants.blocks.x + block.x;
}

fn block_of(key: u32) -> vec3u {
    return vec3u(key, key / constants.blocks.x, key / (constants.blocks.x * constants.blocks.y)) % constants.blocks;
}

// The nodes of a stencil along one axis.
struct Factors {
    weights: vec4f,
    slopes: vec4f,
    // x_i − x_p.
    arms: vec4f,
    // 1 / D.
    lightness: f32,
}

fn factors(t: f32, h: f32) -> Factors {
    var own: Factors;
    let s = 1 - t;
    var inertia = 0.25;
    if IS_GIMP {
        let x = vec2f(-1, 1) * (t - 0.5);
        let covered = clamp(x + 0.25, vec2f(0), vec2f(0.5));
        let ends = covered * covered + max(x - 0.25, vec2f(0));
        own.weights = vec4f(ends.x, 1 - ends.x - ends.y, ends.y, 0);
        own.slopes = 2 * vec4f(-covered.x, covered.x - covered.y, covered.y, 0);
        inertia = ends.x + ends.y - x.x * x.x;
    } else if SUPPORT == 2 {
        own.weights = vec4f(s, t, 0, 0);
        own.slopes = vec4f(-1, 1, 0, 0);
    } else if SUPPORT == 3 {
        own.weights = vec4f(0.5 * s * s, 0.5 + s * t, 0.5 * t * t, 0);
        own.slopes = vec4f(-s, s - t, t, 0);
    } else {
        own.weights = vec4f(s * s * s, 4 + t * t * (3 * t - 6), 4 + s * s * (3 * s - 6), t * t * t) / 6;
        own.slopes = vec4f(-0.5 * s * s, t * (1.5 * t - 2), s * (2 - 1.5 * s), 0.5 * t * t);
        inertia = 1.0 / 3;
    }
    own.slopes /= h;
    own.arms = (vec4f(1, 2, 3, 4) - f32(SUPPORT) / 2 - t) * h;
    own.lightness = 1 / (inertia * h * h);
    return own;
}

struct Stencil {
    // Its first node in the tile.
    offset: u32,
    x: Factors,
    y: Factors,
    z: Factors,
}

// The stencil of a particle in a block. Rounding cannot take it out of that block's tile.
fn stencil(position: vec3f, block: vec3u) -> Stencil {
    let first = clamp(first_node(position), block * SIDE, block * SIDE + SIDE - 1);
    let t = position / constants.spacing - (vec3f(first) - f32(4 - SUPPORT) / 2);
    let within = first % SIDE;
    var z = Factors(vec4f(1), vec4f(0), vec4f(0), 0);
    if IS_3D {
        z = factors(t.z, constants.spacing.z);
    }
    let offset = (within.z * WIDTH + within.y) * WIDTH + within.x;
    return Stencil(offset, factors(t.x, constants.spacing.x), factors(t.y, constants.spacing.y), z);
}

struct Node {
    offset: u32,
    weight: f32,
    // w (x_i − x_p), and ∇w.
    moment: vec3f,
    gradient: vec3f,
}

fn node(own: Stencil, i: u32, j: u32, k: u32) -> Node {
    let w = vec3f(own.x.weights[i], own.y.weights[j], own.z.weights[k]);
    let weight = w.x * w.y * w.z;
    let arm = vec3f(own.x.arms[i], own.y.arms[j], own.z.arms[k]);
    let slope = vec3f(own.x.slopes[i], own.y.slopes[j], own.z.slopes[k]);
    return Node(own.offset + (k * WIDTH + j) * WIDTH + i, weight, weight * arm, slope * w.yzx * w.zxy);
}

// Multiplies each column by 1 / D along its axis.
fn over_inertia(m: mat3x3f, own: Stencil) -> mat3x3f {
    return mat3x3f(m[0] * own.x.lightness, m[1] * own.y.lightness, m[2] * own.z.lightness);
}

var<workgroup> shared_running: u32;
var<workgroup> shared_block: Block;

// These two give every thread the same value, so that barriers may depend on it.
fn running_blocks(lane: u32) -> u32 {
    if lane == 0 {
        shared_running = atomicLoad(&counters[RUNNING]);
    }
    return workgroupUniformLoad(&shared_running);
}

fn block_at(slot: u32, lane: u32) -> Block {
    if lane == 0 {
        shared_block = occupied[slot];
    }
    return workgroupUniformLoad(&shared_block);
}
