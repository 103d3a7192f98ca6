// Generated from src/ by `UPDATE_HEADER=1 cargo test -p eddylab-c`.

// Interactive smoke for an app: create it, touch and tilt it, step it, and read its pixels.
//
// The caller owns every buffer, and no pointer to one is kept. Positions are shares of the
// picture's width and height, from its top left corner. A function that returns a status gives 0
// when it is done, 1 when it failed and 2 for a wrong argument; `eddylab_last_error` then says
// why. One simulation must not be used from two threads at once.

#ifndef EDDYLAB_H
#define EDDYLAB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A simulation.
typedef struct EddylabSmoke EddylabSmoke;

/// An empty, closed box of `width` by `height` cells, or null if that fails.
///
/// `solver` is a name such as "gauss-seidel+advected", or null for "auto+previous". Each step takes
/// at most `iterations` of it; 4 make the default converge. With `threads` of 1, none is started.
///
/// `solver` is null or a C string.
EddylabSmoke *eddylab_create(uint32_t width, uint32_t height, const char *solver, uint32_t iterations, uint32_t threads);

/// Frees a simulation. It may be null.
void eddylab_destroy(EddylabSmoke *smoke);

/// Starts again from rest with a picture as the smoke, cropped to the grid's proportions. Its RGBA8
/// rows run from the top, `stride` bytes apart. Alpha is ignored.
///
/// `rgba` is null or holds all the rows.
int32_t eddylab_set_image(EddylabSmoke *smoke, const uint8_t *rgba, uint32_t width, uint32_t height, size_t stride);

/// Makes the box solid wherever a mask is not zero. It has one byte a pixel, in rows from the top
/// that are `stride` bytes apart, and is stretched over the grid. A line that is thinner than a
/// cell still seals. A null mask removes all solids, and one that leaves no fluid is refused.
///
/// `mask` is null or holds all the rows.
int32_t eddylab_set_mask(EddylabSmoke *smoke, const uint8_t *mask, uint32_t width, uint32_t height, size_t stride);

/// Puts a finger down for the next step. Call it once for each finger.
///
/// If the finger has moved by `dx` and `dy` since the last step, it drags the smoke along. `radius`
/// is a share of the longer side. Each colour is the density added a second, where 1 is full.
int32_t eddylab_touch(EddylabSmoke *smoke, float x, float y, float dx, float dy, float radius, float red, float green, float blue);

/// Says where gravity points on the screen, in units of its usual strength. Upright is 0 and 1.
int32_t eddylab_tilt(EddylabSmoke *smoke, float right, float down);

/// Sets the seconds of each step from now on, in place of 1/30. It may change in every frame: call it
/// before that frame's touches.
int32_t eddylab_set_time_step(EddylabSmoke *smoke, float seconds);

/// Advances by a step, and lifts the fingers. If the flow blows up, set an image to start again.
int32_t eddylab_step(EddylabSmoke *smoke);

/// Writes one opaque RGBA8 pixel a cell, in rows from the top that are `stride` bytes apart.
///
/// `rgba` is null or has room for `length` bytes.
int32_t eddylab_read_rgba8(EddylabSmoke *smoke, uint8_t *rgba, size_t length, size_t stride);

/// Writes the velocity in the middle of each cell, as two floats: rightwards and downwards, in cells a
/// second. The rows run from the top, with no padding, so `count` is 2 × width × height.
///
/// `velocity` is null or has room for `count` floats.
int32_t eddylab_read_velocity(EddylabSmoke *smoke, float *velocity, size_t count);

/// Why the last call that failed on this thread did. It is valid until the next one fails.
const char *eddylab_last_error(void);

/// A pressure solver, for an app that has its own fluid.
typedef struct EddylabPressure EddylabPressure;

/// A solver for a closed box of `nx` by `ny` by `nz` cells, or null if that fails. In 2D, `nz` is 1.
///
/// `method` is a name such as "mgpcg", or null for "auto". It takes no guess, as the caller gives one.
///
/// `method` is null or a C string.
EddylabPressure *eddylab_pressure_create(uint32_t nx, uint32_t ny, uint32_t nz, const char *method, uint32_t threads);

/// Frees a solver. It may be null.
void eddylab_pressure_destroy(EddylabPressure *solver);

/// Sets the kind of each of the `count` cells, with x fastest: 0 is fluid, 1 solid, and 2 air, where
/// the pressure is zero. It sets the method up again, so call it only when they change.
///
/// `cells` is null or holds `count` bytes.
int32_t eddylab_pressure_set_cells(EddylabPressure *solver, const uint8_t *cells, size_t count);

/// Solves A p = b, where a row of A p is the sum over a cell's open faces of its p less its
/// neighbour's. So b is the outflow of the velocity, in cells a second, times −1 / Δt.
///
/// `rhs` and `pressure` have `count` floats, one for each cell. `pressure` holds the guess, such as the
/// last frame's answer, and receives the new one. The mean of b in each sealed region is dropped. The
/// solve stops after `iterations`, or at a relative residual of `tolerance`, which may be 0. Unless
/// `residual` is null, it receives the relative residual that is left.
///
/// Each pointer is null or as described.
int32_t eddylab_pressure_solve(EddylabPressure *solver, const float *rhs, float *pressure, size_t count, uint32_t iterations, float tolerance, float *residual);

#ifdef __cplusplus
}
#endif

#endif
