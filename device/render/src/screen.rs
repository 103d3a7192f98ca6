//! Offscreen rendering, to time the pass or to read its pixels.
#![allow(unsafe_code, reason = "every call into the graphics driver is unsafe")]

use std::rc::Rc;

use eddylab_lab::harness::{DrawTimer, Repetition};
use eddylab_lab::record::Technique;
use eddylab_lab::record::{GpuClock, Graphics};
use eddylab_lab::statistics::median;
use eddylab_solvers::flow::Layers;
use glow::{Context, HasContext, PixelPackData};

use crate::renderer::{Renderer, texture};
use crate::timer;

/// Renderers that run on the CPU have one of these in their name.
const SOFTWARE: [&str; 6] =
    ["llvmpipe", "softpipe", "swiftshader", "swrast", "software", "basic render"];

/// Timer queries are trusted if their time over the wall-clock time is in this range.
const AGREEMENT: std::ops::Range<f64> = 0.5..2.0;

/// An OpenGL ES context on which the harness times offscreen draws.
pub struct Screen {
    gl: Rc<Context>,
    graphics: Graphics,
}

/// An offscreen render target.
struct Target<'a> {
    gl: &'a Context,
    size: [usize; 2],
    framebuffer: glow::Framebuffer,
    texture: glow::Texture,
}

impl<'a> Target<'a> {
    fn new(gl: &'a Context, size: [usize; 2]) -> Result<Self, String> {
        let texture = texture(gl, size)?;
        // SAFETY: the context is current, and both objects are its own.
        unsafe {
            let target = Self { gl, size, framebuffer: gl.create_framebuffer()?, texture };
            target.bind();
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                Some(texture),
                0,
            );
            match gl.check_framebuffer_status(glow::FRAMEBUFFER) {
                glow::FRAMEBUFFER_COMPLETE => Ok(target),
                status => Err(format!(
                    "the GPU cannot draw to {} by {} pixels ({status:#x})",
                    size[0], size[1]
                )),
            }
        }
    }

    fn bind(&self) {
        // SAFETY: the context is current.
        unsafe { self.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer)) };
    }

    fn fill(&self, renderer: &Renderer) {
        renderer.clear();
        renderer.draw([0, 0, self.size[0], self.size[1]]);
    }
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and nothing else holds these objects.
        unsafe {
            self.gl.delete_framebuffer(self.framebuffer);
            self.gl.delete_texture(self.texture);
        }
    }
}

impl Screen {
    /// A screen on a context that stays current. `renderer` replaces the `GL_RENDERER` string,
    /// which browsers hide. It uses a GPU's timer queries where they can be trusted.
    pub fn new(gl: Rc<Context>, renderer: Option<String>) -> Self {
        let mut graphics = Graphics::default();
        // SAFETY: the context is current.
        graphics.renderer =
            renderer.unwrap_or_else(|| unsafe { gl.get_parameter_string(glow::RENDERER) });
        graphics.software =
            SOFTWARE.iter().any(|name| graphics.renderer.to_lowercase().contains(name));
        Self { gl, graphics }.with_clock(GpuClock::Auto)
    }

    /// A screen on this machine's EGL, or why there is none. It belongs to the calling thread.
    #[cfg(not(target_family = "wasm"))]
    pub fn headless(clock: GpuClock) -> Result<Self, String> {
        let screen = Self::new(Rc::new(crate::egl::context()?), None).with_clock(clock);
        match clock == GpuClock::Queries && !screen.graphics.timer_queries {
            true => Err(format!("{} has no working timer queries", screen.graphics.renderer)),
            false => Ok(screen),
        }
    }

    fn with_clock(mut self, clock: GpuClock) -> Self {
        // WebGL gives a query's result only after a return to the event loop.
        let is_offered = !cfg!(target_family = "wasm")
            && self.gl.supported_extensions().contains("GL_EXT_disjoint_timer_query");
        // SAFETY: the context is current.
        let version = || unsafe { self.gl.get_parameter_string(glow::VERSION) };
        self.graphics.timer_queries = is_offered
            && match clock {
                GpuClock::Readback => false,
                // The extension allows a counter of zero bits, which measures nothing.
                GpuClock::Queries => self.query_over_readback().is_some_and(|share| share > 0.0),
                GpuClock::Auto => {
                    timer::is_trusted(&self.graphics, &version())
                        && self.query_over_readback().is_some_and(|own| AGREEMENT.contains(&own))
                }
            };
        self
    }

    /// The time of one large pass by a timer query, over its time by the wall clock.
    fn query_over_readback(&self) -> Option<f64> {
        let layers = Layers::new("16x16x8".parse().ok()?);
        let (target, renderer) = self.set_up(&layers, Technique::Slices, [1024; 2]).ok()?;
        let pass = || target.fill(&renderer);
        let by_wall = timer::by_readback(&self.gl, pass);
        let queries = (0..5).filter_map(|_| timer::by_query(&self.gl, pass));
        Some(median(queries.map(|own| own[0])) / by_wall)
    }

    fn set_up(
        &self,
        layers: &Layers,
        technique: Technique,
        size: [usize; 2],
    ) -> Result<(Target<'_>, Renderer), String> {
        Ok((Target::new(&self.gl, size)?, Renderer::new(&self.gl, layers.shape(), technique)?))
    }

    /// The RGBA8 pixels of some layers, in rows from the top.
    pub fn pixels(
        &self,
        layers: &Layers,
        technique: Technique,
        size: [usize; 2],
    ) -> Result<Vec<u8>, String> {
        let ((target, renderer), mut pixels) =
            (self.set_up(layers, technique, size)?, vec![0; 4 * size[0] * size[1]]);
        renderer.upload(layers);
        target.fill(&renderer);
        let ([width, height], out) =
            (size.map(|n| n as i32), PixelPackData::Slice(Some(&mut pixels)));
        // SAFETY: the context is current, and the slice holds width × height pixels.
        unsafe { self.gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, out) };
        Ok(pixels.rchunks(4 * size[0]).flatten().copied().collect())
    }
}

impl DrawTimer for Screen {
    fn graphics(&self) -> Graphics {
        self.graphics.clone()
    }

    fn prepare<'a>(
        &'a self,
        layers: &'a Layers,
        technique: Technique,
        screen: [usize; 2],
    ) -> Result<Repetition<'a>, String> {
        let ((target, renderer), gl) = (self.set_up(layers, technique, screen)?, &*self.gl);
        Ok(Box::new(move || {
            let (upload, draw) = (|| renderer.upload(layers), || target.fill(&renderer));
            target.bind();
            if !self.graphics.timer_queries {
                return Some([timer::by_readback(gl, upload), timer::by_readback(gl, draw)]);
            }
            // A driver may copy the pixels on the CPU, where the GPU's clock does not see it.
            let [on_gpu, on_cpu] = timer::by_query(gl, upload)?;
            Some([on_gpu.max(on_cpu), timer::by_query(gl, draw)?[0]])
        }))
    }
}
