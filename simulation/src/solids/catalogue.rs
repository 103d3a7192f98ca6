//! The built-in scenes of solids.

use eddylab_solvers::Error;
use eddylab_solvers::grid::Shape;

use super::SolidScene;
use crate::geometry::Shapes;

/// The name of each scene, and what happens in it.
pub const SCENES: [(&str, &str); 8] = [
    ("snowball", "A snowball drops onto a boulder"),
    ("collide", "Two snowballs collide in the air"),
    ("wall", "A snowball is thrown at the top of a sticky wall"),
    ("disc", "An elastic disc spins and drifts, with no gravity"),
    ("bar", "An elastic bar vibrates along its length"),
    ("sand-column", "A column of sand collapses into a turning paddle"),
    ("water-tank", "An elastic ball drops into a tank of water"),
    ("metal-beam", "A punch bends a metal beam, and withdraws"),
];

impl SolidScene {
    /// One of the [`SCENES`].
    pub fn new(name: &str) -> Result<Self, Error> {
        let (bodies, barriers, substance, grid): (&[&str], &[&str], _, _) = match name {
            "snowball" => (
                &["ball:y=0.7,radius=0.19,vy=-3"],
                &["ball:x=0.53,y=0.02,radius=0.15"],
                "snow",
                "56x42x56",
            ),
            "collide" => (
                &[
                    "ball:x=0.2,y=0.56,radius=0.18,vx=3.5,vy=1",
                    "ball:x=0.8,y=0.68,z=0.53,radius=0.15,vx=-4.5,vy=1",
                ],
                &[],
                "snow",
                "56x42x56",
            ),
            "wall" => (
                &["ball:x=0.79,y=0.52,radius=0.2,vx=-5.5,vy=0.5"],
                &["block:x=0.48,y=0.25,width=0.06,height=0.5,depth=0.8,friction=inf"],
                "snow",
                "56x42x56",
            ),
            "disc" => (&["ball:x=0.45,radius=0.25,vx=0.08,spin=10"], &[], "elastic", "48x48"),
            "bar" => (
                &["block:width=0.75,height=0.25,depth=0.25,ring=0.5"],
                &[],
                "elastic:youngs=1e4,poisson=0",
                "96x32",
            ),
            "sand-column" => (
                &["block:x=0.125,y=0.375,width=0.25,height=0.75,depth=0.5"],
                &["block:x=0.42,y=0.22,width=0.22,height=0.05,depth=0.8,spin=12"],
                "sand",
                "112x70",
            ),
            "water-tank" => (
                &[
                    "block:y=0.15,width=1,height=0.3,depth=1",
                    "ball:x=0.4,y=0.6,radius=0.13,vx=1,vy=-3+elastic:density=700",
                ],
                &[],
                "water",
                "112x70",
            ),
            "metal-beam" => (
                &["block:y=0.45,width=0.8,height=0.1,depth=0.25"],
                &[
                    "cylinder:x=0.25,y=0.3,radius=0.1",
                    "cylinder:x=0.75,y=0.3,radius=0.1",
                    "cylinder:y=0.63,radius=0.12,swing-y=-0.24,period=0.8",
                ],
                "metal:yield_stress=2e5",
                "96x48",
            ),
            _ => return Err(Error::unknown("scene", name, SCENES.map(|scene| scene.0))),
        };
        Ok(Self {
            bodies: bodies.iter().map(|text| text.parse()).collect::<Result<_, _>>()?,
            barriers: barriers.iter().map(|text| text.parse()).collect::<Result<_, _>>()?,
            gravity: if matches!(name, "disc" | "bar") { 0.0 } else { 9.81 },
            substance: substance.to_owned(),
            grid: grid.parse::<Shape>()?.extents().to_vec(),
            particles: Vec::new(),
            shapes: Shapes::new(),
        })
    }
}
