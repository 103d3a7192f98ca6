// The pictures of `View`, as RGBA8 in rows from the top.

struct Params {
    obstacle: vec3f,
    // The smoke, the pressure or the divergence.
    view: u32,
    // The divergence that shows as black, and as brightest.
    divergences: vec2f,
    is_fire: u32,
    pitch: i32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(10) var<storage, read> fields: array<Stored>;
@group(0) @binding(11) var<storage, read> x: array<Stored>;
@group(0) @binding(12) var<storage, read> velocity: array<Stored>;
@group(0) @binding(13) var<storage, read> expansion: array<f32>;
// The mean of the largest sealed region, and the peak without it.
@group(0) @binding(14) var<storage, read_write> pressure_range: vec2f;
@group(0) @binding(15) var<storage, read_write> pixels: array<u32>;

var<workgroup> peaks: array<f32, LANES>;

fn sealed(slot: i32) -> f32 {
    return f32((flags_of(slot) & SEALED) != 0u);
}

// In one workgroup.
@compute @workgroup_size(LANES)
fn find_pressure_range(thread: Thread) {
    var sum = vec4f(0.0);
    for (var n = lane(thread); n < grid.cells; n += LANES) {
        sum += sealed(n) * vec4f(f32(x[n]), 1.0, 0.0, 0.0);
    }
    sum = group_sum(thread, sum);
    let mean = sum.x / max(sum.y, 1.0);
    var peak = 1e-30;
    for (var n = lane(thread); n < grid.cells; n += LANES) {
        peak = max(peak, abs(f32(x[n]) - mean * sealed(n)));
    }
    peaks[lane(thread)] = peak;
    workgroupBarrier();
    if lane(thread) == 0 {
        for (var n = 1; n < LANES; n++) {
            peak = max(peak, peaks[n]);
        }
        pressure_range = vec2f(mean, peak);
    }
}

fn shade(value: f32) -> vec3f {
    let hue = select(vec3f(1.0, 0.5, 0.1), vec3f(0.15, 0.55, 1.0), value < 0.0);
    let size = min(abs(value), 1.0);
    return size * (hue + (1.0 - hue) * 0.6 * size * size * size);
}

// The glow of Wien's law, over the grey of the soot.
fn flame(temperature: f32, soot: f32) -> vec3f {
    let hot = clamp(temperature, 0.0, 3.0);
    let coldness = 14388.0 * (1.0 / (300.0 + 1e3 * hot) - 1.0 / 4500.0);
    let hue = exp(coldness * (1.0 / 0.61 - 1.0 / vec3f(0.61, 0.55, 0.465)));
    let glow = 1.0 - exp(-1.8 * hot * hot * hot * hue);
    return glow + 0.45 * soot / (soot + 0.25) * (1.0 - glow.x) * (1.0 - glow);
}

fn colour(at: vec3i) -> vec3f {
    if !is_fluid(slot(at)) {
        return params.obstacle;
    }
    let n = cell(at);
    if params.view == 1u {
        return shade((f32(x[slot(at)]) - pressure_range.x * sealed(slot(at))) / pressure_range.y);
    }
    if params.view == 2u {
        var left = 0.0;
        for (var axis = 0; axis < 2; axis++) {
            left += f32(velocity[face(axis, at + unit(axis))]) - f32(velocity[face(axis, at)]);
        }
        if params.is_fire != 0u {
            left -= expansion[n];
        }
        let least = params.divergences.x;
        return shade(sign(left) * log(max(abs(left) / least, 1.0)) / log(params.divergences.y / least));
    }
    let own = vec3f(f32(fields[n]), f32(fields[grid.cells + n]), f32(fields[2 * grid.cells + n]));
    if params.is_fire != 0u {
        return flame(own.x, own.z);
    }
    return own;
}

@compute @workgroup_size(LANES)
fn paint(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let at = position_in(grid.size, n);
        pixels[(grid.size.y - 1 - at.y) * params.pitch + at.x] = pack4x8unorm(vec4f(colour(at), 1.0));
    }
}
