//! Places obstacles in a flow.

use super::cuts::Cuts;
use super::viscosity::Viscosity;
use super::walls::Walls;
use super::{Flow, Obstacle, inflow};
use crate::grid::{Cell, Domain};
use crate::poisson::Operator;
use crate::{Error, Real};

impl<T: Real> Flow<T> {
    /// Replaces the obstacles. One with the same index and size as an earlier one moves from the
    /// old position to the new during the next step, and pushes the matter in its path.
    ///
    /// The operator changes, and backends set up again, only if the solid cells change. It is an
    /// error, which changes nothing, if the inflow through the sides could then not leave.
    #[inline(never)]
    pub fn set_obstacles(&mut self, obstacles: &[Obstacle]) -> Result<(), Error> {
        if obstacles == self.obstacles {
            return match self.has_begun {
                true => Ok(()),
                false => inflow::check(self.pressure.operator(), &self.settings),
            };
        }
        let (shape, cpu) = (self.velocity.shape(), &self.pressure.cpu.clone());
        // For each cell, the number from 1 of the first obstacle that fills it.
        let mut owners = vec![0_u32; shape.cells()];
        for (number, obstacle) in obstacles.iter().enumerate().rev() {
            obstacle
                .body
                .cells(cpu, &self.domain)
                .for_each(|cell| owners[cell] = number as u32 + 1);
        }
        let mut cells = vec![Cell::Fluid; shape.cells()];
        cpu.update_with(
            &mut cells,
            &owners,
            |_, owner| if owner > 0 { Cell::Solid } else { Cell::Fluid },
        );
        let domain = Domain::closed(shape).with_sides(self.domain.sides())?.with_cells(cells)?;
        let cuts = Cuts::new(&domain, obstacles);
        let is_cut = obstacles.iter().any(|own| own.body.cuts_faces());
        let domain = if is_cut { cuts.weighted(domain) } else { domain };
        let operator = (domain != self.domain).then(|| Operator::grid_on(cpu, domain.clone()));
        inflow::check(operator.as_ref().unwrap_or(self.pressure.operator()), &self.settings)?;
        if !self.has_begun {
            self.barriers.end_step(&self.domain, &self.obstacles);
        }
        self.barriers.move_to(cpu, obstacles);
        let speed = |cell: usize, axis: usize| obstacles[owners[cell] as usize - 1].velocity[axis];
        (self.walls, self.obstacles) =
            (Walls::new(cpu, &domain, &self.settings, &speed), obstacles.to_vec());
        self.cuts = cuts;
        if let Some(viscosity) = &mut self.viscosity {
            *viscosity = Viscosity::new(cpu, &domain, &self.settings, (&self.walls, &self.cuts));
        }
        let Some(operator) = operator else { return Ok(()) };
        self.liquid.iter_mut().for_each(|liquid| liquid.surface.set_solids(cpu, &domain));
        self.domain = domain;
        self.pressure.set_operator(operator)
    }
}
