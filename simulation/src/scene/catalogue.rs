//! The built-in scenes.

use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::grid::Side::{Closed, Open};
use fastrand::Rng;

use super::sunset::SUNSET;
use super::{SceneOptions, Stroke};
use crate::syntax::Parsed;

/// The name of each scene, and what happens in it.
pub const SCENES: [(&str, &str); 16] = [
    ("smoke", "The paper's scene: a picture dissolves while fingers add smoke"),
    ("dissolve", "A picture dissolves, untouched"),
    ("touch", "Two fingers at once add heavy smoke to an empty box"),
    ("vortices", "Three sources of light smoke roll up into vortices"),
    ("obstacles", "`smoke` around two balls and a thin shelf"),
    ("paddle", "`smoke` stirred by a paddle, which changes the system as it swings"),
    ("clutter", "`smoke` among a dozen balls and blocks that the seed places"),
    ("plume", "Hot smoke rises and turns turbulent, in 3D"),
    ("wake", "A viscous wind sheds vortices behind a cylinder, at a Reynolds number of 200"),
    ("torch", "A steady supply of fuel burns under an open top"),
    ("fireball", "A cloud of fuel flares, expands and rises"),
    ("dam-break", "A column of liquid collapses and climbs the far wall"),
    ("drop", "A drop falls into a pool"),
    ("tank", "A tank of liquid tilts to and fro"),
    ("bubble", "A bubble rises through a fluid that is a thousand times as dense"),
    ("empty", "Nothing, for your own picture, touches and obstacles"),
];

fn written<V: FromStr<Err = Error>>(texts: &[&str]) -> Result<Vec<Parsed<V>>, Error> {
    texts.iter().map(|text| text.parse()).collect()
}

/// A fixed source: a touch that never ends.
fn source(at: [f64; 3], radius: f64, source: [f64; 3]) -> Stroke {
    Stroke { frames: usize::MAX, source, radius, ..Stroke::tap(0, at) }
}

/// What a scene holds unless the user says otherwise.
pub(super) fn defaults(name: &str, rng: &mut Rng) -> Result<SceneOptions, Error> {
    let picture = || SceneOptions { picture: Some(SUNSET.clone()), ..SceneOptions::default() };
    let mut smoke = |obstacles: &[&str]| -> Result<SceneOptions, Error> {
        let touches = Some((0..8).map(|n| random_stroke(n, rng)).collect());
        Ok(SceneOptions { touches, obstacles: written(obstacles)?, ..picture() })
    };
    match name {
        "smoke" => smoke(&[]),
        "dissolve" => Ok(picture()),
        "empty" => Ok(SceneOptions::default()),
        "touch" => {
            let fingers = [(0.15, 0.5, [9.0, 3.0, 0.5]), (0.85, 0.6, [0.5, 4.0, 9.0])];
            let touches = fingers.map(|(x, to_x, source)| Stroke {
                frames: 90,
                to: [to_x, 0.85, 0.5],
                source,
                radius: 0.04,
                ..Stroke::tap(0, [x, 0.75 + 0.05 * rng.f64(), 0.5])
            });
            Ok(SceneOptions { touches: Some(touches.into()), ..SceneOptions::default() })
        }
        "vortices" => {
            let sources = [(0.3, [3.0, 0.7, 0.2]), (0.5, [1.8, 1.8, 1.3]), (0.72, [0.2, 1.2, 3.0])];
            let touches =
                sources.map(|(x, colour)| source([x, 0.08 + 0.08 * rng.f64(), 0.5], 0.045, colour));
            Ok(SceneOptions {
                touches: Some(touches.into()),
                buoyancy: Some(-1.0),
                ..SceneOptions::default()
            })
        }
        "obstacles" => smoke(&[
            "ball:x=0.3,y=0.42,radius=0.11",
            "ball:x=0.72,y=0.27,radius=0.08",
            "block:x=0.68,y=0.62,width=0.36,height=0.01",
        ]),
        "paddle" => smoke(&["block:y=0.45,width=0.04,height=0.3,swing-x=0.25,period=4"]),
        "clutter" => Ok(SceneOptions { random_obstacles: Some(12.0), ..smoke(&[])? }),
        "bubble" => Ok(SceneOptions {
            grid: Some(vec![96, 192]),
            bubbles: written(&[&format!("ball:x={},y=0.22,radius=0.22", 0.48 + 0.04 * rng.f64())])?,
            advection: Some("semi-lagrangian:order=2".to_owned()),
            viscosity: Some(1e-3),
            ..SceneOptions::default()
        }),
        "plume" => {
            let touches = cluster(rng, 3, [0.09, 0.05], [1.6, 1.5, 1.4]);
            Ok(SceneOptions { grid: Some(vec![56, 84, 56]), lift: Some(0.6), ..hot(touches) })
        }
        "torch" => {
            let touches = cluster(rng, 4, [0.1, 0.03], [2.5; 3]);
            Ok(SceneOptions { fire: Some("".parse()?), ..hot(touches) })
        }
        "fireball" => {
            let mut touches = cluster(rng, 9, [0.14, 0.05], [8.0; 3]);
            touches.iter_mut().for_each(|touch| (touch.frames, touch.radius) = (6, 0.035));
            let fire = Some("rate=0.8,heat=5,expansion=1.5,soot=1".parse()?);
            Ok(SceneOptions {
                fire,
                vorticity: Some(10.0),
                grid: Some(vec![160, 192]),
                ..hot(touches)
            })
        }
        "wake" => wake(rng),
        "dam-break" => {
            let width = 0.28 + 0.04 * rng.f64();
            liquid(&[&format!("block:x=0,y=0,width={},height=1.3,depth=1", 2.0 * width)])
        }
        "drop" => {
            let drop = format!("ball:x={},y=0.7,radius=0.12,vy=-1", 0.44 + 0.04 * rng.f64());
            liquid(&["block:y=0,width=1,height=0.6,depth=1", &drop])
        }
        "tank" => {
            let rocking = Some(format!("degrees={},period=2", 14.0 + 2.0 * rng.f64()).parse()?);
            Ok(SceneOptions { rocking, ..liquid(&["block:y=0,width=1,height=0.7,depth=1"])? })
        }
        _ => Err(Error::unknown("scene", name, SCENES.map(|scene| scene.0))),
    }
}

/// A stroke of a second or more. One starts every 20 frames, so they overlap.
fn random_stroke(number: usize, rng: &mut Rng) -> Stroke {
    let [from, to] = [(); 2].map(|()| [0.15 + 0.7 * rng.f64(), 0.15 + 0.7 * rng.f64(), 0.5]);
    let source = [(); 3].map(|()| 3.0 * rng.f64());
    Stroke { frames: rng.u32(30..45) as usize, to, source, ..Stroke::tap(5 + 20 * number, from) }
}

/// Sources that overlap at random around a height, so that what rises from them is lopsided.
fn cluster(rng: &mut Rng, count: usize, [y, radius]: [f64; 2], rates: [f64; 3]) -> Vec<Stroke> {
    let place = |_| [0.5, y, 0.5].map(|middle| middle + 2.0 * radius * (rng.f64() - 0.5));
    (0..count).map(place).map(|at| source(at, radius, rates)).collect()
}

/// A gas that rises by its heat alone, and leaves through the top.
fn hot(touches: Vec<Stroke>) -> SceneOptions {
    SceneOptions {
        grid: Some(vec![128, 192]),
        touches: Some(touches),
        sides: Some([[Closed; 2], [Closed, Open], [Closed; 2]]),
        advection: Some("maccormack".to_owned()),
        vorticity: Some(4.0),
        buoyancy: Some(0.0),
        ..SceneOptions::default()
    }
}

/// The wind is 0.25 and the cylinder 0.06 across. It stands a little off the middle, which starts
/// the shedding sooner.
fn wake(rng: &mut Rng) -> Result<SceneOptions, Error> {
    let y = 0.51 + 0.01 * rng.f64();
    let dyes = [(0.03, [3.0, 1.0, 0.2]), (-0.03, [0.2, 1.3, 3.0])];
    Ok(SceneOptions {
        grid: Some(vec![256, 96]),
        touches: Some(dyes.map(|(aside, dye)| source([0.18, y + aside, 0.5], 0.027, dye)).into()),
        obstacles: written(&[&format!("cylinder:x=0.18,y={y},radius=0.03")])?,
        sides: Some([[Closed, Open], [Closed; 2], [Closed; 2]]),
        moving_sides: written(&[
            "left:vx=0.25",
            "bottom:vx=0.25",
            "top:vx=0.25",
            "back:vx=0.25",
            "front:vx=0.25",
        ])?,
        advection: Some("maccormack:order=2".to_owned()),
        carry_pressure: Some(true),
        viscosity: Some(0.25 * 0.06 / 200.0),
        buoyancy: Some(0.0),
        ..SceneOptions::default()
    })
}

/// A liquid in a box a metre long. At 30 frames a second, it plays at a quarter of real speed.
fn liquid(bodies: &[&str]) -> Result<SceneOptions, Error> {
    Ok(SceneOptions {
        grid: Some(vec![128, 80]),
        liquid: written(bodies)?,
        ..SceneOptions::default()
    })
}
