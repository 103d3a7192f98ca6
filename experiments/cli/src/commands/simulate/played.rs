//! Replays what was played on the web page.

use std::path::Path;

use clap::ArgMatches;
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::text;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Clock;
use eddylab_simulation::play::{Player, Recording, View};
use eddylab_solvers::Error;
use image::imageops::{FilterType, resize};
use image::{DynamicImage, RgbaImage};
use serde_json::json;

use super::{ANIMATION, Simulate, flow, solid};
use crate::commands::scene_flags::SceneFlags;
use crate::commands::{Context, flags};

/// The longest recording, with a photo, takes less.
const LARGEST: usize = 32 << 20;

impl Simulate {
    pub(super) fn replay(&self, context: &Context, matches: &ArgMatches) -> Result<()> {
        let (path, why) = (Path::new(&self.scene), "a recording holds its own scene and solver");
        let fixed = ["grid", "precision", "seed", "dt", "transfer", "gravity"];
        flags::refuse_named(matches, &fixed, why).and(flags::refuse::<SceneFlags>(matches, why))?;
        flags::refuse::<flow::FlowFlags>(matches, why)
            .and(flags::refuse::<solid::SolidFlags>(matches, why))?;
        flags::refuse_named(matches, &["formats"], "a recording gives only pictures")?;
        let text = text::read_up_to(path, LARGEST).map_err(|cause| Failure::file(path, cause))?;
        let wrong = |cause: Error| Failure::file(path, cause);
        let (recording, platform) =
            (Recording::parse(&text).map_err(wrong)?, self.device.untimed(context.platform())?);
        let mut player = Player::new(platform, recording.start(), &self.cpu()?).map_err(wrong)?;
        let side = block_on(player.paint(View::Smoke))?.shape().longest();
        let (frames, size) = (
            self.frames.unwrap_or(recording.frames().max(1)),
            self.pixels([side; 2], 384)?[0] as u32,
        );
        let (mut writer, progress) =
            (self.writer(frames, &[], [].into_iter())?, Progress::new(Some(frames)));
        progress.say("frames");
        let ran: Result<()> = (0..frames).try_for_each(|frame| {
            let within = |cause: Error| format!("{}: frame {frame}: {cause}", self.scene);
            for event in recording.before(frame) {
                block_on(player.act(event)).map_err(|cause| Failure::Input(within(cause)))?;
            }
            block_on(player.step(Clock::Wall)).map_err(|cause| Failure::Work(within(cause)))?;
            if let Some(number) = writer.number(frame) {
                let pixels = block_on(player.paint(View::Smoke))?.rgba().to_vec();
                let image =
                    RgbaImage::from_raw(side as u32, side as u32, pixels).expect("it is square");
                let image = DynamicImage::from(image).into_rgb8();
                writer.add(&number, &resize(&image, size, size, FilterType::CatmullRom))?;
            }
            progress.tick();
            Ok(())
        });
        drop(progress);
        let folder = writer.close()?;
        ran.and_then(|()| folder.finish())?;
        let (start, animation) = (recording.start(), folder.path(ANIMATION).display().to_string());
        match context.json {
            true => console::print_json(&json!({
                "scene": start.scene, "grid": [start.side, start.side], "frames": frames, "animation": animation,
            })),
            false => console::print(format!(
                "{frames} frames of {} at {1}x{1}, as they were played\nWrote {animation} and its frames as PNG.",
                start.scene, start.side
            )),
        }
        Ok(())
    }
}
