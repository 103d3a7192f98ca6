//! One sort for every kind of item. Each use of the standard sort adds some ten kilobytes to the
//! probe and to the page, and setting a solver up has a dozen of them.

/// Sorts by a number, and keeps the order of equals.
#[doc(hidden)]
pub fn sort_by_number<V>(items: &mut [V], number: impl Fn(&V) -> usize) {
    if items.is_sorted_by_key(&number) {
        return;
    }
    let mut order = Vec::from_iter(items.iter().map(number).zip(0..));
    sort(&mut order);
    permute(
        order.len(),
        |place| std::mem::replace(&mut order[place].1, place),
        |a, b| items.swap(a, b),
    );
}

/// Moves the item at `take(n)` to place n, by swaps. Each cycle is followed once, so after its first
/// call for a place, `take` must give that place itself.
#[inline(always)]
pub(crate) fn permute(
    count: usize,
    mut take: impl FnMut(usize) -> usize,
    mut swap: impl FnMut(usize, usize),
) {
    for first in 0..count {
        let (mut place, mut from) = (first, take(first));
        while from != first {
            swap(place, from);
            (place, from) = (from, take(from));
        }
    }
}

#[inline(never)]
fn sort(pairs: &mut [(usize, usize)]) {
    pairs.sort_unstable();
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_is_the_standard_stable_sort() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for count in 0..60 {
            let mut found = Vec::from_iter((0..count).map(|n| (rng.usize(0..9), n)));
            let mut expected = found.clone();
            super::sort_by_number(&mut found, |item| item.0);
            expected.sort_by_key(|item| item.0);
            assert_eq!(found, expected);
        }
    }
}
