//! Keeps backtraces and particles from passing through a wall, however thin, slanted or fast.
//!
//! A path may only pass from a cell to one that shares a face with it, as the pressure does. While
//! obstacles move, a step is cut into *stages*, in each of which no obstacle moves by more than one
//! cell, along one axis. So no wall jumps over a point, and no point over a wall.

mod clearance;
mod path;
mod table;

use std::array::from_fn;

pub(crate) use path::CellPosition;
pub use table::BarrierTable;

use super::{Body, Obstacle};
use crate::Cpu;
use crate::grid::{Cell, Domain};

/// A cell by its indices.
pub(crate) type CellIndex = [usize; 3];

/// A grid, with its barriers if it has any.
pub(crate) type WalledDomain<'a> = (&'a Domain, Option<&'a Barriers>);

/// The solid cells at each stage of the next step. Stage 0 is the end of the last step. At stage 1
/// obstacles have appeared and vanished, and from there on they move.
#[derive(Debug, Clone)]
pub(crate) struct Barriers {
    before: Domain,
    /// The obstacles at stage 0.
    obstacles_before: Vec<Obstacle>,
    /// The cells that are solid throughout the later stages. Empty if nothing has changed.
    still: Vec<bool>,
    movers: Vec<MovingBody>,
    /// The axes along which any obstacle moves. The stages take them in turn.
    axes: Vec<usize>,
    /// The number of stages along each of those axes.
    rounds: usize,
    /// For each cell, a lower bound on its Chebyshev distance to a cell that is solid at any stage.
    /// Empty if there is no such cell.
    clearance: Vec<u8>,
}

#[derive(Debug, Clone)]
struct MovingBody {
    body: Body,
    from: [f64; 3],
    to: [f64; 3],
}

impl Barriers {
    /// For a box with no obstacles.
    pub(crate) fn none(domain: &Domain) -> Self {
        Self {
            before: domain.clone(),
            obstacles_before: Vec::new(),
            still: Vec::new(),
            movers: Vec::new(),
            axes: Vec::new(),
            rounds: 0,
            clearance: Vec::new(),
        }
    }

    /// Plans the motion from stage 0 to `obstacles`. One with the same index and size as an earlier
    /// one moves in a straight line from the old position.
    pub(crate) fn move_to(&mut self, cpu: &Cpu, obstacles: &[Obstacle]) {
        let (domain, shape) = (&self.before, self.before.shape());
        self.movers.clear();
        self.still.clear();
        self.still.resize(shape.cells(), false);
        for (n, Obstacle { body, .. }) in obstacles.iter().enumerate() {
            let earlier = self.obstacles_before.get(n).and_then(|earlier| earlier.body.centre());
            let was = |from: &[f64; 3]| body.centred(*from) == self.obstacles_before[n].body;
            match earlier.filter(was).zip(body.centre()).filter(|(from, to)| from != to) {
                Some((from, to)) => self.movers.push(MovingBody { body: body.clone(), from, to }),
                None => body.cells(cpu, domain).for_each(|cell| self.still[cell] = true),
            }
        }
        // Along a periodic axis, take the shorter path.
        for MovingBody { from, to, .. } in &mut self.movers {
            for a in (0..3).filter(|&a| domain.is_periodic(a)) {
                let period = shape.size()[a] as f64 / shape.longest() as f64;
                from[a] += period * ((to[a] - from[a]) / period).round();
            }
        }
        let cells = |axis: usize| {
            let lengths = self.movers.iter().map(|own| (own.to[axis] - own.from[axis]).abs());
            (lengths.fold(0.0, f64::max) * shape.longest() as f64)
                .min(FARTHEST * shape.longest() as f64)
        };
        self.axes = (0..shape.dimensions()).filter(|&axis| cells(axis) > 0.0).collect();
        self.rounds = self.axes.iter().map(|&axis| cells(axis) as usize + 1).max().unwrap_or(0);
        let mut swept = self.still.clone();
        cpu.update_with(&mut swept, domain.cells().unwrap_or_default(), |still, cell| {
            still | (cell == Cell::Solid)
        });
        for (stage, mover) in
            (1..=self.last()).flat_map(|n| self.movers.iter().map(move |own| (n, own)))
        {
            self.body_at(mover, stage).cells(cpu, domain).for_each(|cell| swept[cell] = true);
        }
        self.clearance = clearance::of(cpu, domain, swept);
    }

    /// Makes the last stage the first of the next step.
    pub(crate) fn end_step(&mut self, domain: &Domain, obstacles: &[Obstacle]) {
        if self.last() > 0 {
            (self.before, self.obstacles_before) = (domain.clone(), obstacles.to_vec());
            self.still.clear();
            self.movers.clear();
        }
    }

    /// `None` if there is no solid cell.
    pub(crate) fn any(&self) -> Option<&Self> {
        (!self.clearance.is_empty()).then_some(self)
    }

    /// For each cell, a lower bound on its Chebyshev distance to a cell that is solid at any stage.
    pub(crate) fn clearance(&self) -> &[u8] {
        &self.clearance
    }

    /// The last stage.
    pub(crate) fn last(&self) -> usize {
        if self.still.is_empty() { 0 } else { 1 + self.rounds * self.axes.len() }
    }

    fn body_at(&self, MovingBody { body, from, to }: &MovingBody, stage: usize) -> Body {
        body.centred(from_fn(|axis| {
            let turn = self.axes.iter().position(|&own| own == axis);
            match turn.map_or(self.rounds, |turn| {
                (stage - 1 + self.axes.len() - 1 - turn) / self.axes.len()
            }) {
                done if done == self.rounds => to[axis],
                done => from[axis] + (to[axis] - from[axis]) * done as f64 / self.rounds as f64,
            }
        }))
    }

    #[inline]
    fn is_solid(&self, stage: usize, at: CellIndex) -> bool {
        let cell = self.before.shape().index(at);
        match stage {
            _ if self.clearance[cell] > 0 => false,
            0 => self.before.cell(cell) == Cell::Solid,
            _ => self.still[cell] || self.mover_in(stage, at).is_some(),
        }
    }

    fn mover_in(&self, stage: usize, at: CellIndex) -> Option<&MovingBody> {
        self.movers.iter().find(|mover| self.body_at(mover, stage).fills(&self.before, at))
    }

    /// Whether a cell is solid before the obstacles move, so that it has no value to interpolate.
    #[inline]
    pub(crate) fn is_solid_at_first(&self, at: CellIndex) -> bool {
        self.is_solid(0, at) || self.last() > 0 && self.is_solid(1, at)
    }

    /// The next cell up or down an axis, or `None` at a side of the box that is not periodic.
    #[inline]
    pub(crate) fn neighbour(
        &self,
        mut at: CellIndex,
        axis: usize,
        is_up: bool,
    ) -> Option<CellIndex> {
        let (last, wraps) = (self.before.shape().size()[axis] - 1, self.before.is_periodic(axis));
        at[axis] = match (is_up, at[axis]) {
            (true, n) if n == last => wraps.then_some(0)?,
            (false, 0) => wraps.then_some(last)?,
            (true, n) => n + 1,
            (false, n) => n - 1,
        };
        Some(at)
    }
}

/// Displacements in one step are limited to this many lengths of the box.
const FARTHEST: f64 = 32.0;
