//! What a user does to a scene, as events. The web page and the replay of its [`Recording`] give the
//! same events to the same [`Player`], so they show the same frames.

mod recording;
mod snow;
mod view;

use eddylab_solvers::flow::{Flow, Layers};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error};
pub use recording::{Event, Recording, Solver, Start};
pub use view::View;

use crate::Engine;
use crate::executor::{Clock, Limits, Platform, StepStats};
use crate::scene::{Scene, SceneOptions, Stroke};

/// The scene that is not a flow.
const SNOW: &str = "snow";
const FINGER_RADIUS: f64 = 0.04;
/// Stronger confinement suits a short film, but speeds a flow up for as long as it is played.
const MOST_VORTICITY: f64 = 4.0;
const MOST_CELLS_A_SIDE: usize = 1024;
const MOST_ITERATIONS: usize = 100_000;

/// A scene that takes events.
pub enum Player<'a> {
    Flow(Box<Engine<'a>>),
    Snow(Box<snow::Snow<'a>>),
}

fn count(what: &str, value: usize, most: usize) -> Result<usize, Error> {
    let refused = || Error::value(what, value, format!("from 1 to {most}"));
    (1..=most).contains(&value).then_some(value).ok_or_else(refused)
}

impl Solver {
    fn with_limits(&self) -> Result<(&str, Limits), Error> {
        let cap = count("`iterations`", self.iterations, MOST_ITERATIONS)?;
        Ok((&self.name, Limits::iterations(cap)))
    }
}

impl<'a> Player<'a> {
    pub fn new(platform: Platform<'a>, start: &Start, cpu: &Cpu) -> Result<Self, Error> {
        let shape = Shape::new(&[count("`side`", start.side, MOST_CELLS_A_SIDE)?; 2])?;
        if start.scene == SNOW {
            if start.scheme.is_some() || start.picture.is_some() {
                return Err(Error::value("a scene with a scheme or a picture", SNOW, "a flow"));
            }
            let snow = snow::Snow::new(platform, shape, &start.solver.name)?;
            return Ok(Self::Snow(Box::new(snow)));
        }
        let mut options = SceneOptions { picture: start.picture.clone(), ..Default::default() };
        let own = Scene::options(&start.scene, &options)?;
        options.vorticity = own.vorticity.map(|strength| strength.min(MOST_VORTICITY));
        *(if own.is_liquid() { &mut options.transfer } else { &mut options.advection }) =
            start.scheme.clone();
        let scene = (&*start.scene, shape, &options);
        Ok(Self::Flow(Box::new(Engine::new(platform, scene, start.solver.with_limits()?, cpu)?)))
    }

    /// An event that is refused changes nothing.
    pub async fn act(&mut self, event: &Event) -> Result<(), Error> {
        match (self, event) {
            (Self::Flow(engine), &Event::Touch { from, to, source }) => {
                let mut stroke = Stroke::tap(0, [from[0], from[1], 0.5]);
                (stroke.to, stroke.stirs) = ([to[0], to[1], 0.5], from != to);
                (stroke.radius, stroke.source) = (FINGER_RADIUS, source);
                engine.touch(&stroke)
            }
            (Self::Flow(engine), Event::Walls(strokes)) => engine.draw_walls(strokes).await,
            (Self::Flow(engine), Event::NoWalls) => {
                engine.set_solids(&vec![false; engine.shape().cells()]).await
            }
            (Self::Flow(engine), &Event::Tilt([x, y])) => engine.set_gravity([x, y, 0.0]),
            (Self::Flow(engine), Event::Solver(solver)) => engine.set_solver(solver.with_limits()?),
            (Self::Flow(engine), Event::Again) => {
                engine.rewind();
                Ok(())
            }
            (Self::Snow(snow), &Event::Snowball { at, speed }) => snow.throw(at, speed).await,
            (Self::Snow(snow), &Event::Tilt([x, y])) => {
                Flow::<f32>::check_gravity([x, y, 0.0])?;
                snow.tilt([x, y]).await
            }
            (Self::Snow(snow), Event::Solver(solver)) => snow.set_transfer(&solver.name).await,
            (Self::Flow(_), _) => Err(Error::value("the scene of this event", "a flow", SNOW)),
            (Self::Snow(_), _) => Err(Error::value("the scene of this event", SNOW, "a flow")),
        }
    }

    pub async fn step(&mut self, clock: Clock) -> Result<StepStats, Error> {
        match self {
            Self::Flow(engine) => engine.step(clock).await,
            Self::Snow(snow) => snow.step().await,
        }
    }

    /// Reads the state, and paints it. Snow has only one view.
    pub async fn paint(&mut self, view: View) -> Result<Layers, Error> {
        match self {
            Self::Flow(engine) => view.paint(engine.flow().await?),
            Self::Snow(snow) => snow.paint().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use eddylab_solvers::Registry;

    use super::*;
    use crate::{WallStroke, block_on};

    fn player<'a>(
        registry: &'a Registry,
        scene: &str,
        name: &str,
        iterations: usize,
    ) -> Player<'a> {
        let solver = Solver { name: name.to_owned(), iterations };
        let start = Start { scene: scene.into(), side: 64, scheme: None, picture: None, solver };
        Player::new(Platform::cpu(registry), &start, &Cpu::new()).unwrap()
    }

    #[test]
    fn an_unstable_solver_is_noticed_and_a_weak_one_is_not_blamed() {
        let registry = Registry::standard();
        let fails = |scene, name, cap| {
            let mut own = player(&registry, scene, name, cap);
            (0..150).any(|_| block_on(own.step(Clock::Wall)).is_err())
        };
        assert!(fails("dissolve", "sor+advected", 4));
        assert!(!["dissolve", "wake", "fireball"].iter().any(|scene| fails(scene, "jacobi", 1)));
    }

    #[test]
    fn the_eraser_removes_a_wall_that_it_does_not_follow_exactly() {
        let registry = Registry::standard();
        let Player::Flow(mut engine) = player(&registry, "empty", "auto", 1) else { panic!() };
        let stroke = |y, erases| WallStroke { from: [0.2, y], to: [0.8, y], erases };
        block_on(engine.draw_walls(&[stroke(0.5, false)])).unwrap();
        assert!(engine.solids().contains(&true));
        block_on(engine.draw_walls(&[stroke(0.52, true)])).unwrap();
        assert!(!engine.solids().contains(&true));
    }
}
