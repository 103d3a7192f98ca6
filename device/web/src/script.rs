//! Touches, as the CSV that `eddylab simulate --touches` reads.

use eddylab_simulation::scene::Stroke;
use eddylab_solvers::grid::Shape;

/// The most rows that a script may have.
const MAX_STROKES: usize = 100_000;

#[derive(Default)]
pub struct Script {
    /// The number of frames that have run.
    pub frames: usize,
    strokes: Vec<Stroke>,
}

impl Script {
    pub fn add(&mut self, stroke: Stroke) {
        self.strokes.extend((self.strokes.len() < MAX_STROKES).then_some(stroke));
    }

    /// The script as CSV. Its second line is the command that replays it.
    pub fn text(&self, scene: &str, shape: Shape, (backend, cap): &(String, usize)) -> String {
        let row =
            |Stroke { frame, from, to, radius, source: [red, green, blue], stirs, .. }: &Stroke| {
                format!(
                    "{frame},{},{},{},{},{radius},{red},{green},{blue},{}\n",
                    from[0],
                    from[1],
                    to[0],
                    to[1],
                    u8::from(*stirs)
                )
            };
        format!(
            "# eddylab touches 1\n\
             # eddylab simulate {scene} --grid {shape} --precision f32 --solver {backend} --max-iters {cap} --frames {} --touches touches.csv\n\
             frame,x,y,to_x,to_y,radius,red,green,blue,stir\n{}",
            self.frames.clamp(1, 100_000),
            self.strokes.iter().map(row).collect::<String>()
        )
    }
}
