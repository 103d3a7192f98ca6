//! Bodies, colliders and materials, from text. Places and sides are shares of the box along each
//! axis, a radius is a share of its shortest side, and speeds are in metres a second.

use std::array::from_fn;
use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Collider, Grid, Material, Surface};

use crate::syntax::slots::{Slot, each, fill};

#[derive(Debug, Clone, PartialEq)]
struct Form {
    centre: [f64; 3],
    extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
enum Extent {
    Ball(f64),
    Block([f64; 3]),
    Plane([f64; 3]),
}

impl Form {
    /// Parses one of the first `kinds` of ball, block and plane. `own` has the caller's options.
    fn parse<'a>(
        text: &str,
        kinds: usize,
        own: impl Iterator<Item = Slot<'a>>,
    ) -> Result<Self, Error> {
        let (kind, options) = text.split_once(':').unwrap_or((text, ""));
        let known = [
            ("ball", Extent::Ball(0.14)),
            ("block", Extent::Block([0.25; 3])),
            ("plane", Extent::Plane([0.0, 1.0, 0.0])),
        ];
        let found = known[..kinds].iter().find(|known| known.0 == kind.trim());
        let unknown = || Error::unknown("shape", kind, known[..kinds].iter().map(|known| known.0));
        let (mut centre, mut extent) = ([0.5; 3], found.ok_or_else(unknown)?.1.clone());
        let sizes = match &mut extent {
            Extent::Ball(radius) => each(&["radius"], std::slice::from_mut(radius), 0.0..=10.0),
            Extent::Block(sides) => each(&["width", "height", "depth"], sides, 0.0..=10.0),
            Extent::Plane(normal) => each(&["nx", "ny", "nz"], normal, -1e3..=1e3),
        };
        let mut slots: Vec<Slot> =
            each(&["x", "y", "z"], &mut centre, -10.0..=10.0).chain(sizes).collect();
        for slot in own {
            slots.push(slot);
        }
        fill(kind, options, slots)?;
        Ok(Self { centre, extent })
    }

    fn centre<const D: usize>(&self, grid: &Grid<D>) -> [f64; D] {
        from_fn(|a| self.centre[a] * grid.size()[a])
    }

    fn surface<const D: usize>(&self, grid: &Grid<D>) -> Surface<D> {
        let centre = self.centre(grid);
        match self.extent {
            Extent::Ball(radius) => Surface::Sphere {
                centre,
                radius: radius * grid.size().into_iter().fold(f64::MAX, f64::min),
            },
            Extent::Block(sides) => {
                Surface::Box { centre, size: from_fn(|a| sides[a] * grid.size()[a]) }
            }
            Extent::Plane(normal) => {
                Surface::Plane { point: centre, normal: from_fn(|a| normal[a]) }
            }
        }
    }
}

/// A `ball` or a `block` of material, as in `ball:x=0.3,y=0.6,radius=0.1,vx=2,spin=5`. It spins
/// about z in radians a second, and `ring` sets it vibrating along x with that speed at its ends.
#[derive(Debug, Clone, PartialEq)]
pub struct Body {
    form: Form,
    /// vx, vy, vz, spin and ring.
    motion: [f64; 5],
}

impl FromStr for Body {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut motion = [0.0; 5];
        let form = Form::parse(
            text,
            2,
            each(&["vx", "vy", "vz", "spin", "ring"], &mut motion, -1e3..=1e3),
        )?;
        Ok(Self { form, motion })
    }
}

impl Body {
    pub(crate) fn surface<const D: usize>(&self, grid: &Grid<D>) -> Surface<D> {
        self.form.surface(grid)
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.motion == [0.0; 5]
    }

    /// Its lower and its upper bounds.
    pub(super) fn bounds<const D: usize>(&self, grid: &Grid<D>) -> [[f64; D]; 2] {
        let reach = match self.surface(grid) {
            Surface::Box { size, .. } => size.map(|side| side / 2.0),
            Surface::Sphere { radius, .. } => [radius; D],
            _ => [0.0; D],
        };
        [-1.0, 1.0].map(|side| from_fn(|a| self.form.centre(grid)[a] + side * reach[a]))
    }

    /// The velocity at a point, and its gradient.
    pub(crate) fn motion<const D: usize>(
        &self,
        grid: &Grid<D>,
        at: [f64; D],
    ) -> ([f64; D], [[f64; D]; D]) {
        let ([vx, vy, vz, spin, ring], centre) = (self.motion, self.form.centre(grid));
        let wavenumber = std::f64::consts::FRAC_PI_2 / (self.bounds(grid)[1][0] - centre[0]);
        let (sin, cos) = (wavenumber * (at[0] - centre[0])).sin_cos();
        let velocity =
            [vx - spin * (at[1] - centre[1]) + ring * sin, vy + spin * (at[0] - centre[0]), vz];
        let gradient = [[ring * wavenumber * cos, -spin, 0.0], [spin, 0.0, 0.0], [0.0; 3]];
        (from_fn(|a| velocity[a]), from_fn(|a| from_fn(|b| gradient[a][b])))
    }
}

/// A still `ball`, `block` or `plane`, as in `plane:y=0.2,nx=0.3,ny=1,friction=0.2`. A `friction`
/// of `inf` is sticky.
#[derive(Debug, Clone, PartialEq)]
pub struct ColliderShape {
    form: Form,
    friction: f64,
}

impl FromStr for ColliderShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut friction = 0.4;
        let form =
            Form::parse(text, 3, [("friction", &mut friction, 0.0..=f64::INFINITY)].into_iter())?;
        Ok(Self { form, friction })
    }
}

impl ColliderShape {
    pub(super) fn collider<const D: usize>(&self, grid: &Grid<D>) -> Result<Collider<D>, Error> {
        match self.form.surface(grid) {
            Surface::Plane { normal, .. } if normal == [0.0; D] => {
                Err(Error::value("a plane's normal", "zero", "a direction"))
            }
            surface => Ok(Collider::new(surface, self.friction)),
        }
    }
}

/// `snow` or `elastic`, as in `snow:youngs=1e5,stretch=5e-3`.
#[derive(Debug, Clone, PartialEq)]
pub struct SolidMaterial {
    pub(super) material: Material,
    /// In kg / m³.
    pub density: f64,
}

impl FromStr for SolidMaterial {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (kind, options) = text.split_once(':').unwrap_or((text, ""));
        let (mut material, mut density) = match kind.trim() {
            "snow" => (Material::SNOW, 400.0),
            "elastic" => (Material::ELASTIC, 400.0),
            other => return Err(Error::unknown("material", other, ["snow", "elastic"])),
        };
        let mut slots = vec![
            ("youngs", &mut material.youngs_modulus, 0.0..=1e12),
            ("poisson", &mut material.poissons_ratio, 0.0..=0.499),
            ("density", &mut density, 1e-3..=1e6),
        ];
        if let Some(strains) = &mut material.yield_strains {
            slots.extend(each(&["compression", "stretch"], strains, 0.0..=0.9));
            slots.push(("hardening", &mut material.hardening, 0.0..=100.0));
        }
        fill(kind, options, slots)?;
        Ok(Self { material, density })
    }
}
