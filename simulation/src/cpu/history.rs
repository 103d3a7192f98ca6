//! The residual after each iteration of a solve.

use eddylab_solvers::poisson::{Backend, Poisson};
use eddylab_solvers::{Error, Kernel, Real};

/// The relative residual of the problem's x, and then after each of up to `iterations`.
pub fn residual_history<T: Real>(
    backend: &mut Backend<T>,
    mut problem: Poisson<T>,
    iterations: usize,
    is_interrupted: &dyn Fn() -> bool,
) -> Result<Vec<f64>, Error> {
    let (mut history, mut has_halted) = (vec![problem.relative_residual()], true);
    while history.len() <= iterations && !is_interrupted() {
        let is_fresh = has_halted;
        if is_fresh {
            backend.start(&mut problem)?;
        }
        let progress = backend.step(&mut problem, 1);
        backend.finish(&mut problem);
        has_halted = progress.halt.is_some() || progress.steps == 0;
        match progress.steps {
            0 if is_fresh => break,
            0 => {}
            _ => history.push(problem.relative_residual()),
        }
    }
    Ok(history)
}
