//! The physics against exact and published values, one case a file. All run on the same parts as
//! the scenes: in f64, or for a gas or a solid on a GPU in f32.

mod bar;
mod cavity;
mod collapse;
mod cylinder;
mod dam_break;
mod finding;
mod incline;
mod slotted_disc;
mod standing_wave;
mod still_tank;
mod taylor_green;
mod test_flow;
mod test_solid;

use eddylab_simulation::executor::Platform;
use eddylab_solvers::{Cpu, Error};
pub use finding::{Bound, Chart, Check, Curve, Finding};

type Case = fn(&Study) -> Result<Finding, Error>;

const CASES: [(&str, Case); 10] = [
    ("cavity", cavity::run),
    ("cylinder", cylinder::run),
    ("taylor-green", taylor_green::run),
    ("slotted-disc", slotted_disc::run),
    ("still-tank", still_tank::run),
    ("standing-wave", standing_wave::run),
    ("dam-break", dam_break::run),
    ("collapse", collapse::run),
    ("bar", bar::run),
    ("incline", incline::run),
];

/// How the cases are run.
pub struct Study<'a> {
    platform: Platform<'a>,
    cpu: Cpu,
    /// The backend that solves for the pressure.
    pub solver: String,
    /// The cells along the longest side, or across the channel of the cylinder, in place of each case's own.
    pub side: Option<usize>,
    /// The Reynolds numbers of the cavity. With none, it runs those that have published values.
    pub reynolds: Vec<f64>,
    /// Coarser grids or shorter runs, held to the same tolerances.
    pub is_quick: bool,
}

impl<'a> Study<'a> {
    /// A study at full size, with the default solver.
    pub fn new(platform: Platform<'a>, cpu: Cpu) -> Self {
        let solver = "auto+previous".to_owned();
        Self { platform, cpu, solver, side: None, reynolds: Vec::new(), is_quick: false }
    }

    /// The names of the cases.
    pub fn cases() -> [&'static str; 10] {
        CASES.map(|case| case.0)
    }

    /// Runs one case. A value out of tolerance is not an error: the finding reports it.
    pub fn run(&self, name: &str) -> Result<Finding, Error> {
        let case = CASES.iter().find(|case| case.0 == name);
        case.ok_or_else(|| Error::unknown("case", name, Self::cases()))?.1(self)
    }

    fn is_on_gpu(&self) -> bool {
        self.platform.executor.adapter().is_some()
    }

    fn side(&self, full: usize, quick: usize) -> usize {
        self.side.unwrap_or(if self.is_quick { quick } else { full })
    }
}

/// Every scheme that differs in its order or its kind.
const SCHEMES: [&str; 6] = [
    "semi-lagrangian",
    "semi-lagrangian:order=2",
    "semi-lagrangian:interpolation=cubic",
    "semi-lagrangian:interpolation=cubic,order=2",
    "maccormack",
    "maccormack:order=2",
];

const TRANSFERS: [&str; 2] = ["flip:spline=linear", "apic:spline=linear"];
