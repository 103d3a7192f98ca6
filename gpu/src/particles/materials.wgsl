// The built-in materials, in principal stretches from Jacobi rotations of F Fᵀ.

const SNOW = 1u;
const SAND = 2u;
const METAL = 3u;
const WATER = 4u;
// √(2/3).
const UNIAXIAL = 0.81649658;

struct Response {
    deformation: mat3x3f,
    stress: mat3x3f,
    // The compaction and the history.
    state: vec2f,
    modulus: f32,
}

// WGSL's log and exp may be off by more than a strain can afford, so near rest these use series.
fn strain_of(stretches: vec3f) -> vec3f {
    let x = max(abs(stretches), vec3f(1e-30));
    let s = (x - 1) / (x + 1);
    let q = s * s;
    return select(log(x), 2 * s * (1 + q * (1.0 / 3 + q * (0.2 + q / 7))), abs(s) < vec3f(0.1));
}

fn stretches_of(x: vec3f) -> vec3f {
    return select(exp(x), 1 + x * (1 + x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24 + x / 120)))), abs(x) < vec3f(0.1));
}

fn product(v: vec3f) -> f32 {
    return v.x * v.y * v.z;
}

struct Decomposition {
    // Of F Fᵀ: the diagonal, and the entry that is in neither row nor column 0, 1 and 2.
    diagonal: vec3f,
    off: vec3f,
    axes: mat3x3f,
}

// Zeroes the entry between the first two axes.
fn rotate(own: Decomposition) -> Decomposition {
    let off = select(own.off.z, 0, abs(own.off.z) < 1e-14);
    let gap = own.diagonal.y - own.diagonal.x;
    let root = sqrt(gap * gap + 4 * off * off) + 1e-14;
    let t = 2 * off / (gap + select(root, -root, gap < 0));
    let c = 1 / sqrt(t * t + 1);
    let s = t * c;
    return Decomposition(
        own.diagonal + vec3f(-t, t, 0) * off,
        vec3f(s * own.off.y + c * own.off.x, c * own.off.y - s * own.off.x, 0),
        mat3x3f(c * own.axes[0] - s * own.axes[1], s * own.axes[0] + c * own.axes[1], own.axes[2]),
    );
}

fn compose(u: mat3x3f, values: vec3f) -> mat3x3f {
    return mat3x3f(u[0] * values.x, u[1] * values.y, u[2] * values.z) * transpose(u);
}

fn respond(material: Material, f: mat3x3f, before: vec2f) -> Response {
    let b = f * transpose(f);
    var own = rotate(Decomposition(vec3f(b[0].x, b[1].y, b[2].z), vec3f(b[1].z, b[0].z, b[0].y), mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1)));
    if IS_3D {
        // Renaming the axes in turn brings each pair to the front.
        for (var turn = 1; turn < 12; turn++) {
            own = rotate(Decomposition(own.diagonal.yzx, own.off.yzx, mat3x3f(own.axes[1], own.axes[2], own.axes[0])));
        }
    }
    var trial = sqrt(max(own.diagonal, vec3f(1e-12)));
    if determinant(f) < 0 {
        let least = select(u32(trial.y < trial.x), 2u, IS_3D && trial.z < min(trial.x, trial.y));
        trial[least] *= -1;
    }

    var state = before;
    var stretches = trial;
    var strain = vec3f(0);
    if material.kind == SNOW {
        stretches = select(vec3f(1), clamp(trial, material.limits.xxx, material.limits.yyy), axes() > vec3f(0));
    } else if material.kind == WATER {
        stretches = vec3f(1);
    } else if material.kind == SAND || material.kind == METAL {
        strain = strain_of(trial);
        var trace = strain.x + strain.y + strain.z;
        let deviator = (strain - trace / f32(DIMENSIONS)) * axes();
        let shear = sqrt(dot(deviator, deviator) + 1e-30);
        var kept = shear;
        if material.kind == SAND {
            trace = min(trace + strain_of(state.xxx).x, material.limits.z);
            kept = clamp(material.limits.x - material.limits.y * trace, 0, shear);
        } else {
            let plastic = max(shear - material.limits.x - material.hardening * state.y, 0) / (1 + UNIAXIAL * material.hardening);
            state.y += UNIAXIAL * plastic;
            kept -= plastic;
        }
        if material.kind == SAND || kept < shear {
            strain = trace / f32(DIMENSIONS) * axes() + kept / shear * deviator;
            stretches = stretches_of(strain);
        }
    }
    state.x += state.x * ((product(trial) - product(stretches)) / product(stretches));

    var principal = 2 * material.mu * strain + material.lambda * (strain.x + strain.y + strain.z);
    var hardened = 1.0;
    if material.kind == WATER {
        principal = material.lambda * min(strain_of(state.xxx), vec3f(0));
    } else if material.kind <= SNOW {
        hardened = exp(clamp(material.hardening * (1 - state.x), material.limits.z, material.limits.w));
        let j = product(stretches);
        principal = hardened * (2 * material.mu * (stretches - 1) * stretches + material.lambda * (j - 1) * j);
    }
    let flowed = f + compose(own.axes, (stretches - trial) / trial) * f;
    return Response(flowed, compose(own.axes, principal * axes()), state, hardened * (material.lambda + 2 * material.mu));
}
