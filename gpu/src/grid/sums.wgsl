// Sums over the grid, in a fixed order so that runs repeat. Each workgroup writes a partial sum, and
// a later dispatch of one workgroup adds those up.

@group(0) @binding(3) var<storage, read_write> partials: array<vec4f>;

var<workgroup> terms: array<vec4f, LANES>;
var<workgroup> subtotals: array<vec4f, 16>;

// The sum over the workgroup, in every lane.
fn group_sum(thread: Thread, term: vec4f) -> vec4f {
    terms[lane(thread)] = term;
    workgroupBarrier();
    if lane(thread) < 16 {
        var sum = vec4f(0.0);
        for (var n = lane(thread); n < LANES; n += 16) {
            sum += terms[n];
        }
        subtotals[lane(thread)] = sum;
    }
    workgroupBarrier();
    var sum = vec4f(0.0);
    for (var n = 0; n < 16; n++) {
        sum += subtotals[n];
    }
    return sum;
}

// Writes this workgroup's part of sum `number`.
fn add_up(thread: Thread, number: i32, term: vec4f) {
    let sum = group_sum(thread, term);
    if lane(thread) == 0 {
        partials[number * grid.groups + first(thread) / LANES] = sum;
    }
}

fn total(thread: Thread, number: i32) -> vec4f {
    var sum = vec4f(0.0);
    for (var n = lane(thread); n < grid.groups; n += LANES) {
        sum += partials[number * grid.groups + n];
    }
    return group_sum(thread, sum);
}
