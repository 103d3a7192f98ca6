//! Numbers given by name, as in `x=0.5,radius=0.1`.

use std::ops::RangeInclusive;

use eddylab_solvers::Error;

/// A name, where its number goes, and its range.
pub(crate) type Slot<'a> = (&'a str, &'a mut f64, RangeInclusive<f64>);

/// One slot for each name and number, all with the same range.
pub(crate) fn each<'a>(
    names: &'a [&str],
    numbers: &'a mut [f64],
    range: RangeInclusive<f64>,
) -> impl Iterator<Item = Slot<'a>> {
    names.iter().zip(numbers).map(move |(&name, number)| (name, number, range.clone()))
}

/// Parses `name=value` options into their slots. `kind` names their owner in errors.
pub(crate) fn fill<'a>(
    kind: &str,
    options: &str,
    slots: impl IntoIterator<Item = Slot<'a>>,
) -> Result<(), Error> {
    let mut slots: Vec<Slot> = slots.into_iter().collect();
    let mut given = Vec::new();
    for option in options.split(',').filter(|option| !option.trim().is_empty()) {
        let (key, value) = option.split_once('=').unwrap_or((option, "empty"));
        let Some((name, slot, range)) = slots.iter_mut().find(|slot| slot.0 == key.trim()) else {
            return Err(Error::unknown(
                &format!("{kind} option"),
                key,
                slots.iter().map(|slot| slot.0),
            ));
        };
        if given.contains(name) {
            return Err(Error::value(format!("`{name}`"), "given twice", "given once"));
        }
        given.push(*name);
        let expected = format!("a number from {} to {}", range.start(), range.end());
        let number = value.trim().parse().ok().filter(|number| range.contains(number));
        **slot = number.ok_or_else(|| Error::value(format!("`{name}`"), value, expected))?;
    }
    Ok(())
}
