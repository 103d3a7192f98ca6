// The host's `Combustion`, for one step.
struct Params {
    share: f32,
    steepness: f32,
    heat: f32,
    soot: f32,
    expansion: f32,
    cooling: f32,
    frequency: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
// Temperature, fuel and soot.
@group(0) @binding(10) var<storage, read_write> fields: array<Stored>;
@group(0) @binding(11) var<storage, read_write> expansion: array<f32>;

@compute @workgroup_size(LANES)
fn burn(thread: Thread) {
    for (var n = first(thread); n < grid.cells; n += stride(thread)) {
        let temperature = f32(fields[n]);
        let fuel = f32(fields[grid.cells + n]);
        let burnt = params.share * fuel * saturate(params.steepness * temperature - 1.0);
        // Advection keeps concentrations, so the expanding gas is diluted here.
        let thinning = 1.0 / (1.0 + params.expansion * burnt);
        let hot = temperature + params.heat * burnt;
        fields[n] = stored(hot / (1.0 + params.cooling * (1.0 + 0.5 * hot * hot * hot)));
        fields[grid.cells + n] = stored((fuel - burnt) * thinning);
        fields[2 * grid.cells + n] = stored((f32(fields[2 * grid.cells + n]) + params.soot * burnt) * thinning);
        expansion[n] = params.frequency * params.expansion * burnt;
    }
}
