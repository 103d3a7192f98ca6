//! Interactive smoke for an app: create it, touch and tilt it, step it, and read its pixels.
//!
//! The caller owns every buffer, and no pointer to one is kept. Positions are shares of the
//! picture's width and height, from its top left corner. A function that returns a status gives 0
//! when it is done, 1 when it failed and 2 for a wrong argument; `eddylab_last_error` then says
//! why. One simulation must not be used from two threads at once.
#![allow(unsafe_code, reason = "the boundary with C: exported names, and the caller's pointers")]

#[cfg(panic = "abort")]
compile_error!(
    "a panic must unwind to be stopped at the boundary: build this crate with --release"
);

mod boundary;
mod pressure;

use std::ffi::c_char;

use boundary::{STANDARD, guard, rows, status, text};
use eddylab_simulation::executor::{Clock, Limits, Platform};
use eddylab_simulation::scene::{Picture, Stroke, solid_cells};
use eddylab_simulation::{Engine, block_on};
use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error, Registry};

/// A simulation.
pub struct EddylabSmoke {
    engine: Engine<'static>,
    layers: Layers,
}

/// Runs `work` on a simulation that may be null.
fn with(
    smoke: Option<&mut EddylabSmoke>,
    work: impl FnOnce(&mut EddylabSmoke) -> Result<(), Error>,
) -> i32 {
    status(guard(|| {
        work(smoke.ok_or_else(|| Error::value("the simulation", "null", "from eddylab_create"))?)
    }))
}

/// An empty, closed box of `width` by `height` cells, or null if that fails.
///
/// `solver` is a name such as "gauss-seidel+advected", or null for "auto+previous". Each step takes
/// at most `iterations` of it; 4 make the default converge. With `threads` of 1, none is started.
///
/// # Safety
/// `solver` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_create(
    width: u32,
    height: u32,
    solver: *const c_char,
    iterations: u32,
    threads: u32,
) -> Option<Box<EddylabSmoke>> {
    // SAFETY: the caller passes null or a C string.
    let solver = unsafe { text(solver) };
    create(
        &STANDARD,
        [width, height],
        solver.as_deref().unwrap_or("auto+previous"),
        iterations,
        threads,
    )
}

/// [`eddylab_create`] with any registry, for a crate that exports its own constructor.
pub fn create(
    registry: &'static Registry,
    size: [u32; 2],
    solver: &str,
    iterations: u32,
    threads: u32,
) -> Option<Box<EddylabSmoke>> {
    let make = || {
        if iterations == 0 {
            return Err(Error::value("the number of iterations", 0, "at least 1"));
        }
        let (shape, cpu) = (
            Shape::new(&size.map(|cells| cells as usize))?,
            Cpu::new().with_threads(threads as usize)?,
        );
        let solver = (solver, Limits::iterations(iterations as usize));
        let engine = Engine::new(
            Platform::cpu(registry),
            ("empty", shape, &Default::default()),
            solver,
            &cpu,
        )?;
        Ok(Box::new(EddylabSmoke { engine, layers: Layers::new(shape) }))
    };
    guard(make).ok()
}

/// Frees a simulation. It may be null.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_destroy(smoke: Option<Box<EddylabSmoke>>) {
    drop(smoke);
}

/// Starts again from rest with a picture as the smoke, cropped to the grid's proportions. Its RGBA8
/// rows run from the top, `stride` bytes apart. Alpha is ignored.
///
/// # Safety
/// `rgba` is null or holds all the rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_set_image(
    smoke: Option<&mut EddylabSmoke>,
    rgba: *const u8,
    width: u32,
    height: u32,
    stride: usize,
) -> i32 {
    with(smoke, |smoke| {
        // SAFETY: the caller passes null, or a buffer that holds all the rows.
        let rows = unsafe { rows(rgba, [width, height], 4, stride) }?;
        let rgb =
            rows.flat_map(|row| row.chunks(4)).flat_map(|pixel| &pixel[..3]).copied().collect();
        block_on(smoke.engine.set_picture(Picture::new([width as usize, height as usize], rgb)?))
    })
}

/// Makes the box solid wherever a mask is not zero. It has one byte a pixel, in rows from the top
/// that are `stride` bytes apart, and is stretched over the grid. A line that is thinner than a
/// cell still seals. A null mask removes all solids, and one that leaves no fluid is refused.
///
/// # Safety
/// `mask` is null or holds all the rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_set_mask(
    smoke: Option<&mut EddylabSmoke>,
    mask: *const u8,
    width: u32,
    height: u32,
    stride: usize,
) -> i32 {
    with(smoke, |EddylabSmoke { engine, .. }| {
        let rows: Vec<&[u8]> = match mask.is_null() {
            true => vec![&[0]],
            // SAFETY: the caller passes null, or a buffer that holds all the rows.
            false => unsafe { rows(mask, [width, height], 1, stride) }?.collect(),
        };
        let size = [rows[0].len(), rows.len()];
        block_on(engine.set_solids(&solid_cells(engine.shape(), size, &|[i, j]| rows[j][i] != 0)))
    })
}

/// Puts a finger down for the next step. Call it once for each finger.
///
/// If the finger has moved by `dx` and `dy` since the last step, it drags the smoke along. `radius`
/// is a share of the longer side. Each colour is the density added a second, where 1 is full.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_touch(
    smoke: Option<&mut EddylabSmoke>,
    x: f32,
    y: f32,
    dx: f32,
    dy: f32,
    radius: f32,
    red: f32,
    green: f32,
    blue: f32,
) -> i32 {
    let place = |x: f32, y: f32| [f64::from(x), 1.0 - f64::from(y), 0.5];
    let mut stroke = Stroke::tap(0, place(x, y));
    (stroke.to, stroke.stirs) = (place(x + dx, y + dy), dx != 0.0 || dy != 0.0);
    (stroke.radius, stroke.source) = (radius.into(), [red, green, blue].map(f64::from));
    with(smoke, |smoke| smoke.engine.touch(&stroke))
}

/// Says where gravity points on the screen, in units of its usual strength. Upright is 0 and 1.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_tilt(smoke: Option<&mut EddylabSmoke>, right: f32, down: f32) -> i32 {
    with(smoke, |smoke| smoke.engine.set_gravity([right.into(), (-down).into(), 0.0]))
}

/// Sets the seconds of each step from now on, in place of 1/30. It may change in every frame: call it
/// before that frame's touches.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_set_time_step(smoke: Option<&mut EddylabSmoke>, seconds: f32) -> i32 {
    with(smoke, |smoke| block_on(smoke.engine.set_time_step(seconds.into())))
}

/// Advances by a step, and lifts the fingers. If the flow blows up, set an image to start again.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_step(smoke: Option<&mut EddylabSmoke>) -> i32 {
    with(smoke, |smoke| block_on(smoke.engine.step(Clock::Wall)).map(drop))
}

/// Writes one opaque RGBA8 pixel a cell, in rows from the top that are `stride` bytes apart.
///
/// # Safety
/// `rgba` is null or has room for `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_read_rgba8(
    smoke: Option<&mut EddylabSmoke>,
    rgba: *mut u8,
    length: usize,
    stride: usize,
) -> i32 {
    with(smoke, |EddylabSmoke { engine, layers }| {
        let [nx, ny, _] = engine.shape().size();
        let needed = boundary::extent(rgba, [nx as u32, ny as u32], 4, stride)?;
        if length < needed {
            return Err(Error::value("the buffer's length", length, format!("at least {needed}")));
        }
        layers.show(block_on(engine.flow())?);
        for (number, row) in layers.rgba().chunks(4 * nx).enumerate() {
            // SAFETY: the last row ends at `needed`, and the caller's buffer is not the layers'.
            unsafe { rgba.add(number * stride).copy_from_nonoverlapping(row.as_ptr(), row.len()) };
        }
        Ok(())
    })
}

/// Writes the velocity in the middle of each cell, as two floats: rightwards and downwards, in cells a
/// second. The rows run from the top, with no padding, so `count` is 2 × width × height.
///
/// # Safety
/// `velocity` is null or has room for `count` floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn eddylab_read_velocity(
    smoke: Option<&mut EddylabSmoke>,
    velocity: *mut f32,
    count: usize,
) -> i32 {
    with(smoke, |EddylabSmoke { engine, .. }| {
        let (shape, [nx, ny, _]) = (engine.shape(), engine.shape().size());
        boundary::check_floats(velocity, count, 2 * shape.cells())?;
        let faces = block_on(engine.flow())?.velocity();
        for (n, at) in (0..ny).rev().flat_map(|j| (0..nx).map(move |i| [i, j, 0])).enumerate() {
            let middle = |axis: usize| {
                let (own, lower) = (faces.component(axis), shape.faces(axis).index(at));
                0.5 * (own[lower] + own[lower + [1, nx][axis]])
            };
            // SAFETY: there are two floats for each cell.
            unsafe { velocity.cast::<[f32; 2]>().add(n).write([middle(0), -middle(1)]) };
        }
        Ok(())
    })
}

/// Why the last call that failed on this thread did. It is valid until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn eddylab_last_error() -> *const c_char {
    boundary::last_error()
}
