//! An operator in a tuned layout.

use std::ops::Range;

use fearless_simd::dispatch;

use super::buffer::{Buffer, LANES};
use super::layout::{Layout, Order, deinterleave};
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
    /// For each axis, the coupling across the upper face of each slot. Empty if uniform.
    pub(super) weights: Vec<Buffer<T>>,
    /// An array of coefficients: see `Line::coefficients`. Equal rows share their place, so a
    /// plain box adds no memory traffic. It is zero in lanes that hold no regular unknown.
    pub(super) diagonal: Buffer<T>,
    /// By line.
    pub(super) nodes: Vec<Node>,
    /// `(slot, coupling)`.
    pub(super) entries: Vec<(u32, T)>,
    /// Two bands hold neighbours of one colour, as across an odd periodic side.
    pub(super) has_seam: bool,
}

impl<T: Real> Stencil<T> {
    pub fn of_domain(domain: &Domain, order: Order, cpu: &Cpu) -> Self {
        Self::new(domain, &Irregular::periodic(domain), order, cpu)
    }

    pub fn new(source: &dyn Source, irregular: &Irregular, order: Order, cpu: &Cpu) -> Self {
        let (shape, layout) = (source.shape(), Layout::new(source.shape(), order));
        // A wavefront's idle lanes read slots of lines two away, which another thread may own.
        let threads = if order == Order::Wavefront { 1 } else { cpu.threads_for(shape.cells()) };
        let mut stencil = Self {
            pipeline: Pipeline { cpu: cpu.clone(), bands: layout.bands(), threads, local: true },
            len: layout.len + source.extra_cells().len(),
            couplings: source.uniform().unwrap_or_default().map(T::of),
            weights: Vec::new(),
            diagonal: Buffer::zeros(0),
            nodes: Vec::with_capacity(irregular.nodes.len()),
            entries: Vec::with_capacity(irregular.links.len()),
            has_seam: false,
            layout,
        };
        dispatch!(cpu.level, _ => stencil.fill_coefficients(source, irregular));
        stencil.add_irregular(source, irregular);
        stencil
    }

    #[inline(always)]
    fn fill_coefficients(&mut self, source: &dyn Source, irregular: &Irregular) {
        let (shape, width) = (source.shape(), source.shape().size()[0]);
        let [mut values, mut previous, mut scratch] = [(); 3].map(|()| vec![0.0; width]);
        if source.uniform().is_none() {
            for axis in 0..shape.dimensions() {
                let mut weights = Buffer::zeros(self.layout.len);
                for row in 0..shape.rows() {
                    source.links(row, axis, &mut values);
                    self.layout.put_row(row, &values, &mut weights);
                }
                self.weights.push(weights);
            }
        }
        let shares_rows = self.shares_rows();
        let mut diagonal = Buffer::zeros(self.layout.len + irregular.nodes.len());
        let mut irregular_cells = irregular.nodes.iter().map(|node| node.0 as usize).peekable();
        let (mut place, mut used) = (0, if shares_rows { 0 } else { self.layout.len });
        for row in 0..shape.rows() {
            source.diagonal(row, &mut values, &mut scratch);
            while let Some(cell) = irregular_cells.next_if(|&cell| cell < (row + 1) * width) {
                values[cell - row * width] = 0.0;
            }
            if !shares_rows {
                self.layout.put_row(row, &values, &mut diagonal);
                continue;
            }
            let [even, odd] = self.layout.halves(row);
            if row == 0
                || bytemuck::cast_slice::<_, u8>(&values)
                    != bytemuck::cast_slice::<_, u8>(&previous)
            {
                place = used;
                used += odd.end.next_multiple_of(LANES) - even.start;
                let (low, high) = diagonal[place..].split_at_mut(odd.start - even.start);
                deinterleave(&values, low, high);
                std::mem::swap(&mut values, &mut previous);
            }
            for line in &mut self.layout.lines[2 * row..2 * row + 2] {
                line.coefficients = place as isize - even.start as isize;
            }
        }
        diagonal.truncate(used + irregular.nodes.len());
        self.diagonal = diagonal;
    }

    fn add_irregular(&mut self, source: &dyn Source, irregular: &Irregular) {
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
                    let bands_apart = (line / lines_per_band).abs_diff(its_line / lines_per_band);
                    self.pipeline.local &= bands_apart <= 1;
                    self.has_seam |= bands_apart > 0 && line % 2 == its_line % 2;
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
    fn locate(&self, source: &dyn Source, node: u32) -> (usize, usize) {
        let shape = self.layout.shape;
        match (node as usize).checked_sub(shape.cells()) {
            None => self.layout.locate(shape.position(node as usize)),
            Some(extra) => {
                let cell = shape.position(source.extra_cells()[extra] as usize);
                (self.layout.locate(cell).0, self.layout.len + extra)
            }
        }
    }

    pub(super) fn shares_rows(&self) -> bool {
        self.layout.order == Order::RedBlack && self.weights.is_empty()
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

    /// Runs `work` with the threads awake.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.pipeline.cpu.enter(self.layout.shape.cells(), work)
    }
}
