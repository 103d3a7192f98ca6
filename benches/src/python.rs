//! What calling a solve from Python costs.

use eddylab_solvers::poisson::{Operator, Poisson, Stop, StopRule, solve};

use crate::race::{Contender, Lap, TOLERANCE, heading, ours, problem, race, ratio, row};
use crate::{Result, program};

const CALLS: usize = 20;

/// Both go from b and the mask to x, with the set-up, and with a check of the residual at the end.
pub fn run() -> Result {
    heading("One `solve` of 256x256 in f64", &["Problem", "From Rust", "From Python", "Ratio"]);
    for geometry in ["box", "bodies"] {
        let system = problem::<f64>(geometry, "256x256")?;
        let domain = system.operator().domain().ok_or("it is a grid")?;
        std::fs::write("target/peers/b.bin", bytemuck::cast_slice(system.rhs()))?;
        std::fs::write(
            "target/peers/mask.bin",
            Vec::from_iter(domain.cells().unwrap_or_default().iter().map(|&cell| cell as u8)),
        )?;
        let (mut child, python) = program::start(
            &format!("eddylab_calls.py target/peers 256 {CALLS}"),
            1.0 / CALLS as f64,
        )?;
        let call = || -> Result {
            let mut own = Poisson::new(Operator::grid(domain.clone()), system.rhs().to_vec())?;
            let outcome = solve(&mut ours("auto", 1)?, &mut own, StopRule::tolerance(TOLERANCE))?;
            (outcome.stop == Stop::Converged).then_some(()).ok_or("it did not converge".into())
        };
        let rust: Contender = Box::new(|| {
            let mut done = Ok(());
            let lap = Lap::of_work(|| done = (0..CALLS).try_for_each(|_| call()));
            done.map(|()| Lap { solve: lap.solve / CALLS as f64, ..lap })
        });
        let [rust, python] = race(41, [rust, python]);
        child.wait()?;
        let cost = rust.speed(&python, Lap::total);
        row(&[geometry, &rust.show(), &python.show(), &ratio(cost)]);
    }
    Ok(())
}
