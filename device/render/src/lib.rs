//! The paper's renderer, in OpenGL ES 2. The same code draws through desktop EGL, Android's EGL
//! and WebGL.
//!
//! A [`Renderer`] draws layers of smoke from one fixed view, by blending or by ray marching.
//! [`composite`] is its CPU reference. A [`Screen`] renders offscreen, and times the pass.
//!
//! The crate is a private part of `eddylab` and `eddylab-probe`, which depend on its exact version.
//! It has no public interface.

mod compositor;
#[cfg(not(target_family = "wasm"))]
mod egl;
mod renderer;
mod screen;
mod timer;
mod view;

#[doc(hidden)]
pub use compositor::composite;
#[doc(hidden)]
pub use glow;
#[doc(hidden)]
pub use renderer::Renderer;
#[doc(hidden)]
pub use screen::Screen;
