//! The paper's renderer, in OpenGL ES 2. The same code draws through desktop EGL, Android's EGL
//! and WebGL.
//!
//! A [`Renderer`] draws layers of smoke from one fixed view, by blending or by ray marching.
//! [`composite`] is its plain twin, on the CPU. A [`Screen`] draws out of sight, and times it.

mod compositor;
#[cfg(not(target_family = "wasm"))]
mod egl;
mod renderer;
mod screen;
mod timer;
mod view;

pub use compositor::composite;
pub use glow;
pub use renderer::Renderer;
pub use screen::Screen;
