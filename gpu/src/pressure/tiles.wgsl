// Several passes of Jacobi or red-black in one dispatch, on a 2D grid without weights. A workgroup
// keeps a tile in its own memory. Each pass spoils one more cell at the tile's edge, so tiles overlap.

const WIDTH = 64;
const HEIGHT = 32;
const CELLS_EACH = WIDTH * HEIGHT / LANES;

struct Params {
    omega: f32,
    // The diagonal of a cell with no wall, or 0 to divide by the true one.
    uniform_diagonal: f32,
    // The colour of the first pass, or −1 if every pass takes all cells.
    colour: i32,
    passes: i32,
    is_from_zero: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read_write> next: array<Stored>;

var<workgroup> tile: array<f32, WIDTH * HEIGHT>;

struct TileCell {
    value: f32,
    rhs: f32,
    gain: f32,
    bits: u32,
}

// Towards −x, +x, −y and +y.
fn conductances(bits: u32) -> vec4f {
    return select(vec4f(0.0), grid.couplings.xxyy, (vec4u(bits) & vec4u(1u, 2u, 4u, 8u)) != vec4u(0u));
}

fn load(place: vec3i) -> TileCell {
    var at = place;
    if any(grid.periodic != vec3i(0)) {
        at = select(at, modulo(at, grid.size), grid.periodic != vec3i(0));
    }
    if !is_inside(at) || !is_fluid(slot(at)) {
        return TileCell();
    }
    let n = slot(at);
    var divisor = dot(conductances(flags_of(n)), vec4f(1.0));
    divisor = select(divisor, params.uniform_diagonal, divisor > 0.0 && params.uniform_diagonal > 0.0);
    var value = 0.0;
    if params.is_from_zero == 0 {
        value = f32(x[n]);
    }
    return TileCell(value, f32(b[n]), quotient(params.omega, divisor), flags_of(n));
}

fn relaxed(own: TileCell, n: i32) -> f32 {
    let others = (vec4i(n) + vec4i(-1, 1, -WIDTH, WIDTH)) & vec4i(WIDTH * HEIGHT - 1);
    let beyond = vec4f(tile[others.x], tile[others.y], tile[others.z], tile[others.w]);
    return f32(stored(own.value + own.gain * (own.rhs - dot(conductances(own.bits), own.value - beyond))));
}

@compute @workgroup_size(LANES)
fn relax_tiles(
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    if status.is_done != 0u {
        return;
    }
    let inner = vec3i(WIDTH - 2 * params.passes, HEIGHT - 2 * params.passes, 1);
    let tiles = (grid.size + inner - 1) / inner;
    let margin = vec3i(params.passes, params.passes, 0);
    let own = vec3i(i32(local) % WIDTH, i32(local) / WIDTH, 0) - margin;
    let down = vec3i(0, LANES / WIDTH, 0);
    for (var number = i32(group.x); number < tiles.x * tiles.y; number += i32(groups.x)) {
        let corner = position_in(tiles, number) * inner;
        // A thread's cells are an even number of rows apart, so they have one colour.
        let colour = (corner.x + own.x + corner.y + own.y) & 1;
        var cells: array<TileCell, CELLS_EACH>;
        for (var k = 0; k < CELLS_EACH; k++) {
            cells[k] = load(corner + own + k * down);
        }
        for (var turn = 0; turn < params.passes; turn++) {
            for (var k = 0; k < CELLS_EACH; k++) {
                tile[i32(local) + k * LANES] = cells[k].value;
            }
            workgroupBarrier();
            if params.colour < 0 || colour == ((params.colour + turn) & 1) {
                for (var k = 0; k < CELLS_EACH; k++) {
                    cells[k].value = relaxed(cells[k], i32(local) + k * LANES);
                }
            }
            workgroupBarrier();
        }
        for (var k = 0; k < CELLS_EACH; k++) {
            let within = own + k * down;
            if all(vec3u(within) < vec3u(inner)) && is_inside(corner + within) {
                next[slot(corner + within)] = Stored(cells[k].value);
            }
        }
    }
}
