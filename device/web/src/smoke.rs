//! Smoke under one solver, and the three ways to look at it.

use eddylab_lab::engine::Engine;
use eddylab_lab::harness::Limits;
use eddylab_lab::record::Stage;
use eddylab_lab::scene::Picture;
use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error, Registry};
use serde_json::{Value, json};

const STAGES: [&str; 4] = ["advection", "guess", "solve", "other"];
/// The divergence, in 1 / s, that shows as black and as brightest. Both panels share the scale.
const DIVERGENCES: [f32; 2] = [1e-4, 3.0];

pub struct Panel {
    pub engine: Engine,
    /// The backend and its cap.
    pub solver: (String, usize),
    layers: Layers,
    /// The seconds of each of the [`STAGES`], and the frames that they are the sum of.
    tally: ([f64; 4], f64),
}

/// Blue below zero and orange above, for a value from −1 to 1.
fn shade(value: f32) -> [f32; 3] {
    let (hue, size) =
        (if value < 0.0 { [0.15, 0.55, 1.0] } else { [1.0, 0.5, 0.1] }, value.abs().min(1.0));
    hue.map(|channel| size * (channel + (1.0 - channel) * 0.6 * size.powi(3)))
}

fn limits(cap: usize) -> Limits {
    Limits { tolerance: None, cap: Some(cap) }
}

impl Panel {
    pub fn new(
        shape: Shape,
        walls: &[([[f64; 2]; 2], bool)],
        picture: Option<Picture>,
    ) -> Result<Self, Error> {
        let solver = ("auto+previous".to_owned(), 4);
        let engine =
            Engine::new(&Registry::standard(), shape, (&solver.0, limits(solver.1)), &Cpu::new())?;
        let mut panel =
            Self { engine, solver, layers: Layers::new(shape), tally: Default::default() };
        panel.set_walls(walls).and_then(|()| panel.engine.set_picture(picture)).map(|()| panel)
    }

    pub fn set_solver(&mut self, backend: &str, cap: usize) -> Result<(), Error> {
        self.engine.set_solver(&Registry::standard(), (backend, limits(cap)))?;
        self.solver = (backend.to_owned(), cap);
        Ok(())
    }

    pub fn set_walls(&mut self, walls: &[([[f64; 2]; 2], bool)]) -> Result<(), Error> {
        let mut solids = vec![false; self.engine.shape().cells()];
        walls.iter().for_each(|&(line, is_solid)| {
            self.engine.cells_along(line).for_each(|cell| solids[cell] = is_solid)
        });
        self.engine.set_solids(&solids)
    }

    pub fn step(&mut self, gravity: [f64; 3]) -> Result<(), Error> {
        self.engine.smoke().set_gravity(gravity)?;
        for (stage, seconds) in self.engine.step()?.seconds {
            self.tally.0[match stage {
                Stage::Advection => 0,
                Stage::Guess => 1,
                _ => 3 - usize::from(Stage::SOLVE.contains(&stage)),
            }] += seconds;
        }
        self.tally.1 += 1.0;
        Ok(())
    }

    pub fn paint(&mut self, view: &str) -> &Layers {
        let smoke = &*self.engine.smoke();
        match view {
            "pressure" => {
                let mut pressure = smoke.pressure().solution().to_vec();
                smoke.pressure().operator().project(&mut pressure);
                let peak = pressure.iter().fold(f32::MIN_POSITIVE, |peak, p| peak.max(p.abs()));
                self.layers.paint(|cell| shade(pressure[cell] / peak));
            }
            "divergence" => {
                let (shape, velocity, [least, most]) =
                    (self.layers.shape(), smoke.velocity(), DIVERGENCES);
                self.layers.paint(|cell| {
                    let outflow = |axis: usize| {
                        let (faces, mut at) = (shape.faces(axis), shape.position(cell));
                        let lower = velocity.component(axis)[faces.index(at)];
                        at[axis] += 1;
                        velocity.component(axis)[faces.index(at)] - lower
                    };
                    let left = outflow(0) + outflow(1);
                    shade(((left.abs() / least).max(1.0).ln() / (most / least).ln()).copysign(left))
                });
            }
            _ => self.layers.show(smoke),
        }
        self.layers.show_obstacles(smoke);
        &self.layers
    }

    /// A browser's clock is coarse, so times are means over the frames since the last call.
    pub fn statistics(&mut self) -> Value {
        let ((seconds, frames), smoke) = (std::mem::take(&mut self.tally), self.engine.smoke());
        let stages = STAGES
            .into_iter()
            .zip(seconds)
            .map(|(name, seconds)| json!([name, 1e3 * seconds / frames.max(1.0)]));
        json!({
            "label": format!("{} × {}", self.solver.0, self.solver.1),
            "stages": stages.collect::<Value>(),
            "residual": smoke.pressure().relative_residual(),
            "divergence": smoke.divergence(),
        })
    }
}
