//! The stored form of what was played.

use eddylab_solvers::Error;
use serde::{Deserialize, Serialize};

use crate::WallStroke;
use crate::scene::Picture;

const VERSION: u64 = 1;

/// A backend with its cap, or the transfer of snow.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Solver {
    pub name: String,
    pub iterations: usize,
}

/// A scene before its first frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// A built-in flow, or `snow`.
    pub scene: String,
    /// The cells along each side of the square.
    pub side: usize,
    /// The transfer of a liquid, or the advection of a gas. `None` is the scene's own.
    pub scheme: Option<String>,
    pub solver: Solver,
    pub picture: Option<Picture>,
}

/// Something that is done between two frames. Positions are fractions of the box, from its lower left.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Event {
    /// A finger that has moved since the last frame, with the densities that it adds a second.
    Touch {
        from: [f64; 2],
        to: [f64; 2],
        source: [f64; 3],
    },
    Walls(Vec<WallStroke>),
    NoWalls,
    /// The direction of gravity.
    Tilt([f64; 2]),
    Solver(Solver),
    /// The scene's own touches begin again.
    Again,
    Snowball {
        at: [f64; 2],
        speed: [f64; 2],
    },
}

/// All that a replay needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    /// The version of the format.
    eddylab_recording: u64,
    /// The command that replays it.
    run: String,
    frames: usize,
    /// Each with the frame that it comes before.
    events: Vec<(usize, Event)>,
    start: Start,
}

impl Recording {
    /// The name that it is saved under.
    pub const FILE: &str = "played.json";
    /// The most frames, and the most events. What comes later is not recorded.
    pub const LONGEST: usize = 100_000;

    pub fn new(start: Start) -> Self {
        let run = format!("eddylab simulate {}", Self::FILE);
        Self { eddylab_recording: VERSION, run, frames: 0, events: Vec::new(), start }
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Head {
            eddylab_recording: u64,
        }
        let unread = |cause| Error::Failed { reason: format!("it is not a recording: {cause}") };
        let version = serde_json::from_str::<Head>(text).map_err(unread)?.eddylab_recording;
        if version != VERSION {
            return Err(Error::value(
                "its version",
                version,
                format!("{VERSION}: upgrade eddylab"),
            ));
        }
        let own: Self = serde_json::from_str(text).map_err(unread)?;
        if own.frames.max(own.events.len()) > Self::LONGEST {
            let limit = format!("{} frames, and as many events", Self::LONGEST);
            return Err(Error::TooLarge { what: "the recording".to_owned(), limit });
        }
        let mut frames = own.events.iter().map(|event| event.0).enumerate();
        frames.try_fold(0, |last, (n, frame)| match (last..=own.frames).contains(&frame) {
            true => Ok(frame),
            false => {
                let expected = format!("from {last} to {}", own.frames);
                Err(Error::value(format!("the frame of event {}", n + 1), frame, expected))
            }
        })?;
        Ok(own)
    }

    pub fn text(&self) -> String {
        let text = serde_json::to_string(self).expect("it has no map");
        text.replace("}],[", "}],\n[").replace(",\"start\":", ",\n\"start\":") + "\n"
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn frames(&self) -> usize {
        self.frames
    }

    pub fn is_full(&self) -> bool {
        self.frames.max(self.events.len()) == Self::LONGEST
    }

    pub fn add(&mut self, event: Event) {
        if !self.is_full() {
            self.events.push((self.frames, event));
        }
    }

    pub fn end_frame(&mut self) {
        self.frames += usize::from(!self.is_full());
    }

    /// The events that come just before a frame.
    pub fn before(&self, frame: usize) -> impl Iterator<Item = &Event> {
        let first = self.events.partition_point(|own| own.0 < frame);
        self.events[first..].iter().take_while(move |own| own.0 == frame).map(|own| &own.1)
    }
}
