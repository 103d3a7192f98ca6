//! An operator in a tuned layout.

use std::ops::Range;

use fearless_simd::dispatch;

use super::buffer::{Buffer, LANES, Shared};
use super::layout::{Layout, Order};
use super::pipeline::Pipeline;
use super::source::{Irregular, Source};
use crate::grid::Domain;
use crate::{Cpu, Real};

#[derive(Debug, Clone)]
pub(super) struct Node {
    /// Its number in the [`Source`].
    pub number: u32,
    pub slot: u32,
    pub coefficient: u32,
    pub entries: Range<u32>,
    /// Its parent's place in a multigrid level's staging array.
    pub parent: u32,
}

#[derive(Debug)]
pub(crate) struct Stencil<T> {
    pub(super) layout: Layout,
    pub(super) pipeline: Pipeline,
    /// Slots in a vector: the layout's, then the extra nodes.
    len: usize,
    pub(super) couplings: [T; 3],
    /// For each axis, the coefficients that couple each cell to the next. Empty if uniform.
    pub(super) weights: Vec<Buffer<T>>,
    /// For each line, the `Line::coefficients` of its neighbours at −y and −z. They are kept apart,
    /// since only weights need them, and longer lines slow every sweep.
    pub(super) lower_coefficients: Vec<[isize; 2]>,
    /// An array of coefficients: see `Line::coefficients`. Equal rows share their place, so a
    /// plain box adds no memory traffic. It is zero in lanes that hold no regular unknown.
    pub(super) diagonal: Buffer<T>,
    /// The irregular nodes, sorted by line.
    pub(super) nodes: Vec<Node>,
    /// `(slot, coupling)` for each neighbour of each irregular node.
    pub(super) entries: Vec<(u32, T)>,
    /// Whether two bands hold neighbours of the same colour, as across an odd periodic side.
    pub(super) has_colour_conflict: bool,
    /// Whether two different lines hold neighbours of the same colour.
    pub(super) links_one_colour: bool,
}

impl<T: Real> Stencil<T> {
    pub fn of_domain(domain: &Domain, order: Order, cpu: &Cpu) -> Self {
        Self::new(domain, &Irregular::periodic(domain), order, cpu)
    }

    pub fn new(source: &impl Source, irregular: &Irregular, order: Order, cpu: &Cpu) -> Self {
        let (shape, layout) = (source.shape(), Layout::new(source.shape(), order));
        // A wavefront's idle lanes read slots of lines two away, which another thread may own.
        let cells = if order == Order::Wavefront { 0 } else { shape.cells() };
        let mut stencil = Self {
            pipeline: Pipeline { cpu: cpu.clone(), bands: layout.bands(), cells, local: true },
            len: layout.len + source.extra_cells().len(),
            couplings: source.uniform().unwrap_or_default().map(T::of),
            weights: Vec::new(),
            lower_coefficients: vec![[0; 2]; layout.lines.len()],
            diagonal: Buffer::zeros(0),
            nodes: Vec::with_capacity(irregular.nodes.len()),
            entries: Vec::with_capacity(irregular.links.len()),
            has_colour_conflict: false,
            links_one_colour: false,
            layout,
        };
        stencil.fill_coefficients(source, irregular);
        stencil.add_irregular(source, irregular);
        stencil
    }

    /// Gives each row that is no repeat of the one before a place in the arrays of coefficients.
    /// Returns the offsets of those rows, and the slots that they take.
    fn place_rows(
        &mut self,
        is_repeat: &(dyn Fn(usize) -> bool + Sync),
    ) -> (Vec<Option<isize>>, usize) {
        let (rows, layout) = (self.layout.shape.rows(), &mut self.layout);
        if layout.order == Order::Wavefront {
            return (vec![Some(0); rows], layout.len);
        }
        let find = |rows: Range<usize>| Vec::from_iter(rows.map(is_repeat));
        let repeats = self.pipeline.cpu.map_parts([rows, layout.shape.cells()], &find).concat();
        let (ny, mut place, mut used) = (layout.shape.size()[1], 0, 0);
        let mut offsets = Vec::with_capacity(rows);
        for (row, is_repeat) in repeats.into_iter().enumerate() {
            let [even, odd] = layout.halves(row);
            if !is_repeat {
                place = used;
                used += odd.start - even.start + even.len().next_multiple_of(LANES);
            }
            let offset = place as isize - even.start as isize;
            // Beyond a side x is zero, so any weights will do: the row's own.
            let lower = |is_there: bool, step: usize, below: isize| match is_there {
                true => layout.lines[2 * (row - step)].coefficients,
                false => offset - below,
            };
            let lower = [
                lower(row % ny > 0, 1, layout.lines[2 * row].near[2]),
                lower(row >= ny, ny, -(layout.plane as isize)),
            ];
            for line in 2 * row..2 * row + 2 {
                (layout.lines[line].coefficients, self.lower_coefficients[line]) = (offset, lower);
            }
            offsets.push((!is_repeat).then_some(offset));
        }
        (offsets, used)
    }

    fn fill_coefficients(&mut self, source: &impl Source, irregular: &Irregular) {
        let (shape, nodes) = (self.layout.shape, &irregular.nodes);
        let width = shape.size()[0];
        let first_from = |row: usize| nodes.partition_point(|node| (node.0 as usize) < row * width);
        let idle_in = |row: usize| {
            nodes[first_from(row)..first_from(row + 1)]
                .iter()
                .map(move |node| node.0 as usize - row * width)
        };
        let (offsets, used) =
            self.place_rows(&|row| source.repeats(row) && idle_in(row).eq(idle_in(row - 1)));
        let axes = if source.uniform().is_none() { shape.dimensions() } else { 0 };
        self.weights = (0..axes).map(|_| Buffer::zeros(used)).collect();
        self.diagonal = Buffer::zeros(used + nodes.len());
        let weights = Vec::from_iter(self.weights.iter_mut().map(|own| Shared::write(own, used)));
        let diagonal = Shared::write(&mut self.diagonal, used + nodes.len());
        let (layout, cpu) = (&self.layout, &self.pipeline.cpu);
        layout.share_rows(cpu, &|rows| {
            let [mut values, mut scratch] = [(); 2].map(|()| vec![T::zero(); width]);
            dispatch!(cpu.level, _ => for row in rows {
                let Some(offset) = offsets[row] else { continue };
                for (axis, &weights) in weights.iter().enumerate() {
                    source.links(row, axis, &mut values);
                    // SAFETY: each row with an offset has a place of its own, below `used`.
                    unsafe { layout.put_row(row, &values, weights, offset) };
                }
                source.diagonal(row, &mut values, &mut scratch);
                idle_in(row).for_each(|i| values[i] = T::zero());
                // SAFETY: as for the weights.
                unsafe { layout.put_row(row, &values, diagonal, offset) };
            });
        });
    }

    fn add_irregular(&mut self, source: &impl Source, irregular: &Irregular) {
        let mut first_link = 0;
        let mut by_line: Vec<_> = (irregular.nodes.iter())
            .map(|&(node, diagonal)| {
                let links =
                    irregular.links[first_link..].iter().take_while(|link| link.0 == node).count();
                first_link += links;
                (self.locate(source, node), node, diagonal, first_link - links..first_link)
            })
            .collect();
        by_line.sort_by_key(|&((line, _), ..)| line);
        let lines_per_band = self.layout.lines_per_slab * self.layout.slabs_per_band;
        let first_coefficient = self.diagonal.len() - by_line.len();
        for (n, ((line, slot), number, diagonal, links)) in by_line.into_iter().enumerate() {
            let first_entry = self.entries.len() as u32;
            for &(_, neighbour, coupling) in &irregular.links[links] {
                let (its_line, its_slot) = self.locate(source, neighbour);
                if line.abs_diff(its_line) >= 2 {
                    self.links_one_colour |= line % 2 == its_line % 2;
                    let bands_apart = (line / lines_per_band).abs_diff(its_line / lines_per_band);
                    self.pipeline.local &= bands_apart <= 1;
                    self.has_colour_conflict |= bands_apart > 0 && line % 2 == its_line % 2;
                }
                self.entries.push((its_slot as u32, T::of(coupling)));
            }
            self.diagonal[first_coefficient + n] = T::of(diagonal);
            let (coefficient, entries) =
                ((first_coefficient + n) as u32, first_entry..self.entries.len() as u32);
            self.nodes.push(Node { number, slot: slot as u32, coefficient, entries, parent: 0 });
            let own = &mut self.layout.lines[line].irregular;
            *own = if own.start == own.end { n as u32 } else { own.start }..n as u32 + 1;
        }
    }

    /// The line and the slot of a node.
    #[inline]
    pub(super) fn locate(&self, source: &impl Source, node: u32) -> (usize, usize) {
        let shape = self.layout.shape;
        match (node as usize).checked_sub(shape.cells()) {
            None => self.layout.locate(shape.position(node as usize)),
            Some(extra) => {
                let cell = shape.position(source.extra_cells()[extra] as usize);
                (self.layout.locate(cell).0, self.layout.len + extra)
            }
        }
    }

    /// Slots in a vector.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn zeros(&self) -> Buffer<T> {
        Buffer::zeros(self.len)
    }

    pub fn pack(&self, cells: &[T], slots: &mut [T]) {
        self.layout.pack(&self.pipeline.cpu, cells, slots);
    }

    pub fn unpack(&self, slots: &[T], cells: &mut [T]) {
        self.layout.unpack(&self.pipeline.cpu, slots, cells);
    }

    /// Runs `work` in the thread pool, if the grid is large enough: see [`Cpu::enter`].
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.pipeline.cpu.enter(self.pipeline.cells, work)
    }
}
