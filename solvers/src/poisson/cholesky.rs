//! Sparse Cholesky factorisation, through faer.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{LltRef, SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par, Side};

use super::direct::Direct;
use super::{Method, Operator, Solver};
use crate::entry::Entry;
use crate::{Cpu, Error, Real};

/// With the limit on entries, this keeps the factor within about 4 GB.
const MOST_UNKNOWNS: usize = 1 << 23;

/// A = L Lᵀ in a minimum-degree order, always in f64: the oracle for the other methods.
///
/// It pins one unknown in each sealed region, which removes the null space exactly.
pub(crate) struct Cholesky;

/// A larger factor is refused.
const MOST_ENTRIES: usize = 1 << 29;

impl Cholesky {
    pub const ENTRY: Entry =
        Entry::new("cholesky", "Sparse direct factorisation in f64; the oracle")
            .citing("the faer library");
}

impl Method for Cholesky {
    fn set_up<T: Real>(&self, operator: &Operator, _: &Cpu) -> Result<Solver<T>, Error> {
        let n = operator.unknowns();
        let too_large =
            |what: String| Error::not_applicable("cholesky", &format!("{what}; use `auto`"));
        if n > MOST_UNKNOWNS {
            return Err(too_large(format!("it takes at most {MOST_UNKNOWNS} unknowns, not {n}")));
        }
        let matrix = operator.assemble();
        let mut fixed: Vec<bool> =
            (0..n).map(|i| matrix.get(i, i).is_none_or(|&diagonal| diagonal == 0.0)).collect();
        // Pin the unknown with the largest diagonal, so that no weak link alone anchors the rest.
        let size = |i: &usize| matrix.get(*i, *i).map_or(0, |diagonal| diagonal.to_bits());
        let anchors = operator.regions().each().filter_map(|region| region.max_by_key(size));
        anchors.for_each(|i| fixed[i] = true);
        // Row i up to the diagonal is column i of the upper triangle.
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for (i, row) in matrix.outer_iterator().enumerate() {
            let free =
                row.iter().filter(|&(j, _)| j <= i && !fixed[i] && !fixed[j]).map(|(j, &a)| (j, a));
            for (j, a) in free.chain(fixed[i].then_some((i, 1.0))) {
                indices.push(j);
                values.push(a);
            }
            starts.push(indices.len());
        }
        let pattern = SymbolicSparseColMatRef::new_checked(n, n, &starts, None, &indices);
        let symbolic = factorize_symbolic_cholesky(
            pattern,
            Side::Upper,
            SymmetricOrdering::Amd,
            Default::default(),
        )
        .map_err(|cause| too_large(format!("it cannot order the matrix ({cause:?})")))?;
        if symbolic.len_val() > MOST_ENTRIES {
            let entries = symbolic.len_val();
            return Err(too_large(format!(
                "its factor would have {entries} entries, and the limit is {MOST_ENTRIES}"
            )));
        }
        let mut factor = vec![0.0; symbolic.len_val()];
        let mut scratch = MemBuffer::new(
            symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()),
        );
        let (upper, stack) = (SparseColMatRef::new(pattern, &values), MemStack::new(&mut scratch));
        symbolic
            .factorize_numeric_llt(
                &mut factor,
                upper,
                Side::Upper,
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .map_err(|_| Error::Indefinite {
                evidence:
                    "Cholesky's factorisation met a pivot that is not positive (or it is singular)"
                        .to_owned(),
            })?;
        let mut scratch = MemBuffer::new(symbolic.solve_in_place_scratch::<f64>(1, Par::Seq));
        let (mut wide, operator) = (vec![0.0; n], operator.clone());
        Ok(Direct::solver(move |b: &[T], x| {
            wide.iter_mut().zip(b).for_each(|(wide, b)| *wide = b.wide());
            // Any mean that rounding left in b would act as a point source at the pinned unknown.
            operator.project(&mut wide);
            wide.iter_mut()
                .zip(&fixed)
                .filter(|(_, fixed)| **fixed)
                .for_each(|(wide, _)| *wide = 0.0);
            let column = MatMut::from_column_major_slice_mut(&mut wide, n, 1);
            LltRef::new(&symbolic, &factor).solve_in_place_with_conj(
                Conj::No,
                column,
                Par::Seq,
                MemStack::new(&mut scratch),
            );
            operator.project(&mut wide);
            x.iter_mut().zip(&wide).for_each(|(x, &wide)| *x = T::of(wide));
        }))
    }
}
