//! The barriers as one array of words, for a GPU.

#![allow(missing_docs, reason = "hidden from the public interface")]

use super::Barriers;
use crate::Cpu;
use crate::grid::Cell;

/// The cell is solid at some stage. Without this bit, its word is its clearance.
const SWEPT: u32 = 1 << 31;
/// It is solid at stage 0.
const SOLID_BEFORE: u32 = 1 << 30;
/// It is solid throughout the later stages.
const STILL: u32 = 1 << 29;
/// In the third word of a span: the cell has another.
const HAS_NEXT: u32 = 1 << 3;

/// The solid cells at each stage of a step.
pub struct BarrierTable {
    /// A word for each cell, and then the *spans* of stages in which a moving body fills a cell. The
    /// low bits of a swept cell's word are the index of its first span, or 0. A span is three words:
    /// its first stage, its last, and a bit for each axis along which the body moves up.
    pub words: Vec<u32>,
    pub last_stage: usize,
    /// The axes that the stages from 2 on take in turn.
    pub axes: Vec<usize>,
}

impl Barriers {
    pub(crate) fn table(&self, cpu: &Cpu) -> BarrierTable {
        let word = |(cell, &clearance): (usize, &u8)| match clearance {
            0 => {
                let (before, still) =
                    (self.before.cell(cell) == Cell::Solid, self.still.get(cell) == Some(&true));
                SWEPT | (u32::from(before) * SOLID_BEFORE) | (u32::from(still) * STILL)
            }
            _ => clearance.into(),
        };
        let mut words = Vec::from_iter(self.clearance.iter().enumerate().map(word));
        let mut filled = Vec::new();
        for (number, mover) in self.movers.iter().enumerate() {
            for stage in 1..=self.last() {
                let body = self.body_at(mover, stage);
                filled.extend(
                    body.cells(cpu, &self.before)
                        .map(|cell| [cell, number, stage].map(|n| n as u32)),
                );
            }
        }
        filled.sort();
        for own in filled.chunk_by(|a, b| a[0] == b[0]) {
            words[own[0][0] as usize] |= words.len() as u32;
            for span in own.chunk_by(|a, b| a[1] == b[1] && a[2] + 1 == b[2]) {
                let mover = &self.movers[span[0][1] as usize];
                let upward: u32 = (0..3).map(|a| u32::from(mover.to[a] > mover.from[a]) << a).sum();
                words.extend([span[0][2], span[span.len() - 1][2], upward | HAS_NEXT]);
            }
            *words.last_mut().expect("the cell has a span") &= !HAS_NEXT;
        }
        BarrierTable { words, last_stage: self.last(), axes: self.axes.clone() }
    }
}
