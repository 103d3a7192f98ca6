// The grid, its three ways to number values, and the threads that run over them.
//
// The host prepends `Stored`, which is f32 or f16, and `IS_HALF`.

override DIMENSIONS: i32 = 2;

struct Grid {
    size: vec3i,
    cells: i32,
    // Where the faces across each axis begin in an array of all faces.
    face_starts: vec3i,
    faces: i32,
    // These three are 1 or 0 for each axis.
    periodic: vec3i,
    // The workgroups of a sum over the cells.
    groups: i32,
    closed_below: vec3i,
    longest: i32,
    closed_above: vec3i,
    first_fluid: i32,
    // 1 / h².
    couplings: vec3f,
    fluid_cells: f32,
}

@group(0) @binding(1) var<uniform> grid: Grid;
// A byte for each slot.
@group(0) @binding(2) var<storage, read> flags: array<u32>;

// In a fluid cell, bit 2 × axis + upper says that this face is not a wall. In a solid cell, it says
// that the face leads to a fluid cell.
const FLUID = 64u;
// The cell is in the largest sealed region.
const SEALED = 128u;

fn flags_of(slot: i32) -> u32 {
    return (flags[slot >> 2u] >> (8u * u32(slot & 3))) & 255u;
}

fn is_fluid(slot: i32) -> bool {
    return (flags_of(slot) & FLUID) != 0u;
}

fn has_face(bits: u32, axis: i32, upper: i32) -> bool {
    return (bits & (1u << u32(2 * axis + upper))) != 0u;
}

// The nearest value that storage can hold. Rounding is explicit, as a conversion may truncate.
fn stored(value: f32) -> Stored {
    if !IS_HALF {
        return Stored(value);
    }
    let limited = clamp(value, -65504.0, 65504.0);
    let binade = max(bitcast<u32>(limited) & 0x7f800000u, 113u << 23u);
    let spacing = binade - (10u << 23u);
    return Stored(round(limited * bitcast<f32>((254u << 23u) - spacing)) * bitcast<f32>(spacing));
}

fn unit(axis: i32) -> vec3i {
    return vec3i(vec3i(0, 1, 2) == vec3i(axis));
}

fn index_in(extents: vec3i, at: vec3i) -> i32 {
    return (at.z * extents.y + at.y) * extents.x + at.x;
}

fn position_in(extents: vec3i, index: i32) -> vec3i {
    let row = i32(u32(index) / u32(extents.x));
    var plane = 0;
    if DIMENSIONS == 3 {
        plane = i32(u32(row) / u32(extents.y));
    }
    return vec3i(index - row * extents.x, row - plane * extents.y, plane);
}

// Fields of the flow are in C order.
fn cell(at: vec3i) -> i32 {
    return index_in(grid.size, at);
}

// In the vectors of a pressure system, each row holds its even cells and then its odd ones, so that
// a sweep over one colour moves only half of the bytes.
fn slot(at: vec3i) -> i32 {
    return cell(vec3i((at.x & 1) * ((grid.size.x + 1) >> 1u) + (at.x >> 1u), at.yz));
}

fn slot_position(index: i32) -> vec3i {
    let at = position_in(grid.size, index);
    let evens = (grid.size.x + 1) >> 1u;
    return vec3i(select(2 * at.x, 2 * (at.x - evens) + 1, at.x >= evens), at.yz);
}

// The face below a cell.
fn face(axis: i32, at: vec3i) -> i32 {
    return dot(grid.face_starts, unit(axis)) + index_in(grid.size + unit(axis), at);
}

struct Face {
    axis: i32,
    at: vec3i,
}

fn face_at(index: i32) -> Face {
    let axis = i32(index >= grid.face_starts.y) + i32(index >= grid.face_starts.z);
    return Face(axis, position_in(grid.size + unit(axis), index - dot(grid.face_starts, unit(axis))));
}

// Brings a cell that is less than a period outside back across the periodic sides.
fn wrapped(at: vec3i) -> vec3i {
    return at + grid.periodic * grid.size * (vec3i(at < vec3i(0)) - vec3i(at >= grid.size));
}

fn is_inside(at: vec3i) -> bool {
    return all(vec3u(at) < vec3u(grid.size));
}

// The same as `wrapped`, and then clamped to the box.
fn nearest_cell(at: vec3i) -> vec3i {
    return clamp(wrapped(at), vec3i(0), grid.size - 1);
}

// The remainder that is not negative. WGSL's `%` of a negative number differs among drivers.
fn modulo(value: vec3i, period: vec3i) -> vec3i {
    let rest = vec3i(vec3u(abs(value)) % vec3u(period));
    return select(rest, period - rest, (value < vec3i(0)) & (rest != vec3i(0)));
}

fn is_wall(own: Face) -> bool {
    let inner = min(own.at, grid.size - 1);
    let bits = flags_of(slot(inner));
    return (bits & FLUID) == 0u || !has_face(bits, own.axis, i32(any(inner != own.at)));
}

const LANES = 256;

// Every kernel loops over its items with a stride, so that any number fits in one dispatch.
struct Thread {
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}

fn first(thread: Thread) -> i32 {
    return i32(thread.id.x);
}

fn stride(thread: Thread) -> i32 {
    return i32(thread.groups.x) * LANES;
}

fn lane(thread: Thread) -> i32 {
    return first(thread) & (LANES - 1);
}
