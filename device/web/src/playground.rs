//! What the page shows: a scene under one or two solvers, from its start. Its methods must not overlap.

use eddylab_simulation::executor::Clock;
use eddylab_simulation::play::{Event, Player, Recording, Start, View};
use eddylab_simulation::scene::Picture;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::device::Display;
use crate::errors::{parsed, thrown};
use crate::panel::Panel;

/// Starts, events and solvers are JSON, as in a recording.
#[wasm_bindgen]
pub struct Playground {
    first: Panel,
    /// It gets the same events, apart from changes of solver.
    rival: Option<Panel>,
    /// Of the first panel.
    recording: Recording,
}

fn view(name: &str) -> Result<View, JsError> {
    serde_json::from_value(json!(name)).map_err(thrown)
}

impl Playground {
    fn panels(&mut self) -> impl Iterator<Item = &mut Panel> {
        [&mut self.first].into_iter().chain(&mut self.rival)
    }
}

#[wasm_bindgen]
impl Playground {
    /// A `photo` is the RGBA8 pixels of a square, in rows from the top.
    #[wasm_bindgen(constructor)]
    pub fn new(start: &str, photo: Option<Vec<u8>>) -> Result<Self, JsError> {
        let mut start: Start = parsed(start)?;
        if let Some(rgba) = photo {
            let rgb = rgba.chunks_exact(4).flat_map(|pixel| &pixel[..3]).copied().collect();
            start.picture = Some(Picture::new([(rgba.len() / 4).isqrt(); 2], rgb)?);
        }
        Ok(Self { first: Panel::new(&start)?, rival: None, recording: Recording::new(start) })
    }

    /// Adds, changes or removes the second panel's solver. A new panel copies the first one's flow.
    pub async fn set_rival(&mut self, solver: Option<String>) -> Result<(), JsError> {
        match (solver.as_deref().map(parsed).transpose()?, &mut self.rival) {
            (None, _) => self.rival = None,
            (Some(solver), Some(rival)) => rival.act(&Event::Solver(solver)).await?,
            (Some(solver), None) => {
                let mut rival = Panel::new(&Start { solver, ..self.recording.start().clone() })?;
                if let (Player::Flow(own), Player::Flow(first)) =
                    (&mut rival.player, &mut self.first.player)
                {
                    own.copy_state_from(first).await?;
                }
                self.rival = Some(rival);
            }
        }
        Ok(())
    }

    /// An event that either panel refuses reaches neither.
    pub async fn act(&mut self, event: String) -> Result<(), JsError> {
        let event: Event = parsed(&event)?;
        let mut rival = self.rival.as_mut().filter(|_| !matches!(event, Event::Solver(_)));
        if let Some(rival) = &mut rival {
            rival.act(&event).await?;
        }
        let acted = self.first.act(&event).await;
        // Only a wall can suit one solver and not the other.
        if let (Err(_), Some(Player::Flow(own)), Player::Flow(first)) =
            (&acted, rival.map(|own| &mut own.player), &self.first.player)
        {
            own.set_solids(&first.solids()).await?;
        }
        Ok(acted.map(|()| self.recording.add(event))?)
    }

    /// Runs one frame. Only one that is timed reads anything back from a GPU.
    pub async fn step(&mut self, is_timed: bool) -> Result<(), JsError> {
        for panel in self.panels() {
            panel.step(if is_timed { Clock::Wall } else { Clock::Off }).await?;
        }
        self.recording.end_frame();
        Ok(())
    }

    /// Fills a canvas with `smoke`, `pressure` or `divergence`.
    pub fn draw(
        &mut self,
        display: &mut Display,
        width: usize,
        height: usize,
        name: &str,
    ) -> Result<(), JsError> {
        display.draw(
            self.panels().map(|own| &mut own.player).collect(),
            [width, height],
            view(name)?,
        )
    }

    /// The RGBA8 pixels of a panel, which is square, for a browser that has no WebGL.
    #[cfg(not(feature = "gpu"))]
    pub fn pixels(&mut self, panel: usize, name: &str) -> Result<Vec<u8>, JsError> {
        let panel = self.panels().nth(panel).ok_or_else(|| thrown("there is no such panel"))?;
        Ok(eddylab_simulation::block_on(panel.player.paint(view(name)?))?.rgba().to_vec())
    }

    /// Each panel's mean stage times since the last call, residual and divergence, as JSON.
    pub async fn statistics(&mut self) -> Result<String, JsError> {
        let mut all = Vec::new();
        for panel in self.panels() {
            all.push(panel.statistics().await?);
        }
        Ok(Value::from(all).to_string())
    }

    /// The file that `eddylab simulate` replays.
    pub fn recording(&self) -> String {
        self.recording.text()
    }

    /// Whether the recording has reached its limit.
    pub fn is_full(&self) -> bool {
        self.recording.is_full()
    }
}
