//! A pressure solve alone, on the caller's arrays.

use std::ffi::c_char;

use eddylab_solvers::grid::{Cell, Domain, Shape};
use eddylab_solvers::poisson::{Backend, Operator, Poisson, Stop, StopRule, solve};
use eddylab_solvers::{Cpu, Error};

use crate::boundary::{STANDARD, check_floats, guard, status, text};

/// A pressure solver, for an app that has its own fluid.
pub struct EddylabPressure {
    shape: Shape,
    backend: Backend<f32>,
    problem: Poisson<f32>,
}

fn with(
    solver: Option<&mut EddylabPressure>,
    work: impl FnOnce(&mut EddylabPressure) -> Result<(), Error>,
) -> i32 {
    let missing = || Error::value("the solver", "null", "from eddylab_pressure_create");
    status(guard(|| work(solver.ok_or_else(missing)?)))
}

/// A solver for a closed box of `nx` by `ny` by `nz` cells, or null if that fails. In 2D, `nz` is 1.
///
/// `method` is a name such as "mgpcg", or null for "auto". It takes no guess, as the caller gives one.
///
/// # Safety
/// `method` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_pressure_create(
    nx: u32,
    ny: u32,
    nz: u32,
    method: *const c_char,
    threads: u32,
) -> Option<Box<EddylabPressure>> {
    // SAFETY: the caller passes null or a C string.
    let method = unsafe { text(method) }.unwrap_or("auto".to_owned());
    let make = || {
        if method.contains('+') {
            return Err(Error::value("the method", format!("`{method}`"), "one with no guess"));
        }
        let shape =
            Shape::new(&[nx, ny, nz].map(|own| own as usize)[..if nz == 1 { 2 } else { 3 }])?;
        if shape.cells() > eddylab_simulation::scene::MAX_CELLS {
            let limit = format!("{} cells", eddylab_simulation::scene::MAX_CELLS);
            return Err(Error::TooLarge { what: format!("the grid {shape}"), limit });
        }
        let backend = STANDARD.backend(&method, &Cpu::new().with_threads(threads as usize)?)?;
        let problem =
            Poisson::new(Operator::grid(Domain::closed(shape)), vec![0.0; shape.cells()])?;
        Ok(Box::new(EddylabPressure { shape, backend, problem }))
    };
    guard(make).ok()
}

/// Frees a solver. It may be null.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_pressure_destroy(solver: Option<Box<EddylabPressure>>) {
    drop(solver);
}

/// Sets the kind of each of the `count` cells, with x fastest: 0 is fluid, 1 solid, and 2 air, where
/// the pressure is zero. It sets the method up again, so call it only when they change.
///
/// # Safety
/// `cells` is null or holds `count` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_pressure_set_cells(
    solver: Option<&mut EddylabPressure>,
    cells: *const u8,
    count: usize,
) -> i32 {
    with(solver, |EddylabPressure { shape, backend, problem }| {
        if cells.is_null() || count != shape.cells() {
            let found = if cells.is_null() { "null".to_owned() } else { format!("{count} bytes") };
            return Err(Error::value(
                "the array of cells",
                found,
                format!("{} bytes", shape.cells()),
            ));
        }
        // SAFETY: the caller's.
        let codes = unsafe { std::slice::from_raw_parts(cells, count) };
        let kind = |(n, &code): (usize, &u8)| {
            let known = [Cell::Fluid, Cell::Solid, Cell::Air].get(usize::from(code)).copied();
            known.ok_or_else(|| Error::value(format!("cell {n}"), code, "0, 1 or 2"))
        };
        let kinds = codes.iter().enumerate().map(kind).collect::<Result<_, _>>()?;
        let operator = Operator::grid(Domain::closed(*shape).with_cells(kinds)?);
        backend.prepare(&operator).and_then(|()| problem.set_operator(operator))
    })
}

/// Solves A p = b, where a row of A p is the sum over a cell's open faces of its p less its
/// neighbour's. So b is the outflow of the velocity, in cells a second, times −1 / Δt.
///
/// `rhs` and `pressure` have `count` floats, one for each cell. `pressure` holds the guess, such as the
/// last frame's answer, and receives the new one. The mean of b in each sealed region is dropped. The
/// solve stops after `iterations`, or at a relative residual of `tolerance`, which may be 0. Unless
/// `residual` is null, it receives the relative residual that is left.
///
/// # Safety
/// Each pointer is null or as described.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_pressure_solve(
    solver: Option<&mut EddylabPressure>,
    rhs: *const f32,
    pressure: *mut f32,
    count: usize,
    iterations: u32,
    tolerance: f32,
    residual: Option<&mut f32>,
) -> i32 {
    with(solver, |EddylabPressure { shape, backend, problem }| {
        check_floats(rhs, count, shape.cells()).and(check_floats(
            pressure,
            count,
            shape.cells(),
        ))?;
        if iterations == 0 || !(0.0..=1.0).contains(&tolerance) {
            let found = format!("{iterations} iterations or a tolerance of {tolerance}");
            return Err(Error::value("the limit", found, "at least 1, or from 0 to 1"));
        }
        // SAFETY: the caller's. They may overlap, as nothing is written until both have been copied.
        let [b, x] = [rhs, pressure].map(|own| unsafe { std::slice::from_raw_parts(own, count) });
        for (name, values) in [("rhs", b), ("pressure", x)] {
            if let Some(n) = values.iter().position(|own| !own.is_finite()) {
                return Err(Error::value(format!("{name}[{n}]"), values[n], "finite"));
            }
        }
        problem.update_rhs(|_, own| own.copy_from_slice(b));
        problem.solution_mut().copy_from_slice(x);
        problem.project_solution();
        let mut rule = StopRule::tolerance(tolerance.into()).capped(iterations as usize);
        rule.least_squares = true;
        let outcome = solve(backend, problem, rule)?;
        if let Stop::Breakdown(cause) = outcome.stop {
            return Err(Error::Failed { reason: cause.to_string() });
        }
        // SAFETY: it has room for `count` floats, and is not the solver's own array.
        unsafe { pressure.copy_from_nonoverlapping(problem.solution().as_ptr(), count) };
        residual.into_iter().for_each(|own| *own = outcome.relative_residual as f32);
        Ok(())
    })
}
