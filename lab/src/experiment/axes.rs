//! Every axis of a case, declared once. Experiment files, the flags of `sweep`, the columns and
//! figures of reports, and `compare` all read this table.
//!
//! A new axis needs a field of [`Case`], a row here, and the code that acts on that field.

use eddylab_simulation::scene::{GridSize, NUMBERS};
use eddylab_solvers::grid::Shape;

use super::axis::{Axis, Flag, Plotted, Scope, Subject, Value, Values};
use crate::plan::Kind;
use crate::record::{Case, Precision, Protocol, Technique};

const MANY: usize = 1_000_000_000;
const GAS: &str = "a scene of smoke or fire";
const FRAMES: &str = "pressure solvers, and any measure but `curve` and `pressure`";
const SOLVERS: &str = "pressure solvers as the backends";

/// Defaults for the rows of [`AXES`]. The axes that make up the backend need no setter.
const DEFAULT: Axis = Axis {
    name: "",
    values: Values::Methods,
    flag: None,
    set: |_, _| Ok(()),
    label: None,
    plot: None,
    applies: |_| true,
    needs: "",
    varies_scene: false,
    shrink: Value::clone,
};

const fn flag(names: &'static [&str], help: &'static str) -> Option<Flag> {
    Some(Flag { names, help })
}

/// The axis of one of a scene's [`NUMBERS`].
macro_rules! number {
    ($n:literal, $label:literal, $applies:expr, $needs:expr) => {
        Axis {
            name: NUMBERS[$n].key,
            values: match (
                NUMBERS[$n].is_whole,
                *NUMBERS[$n].range.start(),
                *NUMBERS[$n].range.end(),
            ) {
                (true, low, high) => Values::Whole(low as usize..=high as usize),
                (false, low, high) => Values::Number(low..=high),
            },
            set: |case, value| {
                Ok(_ = case.numbers.insert(NUMBERS[$n].key.to_owned(), value.number()))
            },
            label: Some(|case| or_empty(case.numbers.get(NUMBERS[$n].key))),
            plot: Some(Plotted {
                label: $label,
                is_doubling: false,
                value: |case| case.numbers.get(NUMBERS[$n].key).copied(),
            }),
            applies: $applies,
            needs: $needs,
            varies_scene: true,
            ..DEFAULT
        }
    };
}

/// Every axis, in the order of a report's columns.
#[allow(clippy::unit_arg, reason = "`Ok(field = value)` keeps each row's setter on one line")]
pub static AXES: &[Axis] = &[
    Axis {
        name: "method",
        flag: flag(
            &["methods", "solver"],
            "The methods. METHOD+GUESS ignores --guesses [default: jacobi,gauss-seidel,mgpcg, \
             with red-black for gauss-seidel if there is a GPU, or cg, pcg and multigrid for a system]",
        ),
        ..DEFAULT
    },
    Axis {
        name: "guess",
        values: Values::Guesses,
        flag: flag(&["guesses"], "The initial guesses [default: zero,advected]"),
        applies: |scope| scope.solves,
        needs: SOLVERS,
        ..DEFAULT
    },
    Axis {
        name: "technique",
        values: Values::Choice(|| Technique::ALL.map(|own| own.0).into()),
        ..DEFAULT
    },
    Axis {
        name: "scene",
        values: Values::Scenes,
        flag: flag(
            &["scenes", "scene"],
            "Built-in scenes, scene files, traces, or folders of systems [default: smoke]",
        ),
        label: Some(|case| case.scene.clone()),
        ..DEFAULT
    },
    Axis {
        name: "grid",
        values: Values::Grids,
        flag: flag(
            &["grids"],
            "The grids, such as 64x48,16x16x16. One number is a square, or a cube for a 3D \
             scene [default: the scene's own, or 64]",
        ),
        set: |case, value| Ok(case.grid = value.grid().shape(case.grid.len())?.extents().to_vec()),
        label: Some(|case| extents(&case.grid)),
        plot: Some(Plotted {
            label: "cells along a side",
            is_doubling: true,
            value: |case| Some(case.side()),
        }),
        applies: |scope| !matches!(scope.subject, Subject::Trace { has_own_grid: false, .. }),
        needs: "a scene: a trace or a system has its own grid",
        shrink: |value| Value::Grid(value.grid().quartered()),
        ..DEFAULT
    },
    Axis {
        name: "particles",
        values: Values::Whole(1..=250_000_000),
        flag: flag(
            &["particles"],
            "How many particles to time transfers on [default: as many as the grid has cells]",
        ),
        set: |case, value| Ok(case.particles = Some(value.whole())),
        label: Some(|case| or_empty(case.particles)),
        plot: Some(Plotted {
            label: "particles",
            is_doubling: false,
            value: |case| case.particles.map(|count| count as f64),
        }),
        applies: |scope| scope.subject == Subject::Cloud,
        needs: "transfers that are timed on a cloud",
        shrink: |value| value.whole().div_ceil(64).into(),
        ..DEFAULT
    },
    Axis {
        name: "screen",
        values: Values::Screens,
        set: |case, value| Ok(case.screen = value.grid().shape(2)?.size().first_chunk().copied()),
        label: Some(|case| or_empty(case.screen.map(|screen| extents(&screen)))),
        applies: |scope| scope.kind == Kind::Draw,
        needs: "a `technique`",
        shrink: |value| {
            let eighth = |own: Shape| Shape::new(&own.size().map(|n| n.div_ceil(8))[..2]);
            Value::Grid(
                value.grid().shape(2).and_then(eighth).map_or(value.grid(), GridSize::Exact),
            )
        },
        ..DEFAULT
    },
    Axis {
        name: "advection",
        values: Values::Advections,
        flag: flag(
            &["advection"],
            "Advection schemes for smoke and fire [default: each scene's own]",
        ),
        set: |case, value| Ok(case.advection = Some(value.name().to_owned())),
        label: Some(|case| or_empty(case.advection.as_ref())),
        applies: Scope::is_eulerian,
        needs: GAS,
        varies_scene: true,
        ..DEFAULT
    },
    Axis {
        name: "transfer",
        values: Values::Transfers,
        flag: flag(
            &["transfers"],
            "Particle transfers to time, or to study on the --scene of a solid. With --methods or \
             --guesses, those that liquids use",
        ),
        set: |case, value| Ok(case.transfer = Some(value.name().to_owned())),
        label: Some(|case| or_empty(case.transfer.as_ref())),
        applies: |scope| scope.solves && scope.subject == Subject::Liquid,
        needs: "a scene of a liquid, or without `method`",
        varies_scene: true,
        ..DEFAULT
    },
    Axis {
        name: "time_step",
        values: Values::Seconds(1e-6..=10.0),
        flag: flag(
            &["dt"],
            "The seconds of a frame, such as 1/60,1/30. Touches keep their times [default: each \
             scene's own]",
        ),
        set: |case, value| Ok(case.time_step = Some(value.number())),
        label: Some(|case| or_empty(case.time_step.map(fraction))),
        plot: Some(Plotted {
            label: "time step (s)",
            is_doubling: false,
            value: |case| case.time_step,
        }),
        applies: |scope| scope.is_flow(),
        needs: "a scene of a flow",
        varies_scene: true,
        ..DEFAULT
    },
    number!(
        0,
        "density ratio",
        |scope| scope.subject == Subject::TwoFluids,
        "a scene of two fluids"
    ),
    number!(1, "viscosity", Scope::is_eulerian, GAS),
    number!(2, "vorticity confinement (1/s)", Scope::is_eulerian, GAS),
    number!(3, "buoyancy", |scope| scope.subject == Subject::Gas, GAS),
    number!(4, "lift", |scope| scope.subject == Subject::Gas, GAS),
    number!(
        5,
        "gravity (m/s²)",
        |scope| matches!(scope.subject, Subject::Liquid | Subject::TwoFluids | Subject::Solid)
            && scope.kind != Kind::Pass,
        "a scene of a liquid, two fluids or a solid that moves"
    ),
    number!(6, "random obstacles", Scope::is_flow, "a scene of a flow"),
    Axis {
        name: "frames",
        values: Values::Whole(0..=1_000_000),
        set: |case, value| Ok(case.frames = value.whole()),
        label: Some(|case| or_empty(has_frames(case).then_some(case.frames))),
        ..DEFAULT
    },
    Axis {
        name: "device",
        values: Values::Devices,
        flag: flag(
            &["device", "devices"],
            "cpu, gpu, or part of the name of an adapter in `eddylab list` [default: cpu]",
        ),
        set: |case, value| Ok(case.set_device(value.name())),
        label: Some(|case| or_empty(case.screen.is_none().then_some(case.device()))),
        applies: |scope| scope.kind != Kind::Draw,
        needs: "pressure solvers or transfers",
        ..DEFAULT
    },
    Axis {
        name: "precision",
        values: Values::Choice(|| Precision::ALL.map(|own| own.0).into()),
        flag: flag(
            &["precision"],
            "The scalar types. f16 is for storage only [default: f64, or f32 if there is a GPU]",
        ),
        set: |case, value| Ok(case.precision = value.choice(&Precision::ALL)?),
        label: Some(|case| case.precision.name().to_owned()),
        ..DEFAULT
    },
    Axis {
        name: "protocol",
        values: Values::Choice(|| Protocol::ALL.map(|own| own.0).into()),
        flag: flag(
            &["protocol"],
            "Whether each backend drives its own simulation, or solves the systems of an exact \
             one [default: closed-loop]",
        ),
        set: |case, value| Ok(case.protocol = value.choice(&Protocol::ALL)?),
        label: Some(|case| or_empty(has_frames(case).then_some(case.protocol.name()))),
        ..DEFAULT
    },
    Axis {
        name: "threads",
        values: Values::Whole(1..=1024),
        flag: flag(&["threads"], "The most threads that a solver may use [default: 1]"),
        set: |case, value| Ok(case.threads = value.whole()),
        label: Some(|case| case.threads.to_string()),
        plot: Some(Plotted {
            label: "threads",
            is_doubling: true,
            value: |case| Some(case.threads as f64),
        }),
        ..DEFAULT
    },
    Axis {
        name: "tolerance",
        values: Values::Number(0.0..=1.0),
        flag: flag(
            &["tol"],
            "Relative residuals to solve to [default: 0.01, or as in `solve` for a single system, unless there are --caps]",
        ),
        set: |case, value| Ok(case.tolerance = Some(value.number())),
        label: Some(|case| {
            scientific(case.tolerance.filter(|&own| own > 0.0 || !case.is_absolute()))
        }),
        plot: Some(Plotted {
            label: "tolerance",
            is_doubling: false,
            value: |case| case.tolerance,
        }),
        applies: |scope| scope.solves && scope.kind != Kind::Pressure,
        needs: "pressure solvers, and any measure but `pressure`",
        ..DEFAULT
    },
    Axis {
        name: "atol",
        values: Values::Number(0.0..=1e300),
        flag: flag(
            &["atol"],
            "Absolute residuals ‖b − A x‖₂ to solve to. With --tol, either is enough",
        ),
        set: |case, value| Ok(case.atol = Some(value.number())),
        label: Some(|case| scientific(case.atol)),
        plot: Some(Plotted {
            label: "absolute tolerance",
            is_doubling: false,
            value: |case| case.atol,
        }),
        applies: |scope| scope.solves && !scope.is_one_system(),
        needs: FRAMES,
        ..DEFAULT
    },
    Axis {
        name: "max_divergence",
        values: Values::Number(0.0..=1e300),
        flag: flag(
            &["max-divergence"],
            "The same as the divergence that a solve may leave: its root mean square, in 1/s",
        ),
        set: |case, value| Ok(case.max_divergence = Some(value.number())),
        label: Some(|case| scientific(case.max_divergence)),
        plot: Some(Plotted {
            label: "divergence allowed (1/s)",
            is_doubling: false,
            value: |case| case.max_divergence,
        }),
        applies: |scope| scope.solves && !scope.is_one_system(),
        needs: FRAMES,
        ..DEFAULT
    },
    Axis {
        name: "cap",
        values: Values::Whole(1..=MANY),
        flag: flag(&["caps", "max-iters"], "Iterations per frame. With --tol, the upper limit"),
        set: |case, value| Ok(case.cap = Some(value.whole())),
        label: Some(|case| or_empty(case.cap)),
        plot: Some(Plotted {
            label: "iteration cap",
            is_doubling: true,
            value: |case| case.cap.map(|cap| cap as f64),
        }),
        applies: |scope| scope.solves,
        needs: SOLVERS,
        ..DEFAULT
    },
    Axis { name: "seed", values: Values::Whole(0..=MANY), ..DEFAULT },
];

/// The axis of a name.
pub fn axis(name: &str) -> Option<&'static Axis> {
    AXES.iter().find(|axis| axis.name == name)
}

/// The names of the axes that have a column in reports.
pub fn columns() -> impl Iterator<Item = &'static str> {
    AXES.iter().filter(|axis| axis.label.is_some()).map(|axis| axis.name)
}

/// A case's value in each of the [`columns`].
pub fn labels(case: &Case) -> impl Iterator<Item = String> {
    AXES.iter().filter_map(|axis| axis.label).map(|label| label(case))
}

/// Whether a case runs over frames. Timed transfers and render passes do not.
fn has_frames(case: &Case) -> bool {
    case.particles.is_none() && case.screen.is_none()
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|own| own.to_string()).unwrap_or_default()
}

fn scientific(value: Option<f64>) -> String {
    or_empty(value.map(|own| format!("{own:e}")))
}

fn extents(extents: &[usize]) -> String {
    Vec::from_iter(extents.iter().map(usize::to_string)).join("x")
}

/// Seconds as a fraction such as `1/60`, where they are one.
fn fraction(seconds: f64) -> String {
    let rate = (1.0 / seconds).round();
    match rate > 1.0 && (rate * seconds - 1.0).abs() < 1e-9 {
        true => format!("1/{rate}"),
        false => format!("{seconds:?}").trim_end_matches(".0").to_owned(),
    }
}
