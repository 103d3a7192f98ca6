//! Checks that any backend, transfer or material must pass, whoever wrote it.

mod materials;
mod transfers;

use std::ops::Range;

pub use materials::check_material;
pub use transfers::check_transfer;

use crate::grid::{Cell, Domain, Shape, Side};
use crate::poisson::{Operator, Poisson, Stop, StopRule, converge};
use crate::{Cpu, Error, Implementation, Kernel, Real, Registry};

/// Runs the backend of this name on small problems of every kind that it accepts, in both
/// precisions, plain and tuned, and returns how many it solved. It must:
///
/// - reach a tight tolerance, as measured with the assembled matrix, three frames in a row;
/// - leave x zero outside the fluid, and return x = 0 in no iterations for b = 0;
/// - give the same answer whether it is stepped at once or bit by bit with `finish` between.
pub fn check(registry: &Registry, name: &str) -> Result<usize, Error> {
    let mut solved = 0;
    for (label, operator) in problems()? {
        for implementation in [Implementation::Plain, Implementation::Tuned] {
            let cpu = Cpu::new().with_implementation(implementation);
            let single = check_one::<f32>(registry, name, &cpu, &operator, 1e-3);
            match single.and_then(|()| check_one::<f64>(registry, name, &cpu, &operator, 1e-9)) {
                Ok(()) => solved += 1,
                Err(Error::NotApplicable { .. }) => {}
                Err(cause) => {
                    return Err(failure(format!(
                        "`{name}` ({implementation:?}) on {label}: {cause}"
                    )));
                }
            }
        }
    }
    if solved == 0 {
        Err(failure(format!("`{name}` applies to none of the problems")))
    } else {
        Ok(solved)
    }
}

fn failure(reason: String) -> Error {
    Error::Failed { reason }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(failure(otherwise())) }
}

/// Fixed values without a pattern, in `range`.
fn noise(count: usize, seed: usize, range: Range<f64>) -> impl Iterator<Item = f64> {
    let unit = move |n: usize| (((n + 1) * (n + 7 + 31 * seed)) as f64 * 0.618_033_988_75).fract();
    (0..count).map(move |n| range.start + (range.end - range.start) * unit(n))
}

fn problems() -> Result<Vec<(&'static str, Operator)>, Error> {
    use Side::{Closed, Open, Periodic};
    let closed = |extents: &[usize]| Shape::new(extents).map(Domain::closed);
    let masked = |domain: Domain| {
        let kind = |u: f64| {
            if u < 0.25 {
                Cell::Solid
            } else if u < 0.27 {
                Cell::Air
            } else {
                Cell::Fluid
            }
        };
        let cells = noise(domain.shape().cells(), 1, 0.0..1.0).map(kind).collect();
        domain.with_cells(cells)
    };
    let flat = closed(&[9, 8])?;
    let weights = (0..2)
        .map(|axis| noise(flat.shape().faces(axis).cells(), axis, 0.1..2.0).collect())
        .collect();
    let grids = [
        ("a closed box", closed(&[16, 12])?),
        ("a single row", closed(&[13, 1])?),
        ("a single column", closed(&[1, 7])?),
        ("a 3D box", closed(&[5, 7, 3])?.with_spacing(&[1.0, 0.7, 1.5])?),
        ("open sides", closed(&[11, 6])?.with_sides(&[[Open, Closed], [Open, Open]])?),
        ("periodic sides", closed(&[7, 6])?.with_sides(&[[Periodic; 2]; 2])?),
        ("obstacles and air", masked(closed(&[17, 13])?)?),
        (
            "3D obstacles",
            masked(closed(&[6, 5, 5])?.with_sides(&[[Closed; 2], [Closed; 2], [Periodic; 2]])?)?,
        ),
        ("face weights", flat.with_weights(weights)?),
    ];
    let mut problems: Vec<_> =
        grids.into_iter().map(|(label, domain)| (label, Operator::grid(domain))).collect();
    problems.push(("a matrix", Operator::matrix(problems[6].1.assemble())?));
    Ok(problems)
}

fn check_one<T: Real>(
    registry: &Registry,
    name: &str,
    cpu: &Cpu,
    operator: &Operator,
    tolerance: f64,
) -> Result<(), Error> {
    let (mut backend, matrix, n) =
        (registry.backend::<T>(name, cpu)?, operator.assemble(), operator.unknowns());
    let system = |frame: usize| {
        Poisson::new(operator.clone(), noise(n, frame, -1.0..1.0).map(T::of).collect())
    };
    let rule = StopRule::tolerance(tolerance).capped(100_000);
    for frame in 0..3 {
        let mut problem = system(frame)?;
        backend.predict(&mut problem);
        let outcome = converge(&mut backend, &mut problem, rule)?;
        backend.remember(&problem);
        require(outcome.stop == Stop::Converged, || {
            format!("in {} it ended with {outcome:?}", T::NAME)
        })?;
        let (b, x) = (problem.rhs(), problem.solution());
        let residuals = matrix
            .outer_iterator()
            .zip(b)
            .map(|(row, b)| b.wide() - row.iter().map(|(j, a)| a * x[j].wide()).sum::<f64>());
        let residual = residuals.map(|r| r * r).sum::<f64>().sqrt() / problem.rhs_norm();
        require(residual <= 1.001 * tolerance, || {
            format!("the assembled matrix leaves a residual of {residual:e}")
        })?;
        let is_fluid =
            |i: usize| operator.domain().is_none_or(|domain| domain.cell(i) == Cell::Fluid);
        require((0..n).all(|i| is_fluid(i) || x[i].is_zero()), || {
            "x is not zero outside the fluid".to_owned()
        })?;
    }

    let mut still = Poisson::new(operator.clone(), vec![T::zero(); n])?;
    let outcome = converge(&mut backend, &mut still, rule)?;
    require(outcome.iterations == 0 && outcome.stop == Stop::Converged, || {
        format!("b = 0 gave {outcome:?}")
    })?;
    backend.step(&mut still, 2);
    backend.finish(&mut still);
    require(still.solution().iter().all(|x| x.is_zero()), || {
        "b = 0 gave an x that is not zero".to_owned()
    })?;

    if backend.pace() == crate::Pace::Uninterrupted {
        return Ok(());
    }
    let mut answers = [system(0)?, system(0)?];
    for (problem, strides) in answers.iter_mut().zip([&[3][..], &[1, 2]]) {
        backend.start(problem)?;
        for &stride in strides {
            backend.step(problem, stride);
            backend.finish(problem);
        }
    }
    require(answers[0].solution() == answers[1].solution(), || {
        "3 steps differ from 1 step and then 2".to_owned()
    })
}
