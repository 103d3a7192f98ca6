//! A scene under one solver, with what its frames take.

use eddylab_lab::record::Stage;
use eddylab_simulation::executor::Clock;
use eddylab_simulation::play::{Event, Player, Solver, Start};
use eddylab_solvers::{Cpu, Error};
use serde_json::{Value, json};

const STAGES: [&str; 4] = ["advection", "guess", "solve", "other"];

pub struct Panel {
    pub player: Player<'static>,
    solver: Solver,
    /// The total seconds of each of the [`STAGES`], and the number of frames in those totals.
    tally: ([f64; 4], f64),
    /// Their means in milliseconds, once this solver has run.
    means: Option<[f64; 4]>,
}

impl Panel {
    pub fn new(start: &Start) -> Result<Self, Error> {
        let player = Player::new(crate::device::platform()?, start, &Cpu::new())?;
        Ok(Self { player, solver: start.solver.clone(), tally: Default::default(), means: None })
    }

    pub async fn act(&mut self, event: &Event) -> Result<(), Error> {
        self.player.act(event).await?;
        if let Event::Solver(solver) = event {
            (self.solver, self.tally, self.means) = (solver.clone(), Default::default(), None);
        }
        Ok(())
    }

    pub async fn step(&mut self, clock: Clock) -> Result<(), Error> {
        let stats = self.player.step(clock).await?;
        for (stage, seconds) in stats.seconds.into_iter().filter(|_| clock != Clock::Off) {
            self.tally.0[match stage {
                Stage::Advection => 0,
                Stage::Guess => 1,
                _ => 3 - usize::from(Stage::SOLVE.contains(&stage)),
            }] += seconds;
        }
        self.tally.1 += f64::from(clock != Clock::Off);
        Ok(())
    }

    /// A browser's clock is coarse, so times are means over the frames since the last call.
    pub async fn statistics(&mut self) -> Result<Value, Error> {
        let (seconds, frames) = std::mem::take(&mut self.tally);
        self.means = (frames > 0.0).then(|| seconds.map(|own| 1e3 * own / frames)).or(self.means);
        let Solver { name, iterations } = &self.solver;
        Ok(match &mut self.player {
            Player::Flow(engine) => {
                let (flow, means) = (engine.flow().await?, self.means.into_iter().flatten());
                json!({
                    "label": format!("{name} × {iterations}"),
                    "stages": Vec::from_iter(STAGES.into_iter().zip(means)),
                    "residual": flow.pressure().relative_residual(),
                    "divergence": flow.divergence(),
                })
            }
            Player::Snow(snow) => json!({
                "label": format!("{name}, {} particles", snow.particles().await?.len()),
                "stages": Vec::from_iter(self.means.map(|own| ("substeps", own.iter().sum::<f64>()))),
            }),
        })
    }
}
