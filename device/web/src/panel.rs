//! A flow under one solver, and the three ways to look at it.

use eddylab_lab::record::Stage;
use eddylab_simulation::Engine;
use eddylab_simulation::executor::Limits;
use eddylab_simulation::scene::paint_liquid;
use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error};
use serde_json::{Value, json};

const STAGES: [&str; 4] = ["advection", "guess", "solve", "other"];
/// The divergence, in 1 / s, that shows as black and as brightest. Both panels share the scale.
const DIVERGENCES: [f32; 2] = [1e-4, 3.0];

/// About how many pixels wide a liquid is painted.
const LIQUID_PIXELS: usize = 320;

pub struct Panel {
    pub engine: Engine<'static>,
    /// The backend and its iteration cap.
    pub solver: (String, usize),
    layers: Layers,
    /// The total seconds of each of the [`STAGES`], and the number of frames in those totals.
    tally: ([f64; 4], f64),
}

/// Blue below zero and orange above, for a value from −1 to 1.
fn shade(value: f32) -> [f32; 3] {
    let (hue, size) =
        (if value < 0.0 { [0.15, 0.55, 1.0] } else { [1.0, 0.5, 0.1] }, value.abs().min(1.0));
    hue.map(|channel| size * (channel + (1.0 - channel) * 0.6 * size.powi(3)))
}

impl Panel {
    pub fn new(shape: Shape, walls: &[([[f64; 2]; 2], bool)]) -> Result<Self, Error> {
        let solver = ("auto+previous".to_owned(), 4);
        let engine = Engine::new(
            crate::platform(),
            shape,
            (&solver.0, Limits::iterations(solver.1)),
            &Cpu::new(),
        )?;
        let mut panel =
            Self { engine, solver, layers: Layers::new(shape), tally: Default::default() };
        panel.set_walls(walls).map(|()| panel)
    }

    pub fn set_solver(&mut self, backend: &str, cap: usize) -> Result<(), Error> {
        self.engine.set_solver((backend, Limits::iterations(cap)))?;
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
        self.engine.set_gravity(gravity)?;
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

    pub fn paint(&mut self, view: &str) -> Result<&Layers, Error> {
        let (shape, flow) = (self.engine.shape(), self.engine.flow()?);
        let scale = (LIQUID_PIXELS / shape.longest()).max(1);
        let liquid = (view == "smoke").then(|| paint_liquid(flow, scale)).flatten();
        let size = Shape::new(&[scale * shape.longest(); 2])
            .ok()
            .filter(|_| liquid.is_some())
            .unwrap_or(shape);
        if self.layers.shape() != size {
            self.layers = Layers::new(size);
        }
        match (liquid, view) {
            (Some(pixels), _) => {
                self.layers.paint(&|pixel| pixels[pixel]);
                return Ok(&self.layers);
            }
            (_, "pressure") => {
                let mut pressure = flow.pressure().solution().to_vec();
                flow.pressure().operator().project(&mut pressure);
                let peak = pressure.iter().fold(f32::MIN_POSITIVE, |peak, p| peak.max(p.abs()));
                self.layers.paint(&|cell| shade(pressure[cell] / peak));
            }
            (_, "divergence") => {
                let (left, [least, most]) = (flow.divergences(), DIVERGENCES);
                let size =
                    |cell: usize| (left[cell].abs() / least).max(1.0).ln() / (most / least).ln();
                self.layers.paint(&|cell| shade(size(cell).copysign(left[cell])));
            }
            _ => self.layers.show(flow),
        }
        self.layers.show_obstacles(flow);
        Ok(&self.layers)
    }

    /// A browser's clock is coarse, so times are means over the frames since the last call.
    pub fn statistics(&mut self) -> Result<Value, Error> {
        let ((seconds, frames), flow) = (std::mem::take(&mut self.tally), self.engine.flow()?);
        let stages = STAGES
            .into_iter()
            .zip(seconds)
            .map(|(name, seconds)| json!([name, 1e3 * seconds / frames.max(1.0)]));
        Ok(json!({
            "label": format!("{} × {}", self.solver.0, self.solver.1),
            "stages": stages.collect::<Value>(),
            "residual": flow.pressure().relative_residual(),
            "divergence": flow.divergence(),
        }))
    }
}
