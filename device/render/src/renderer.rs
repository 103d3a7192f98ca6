//! Draws layers of smoke (Kim, Song and Ko, "Interactive Fluid Simulation Method for Mobile
//! Device"), or marches rays through them (Levoy 1988).
#![allow(unsafe_code, reason = "every call into the graphics driver is unsafe")]

use std::rc::Rc;

use eddylab_lab::record::Technique;
use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use glow::{Context, HasContext, PixelUnpackData};

use crate::view::{DEPTH, VANISHING_POINT, distance, gain};

/// `highp` is optional in fragment shaders, and `mediump` is too coarse for a large texture.
const PRECISION: &str = "#ifdef GL_FRAGMENT_PRECISION_HIGH\nprecision highp float;\n#else\nprecision mediump float;\n#endif\n";

/// The shaders and the textures for one grid.
pub struct Renderer {
    gl: Rc<Context>,
    shape: Shape,
    /// The layers in each texture, along x and y.
    tiles: [usize; 2],
    program: glow::Program,
    far: Option<glow::UniformLocation>,
    corners: glow::Buffer,
    textures: Vec<glow::Texture>,
}

/// A bound RGBA8 texture of any size, which OpenGL ES 2 allows only without wrapping or mipmaps.
pub(crate) fn texture(gl: &Context, size: [usize; 2]) -> Result<glow::Texture, String> {
    // SAFETY: the context is current, and no memory is passed.
    unsafe {
        let limit = gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) as usize;
        if size[0].max(size[1]) > limit {
            return Err(format!(
                "{} by {} pixels is beyond this GPU's limit of {limit}",
                size[0], size[1]
            ));
        }
        let (texture, [width, height]) = (gl.create_texture()?, size.map(|n| n as i32));
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        for (name, value) in [
            (glow::TEXTURE_MIN_FILTER, glow::LINEAR),
            (glow::TEXTURE_MAG_FILTER, glow::LINEAR),
            (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
            (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
        ] {
            gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32);
        }
        let (format, empty) = (glow::RGBA, PixelUnpackData::Slice(None));
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            format as i32,
            width,
            height,
            0,
            format,
            glow::UNSIGNED_BYTE,
            empty,
        );
        Ok(texture)
    }
}

fn program(gl: &Context, constants: &str, fragment: &str) -> Result<glow::Program, String> {
    let sources = [
        (glow::VERTEX_SHADER, [constants, include_str!("shaders/quad.vert")].concat()),
        (glow::FRAGMENT_SHADER, [PRECISION, constants, fragment].concat()),
    ];
    // SAFETY: the context is current, and every object is its own.
    unsafe {
        let (program, mut log) = (gl.create_program()?, String::new());
        for (kind, source) in sources {
            let shader = gl.create_shader(kind)?;
            gl.shader_source(shader, &source);
            gl.compile_shader(shader);
            log += &gl.get_shader_info_log(shader);
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
        }
        gl.bind_attrib_location(program, 0, "corner");
        gl.link_program(program);
        match gl.get_program_link_status(program) {
            true => Ok(program),
            false => Err(format!(
                "the shaders do not compile: {log}{}",
                gl.get_program_info_log(program)
            )),
        }
    }
}

impl Renderer {
    /// The context must be current whenever the renderer is used or dropped.
    pub fn new(gl: &Rc<Context>, shape: Shape, technique: Technique) -> Result<Self, String> {
        let [nx, ny, layers] = shape.size();
        let across = (layers as f64).sqrt().ceil() as usize;
        let (tiles, fragment) = match technique {
            Technique::RayMarch => {
                ([across, layers.div_ceil(across)], include_str!("shaders/ray_march.frag"))
            }
            _ => ([1, 1], include_str!("shaders/slice.frag")),
        };
        let ([x, y], [columns, rows], gain) = (VANISHING_POINT, tiles, gain(layers));
        let constants = format!(
            "#define VANISHING_POINT vec2({x:?}, {y:?})\n#define DEPTH {DEPTH:?}\n#define GAIN {gain:?}\n\
             #define LAYERS {layers}\n#define CELLS vec2({nx}, {ny})\n#define TILES vec2({columns}, {rows})\n"
        );
        let program = program(gl, &constants, fragment)?;
        let textures =
            (0..layers.div_ceil(columns * rows)).map(|_| texture(gl, [nx * columns, ny * rows]));
        let (textures, square) =
            (textures.collect::<Result<_, _>>()?, [0_f32, 0., 1., 0., 0., 1., 1., 1.]);
        // SAFETY: the context is current, and the data is a slice.
        unsafe {
            let (corners, far) = (gl.create_buffer()?, gl.get_uniform_location(program, "far"));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(corners));
            gl.buffer_data_u8_slice(
                glow::ARRAY_BUFFER,
                square.map(f32::to_ne_bytes).as_flattened(),
                glow::STATIC_DRAW,
            );
            Ok(Self { gl: gl.clone(), shape, tiles, program, far, corners, textures })
        }
    }

    /// The grid that it draws.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Copies the layers into its textures.
    ///
    /// # Panics
    /// If they are of another grid.
    pub fn upload(&self, layers: &Layers) {
        assert_eq!(layers.shape(), self.shape, "layers of another grid");
        let ([nx, ny, _], [columns, rows]) = (self.shape.size(), self.tiles);
        for (layer, pixels) in layers.rgba().chunks(4 * nx * ny).enumerate() {
            let [x, y, width, height] =
                [layer % columns * nx, layer / columns % rows * ny, nx, ny].map(|n| n as i32);
            let pixels = PixelUnpackData::Slice(Some(pixels));
            // SAFETY: the context is current, and the slice holds width × height pixels.
            unsafe {
                self.gl
                    .bind_texture(glow::TEXTURE_2D, Some(self.textures[layer / (columns * rows)]));
                self.gl.tex_sub_image_2d(
                    glow::TEXTURE_2D,
                    0,
                    x,
                    y,
                    width,
                    height,
                    glow::RGBA,
                    glow::UNSIGNED_BYTE,
                    pixels,
                );
            }
        }
    }

    /// Clears the bound framebuffer to black.
    pub fn clear(&self) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.clear_color(0.0, 0.0, 0.0, 1.0);
            self.gl.clear(glow::COLOR_BUFFER_BIT);
        }
    }

    /// Draws what was uploaded into `[left, bottom, width, height]` of the bound framebuffer.
    pub fn draw(&self, viewport: [usize; 4]) {
        let (gl, [left, bottom, width, height]) = (&self.gl, viewport.map(|n| n as i32));
        // SAFETY: the context is current, and the buffer holds the four corners that are drawn.
        unsafe {
            gl.viewport(left, bottom, width, height);
            gl.use_program(Some(self.program));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.corners));
            gl.enable_vertex_attrib_array(0);
            gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
            gl.disable(glow::DITHER);
            gl.blend_func(glow::ONE, glow::ONE_MINUS_SRC_ALPHA);
            // The ray marcher blends in its shader, so its time must not include GL blending.
            if self.tiles == [1, 1] {
                gl.enable(glow::BLEND)
            } else {
                gl.disable(glow::BLEND)
            }
            for (layer, &texture) in self.textures.iter().enumerate() {
                gl.uniform_1_f32(self.far.as_ref(), distance(layer, self.textures.len()));
                gl.bind_texture(glow::TEXTURE_2D, Some(texture));
                gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4);
            }
        }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        // SAFETY: the context is current, and nothing else holds these objects.
        unsafe {
            self.textures.iter().for_each(|&texture| self.gl.delete_texture(texture));
            self.gl.delete_buffer(self.corners);
            self.gl.delete_program(self.program);
        }
    }
}
