//! The built-in scenes.

use eddylab_solvers::Error;
use fastrand::Rng;

use super::sunset::SUNSET;
use super::{Props, Stroke};

/// The name of each scene, and what happens in it.
pub const SCENES: [(&str, &str); 7] = [
    ("smoke", "The paper's scene: a picture dissolves while fingers add smoke"),
    ("dissolve", "A picture dissolves, untouched"),
    ("touch", "Two fingers at once add heavy smoke to an empty box"),
    ("vortices", "Three sources of light smoke roll up into vortices"),
    ("obstacles", "`smoke` around two balls and a thin shelf"),
    ("paddle", "`smoke` stirred by a paddle, which changes the system as it swings"),
    ("empty", "Nothing, for your own picture, touches and obstacles"),
];

/// What a scene holds unless the user says otherwise.
pub(super) fn defaults(name: &str, rng: &mut Rng) -> Result<Props, Error> {
    let picture = || Props { picture: Some(SUNSET.clone()), ..Props::default() };
    let mut smoke = |obstacles: &[&str]| -> Result<Props, Error> {
        let obstacles = obstacles.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
        let touches = Some((0..8).map(|n| random_stroke(n, rng)).collect());
        Ok(Props { touches, obstacles, ..picture() })
    };
    match name {
        "smoke" => smoke(&[]),
        "dissolve" => Ok(picture()),
        "empty" => Ok(Props::default()),
        "touch" => {
            let fingers = [(0.15, 0.5, [9.0, 3.0, 0.5]), (0.85, 0.6, [0.5, 4.0, 9.0])];
            let touches = fingers.map(|(x, to_x, source)| Stroke {
                frames: 90,
                to: [to_x, 0.85, 0.5],
                source,
                radius: 0.04,
                ..Stroke::tap(0, [x, 0.75 + 0.05 * rng.f64(), 0.5])
            });
            Ok(Props { touches: Some(touches.into()), ..Props::default() })
        }
        "vortices" => {
            let sources = [(0.3, [3.0, 0.7, 0.2]), (0.5, [1.8, 1.8, 1.3]), (0.72, [0.2, 1.2, 3.0])];
            let touches = sources.map(|(x, source)| Stroke {
                frames: usize::MAX,
                source,
                radius: 0.045,
                ..Stroke::tap(0, [x, 0.08 + 0.08 * rng.f64(), 0.5])
            });
            Ok(Props { touches: Some(touches.into()), buoyancy: Some(-1.0), ..Props::default() })
        }
        "obstacles" => smoke(&[
            "ball:x=0.3,y=0.42,radius=0.11",
            "ball:x=0.72,y=0.27,radius=0.08",
            "block:x=0.68,y=0.62,width=0.36,height=0.01",
        ]),
        "paddle" => smoke(&["block:y=0.45,width=0.04,height=0.3,swing-x=0.25,period=4"]),
        _ => Err(Error::unknown("scene", name, SCENES.map(|scene| scene.0))),
    }
}

/// A stroke of a second or more. One starts every 20 frames, so they overlap.
fn random_stroke(number: usize, rng: &mut Rng) -> Stroke {
    let [from, to] = [(); 2].map(|()| [0.15 + 0.7 * rng.f64(), 0.15 + 0.7 * rng.f64(), 0.5]);
    let source = [(); 3].map(|()| 3.0 * rng.f64());
    Stroke { frames: rng.u32(30..45) as usize, to, source, ..Stroke::tap(5 + 20 * number, from) }
}
