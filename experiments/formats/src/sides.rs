//! The boundary conditions on the sides of the box, as flags and files spell them.

use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::grid::{Domain, Shape, Side};

/// One kind for all sides, one for each axis from x, one for each side from the lower x, or some
/// by name. Sides that are not named are closed.
#[derive(Debug, Clone)]
pub struct Sides {
    unnamed: Vec<Side>,
    /// Sides given by name, as indices into x−, x+, y−, y+, z−, z+.
    named: Vec<(&'static [usize], Side)>,
}

const KINDS: [(&str, Side); 3] =
    [("closed", Side::Closed), ("open", Side::Open), ("periodic", Side::Periodic)];
const PLACES: [(&str, &[usize]); 15] = [
    ("x", &[0, 1]),
    ("y", &[2, 3]),
    ("z", &[4, 5]),
    ("x-", &[0]),
    ("x+", &[1]),
    ("y-", &[2]),
    ("y+", &[3]),
    ("z-", &[4]),
    ("z+", &[5]),
    ("left", &[0]),
    ("right", &[1]),
    ("bottom", &[2]),
    ("top", &[3]),
    ("back", &[4]),
    ("front", &[5]),
];

fn look_up<V: Copy>(kind: &str, name: &str, table: &[(&str, V)]) -> Result<V, Error> {
    let found = table.iter().find(|row| row.0.eq_ignore_ascii_case(name.trim()));
    found.map(|row| row.1).ok_or_else(|| Error::unknown(kind, name, table.iter().map(|row| row.0)))
}

/// The sides of a domain, as [`Sides`] reads them.
pub fn text(domain: &Domain) -> String {
    let name =
        |side: &Side| KINDS.iter().find(|kind| kind.1 == *side).map_or("closed", |kind| kind.0);
    Vec::from_iter(domain.sides().as_flattened().iter().map(name)).join(",")
}

impl FromStr for Sides {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut sides = Self { unnamed: Vec::new(), named: Vec::new() };
        for item in text.split(',') {
            match item.split_once('=') {
                None => sides.unnamed.push(look_up("kind of side", item, &KINDS)?),
                Some((place, kind)) => sides.named.push((
                    look_up("side", place, &PLACES)?,
                    look_up("kind of side", kind, &KINDS)?,
                )),
            }
        }
        Ok(sides)
    }
}

impl Sides {
    /// The lower and the upper side along x, y and z.
    pub fn resolve(&self, dimensions: usize) -> Result<[[Side; 2]; 3], String> {
        let (mut sides, count) = ([[Side::Closed; 2]; 3], self.unnamed.len());
        if let [all] = self.unnamed[..] {
            // A scene file may yet be run on a 3D grid.
            sides[2] = [all; 2];
        }
        let own = &mut sides.as_flattened_mut()[..2 * dimensions];
        if ![0, 1, dimensions, 2 * dimensions].contains(&count) {
            let cause = format!(
                "{count} kinds are given, but a {dimensions}D grid takes 1, {dimensions} or {}",
                2 * dimensions
            );
            return Err(cause);
        }
        for (place, side) in own.iter_mut().enumerate().filter(|_| count > 0) {
            *side = self.unnamed[place * count / (2 * dimensions)];
        }
        for &(places, kind) in &self.named {
            for &place in places {
                *own.get_mut(place).ok_or("a 2D grid has no z sides")? = kind;
            }
        }
        let checked =
            Domain::closed(Shape::new(&[1; 3]).expect("one cell is a grid")).with_sides(&sides);
        checked.map(|_| sides).map_err(|cause| cause.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_names_the_same_sides() {
        let expected = [[Side::Periodic; 2], [Side::Closed, Side::Open], [Side::Closed; 2]];
        for text in
            ["x=periodic,y+=open", "periodic,periodic,closed,open", "periodic, closed, top=Open"]
        {
            assert_eq!(text.parse::<Sides>().unwrap().resolve(2).unwrap(), expected, "{text}");
        }
        for text in ["z=open", "left=periodic", "open,open,open"] {
            assert!(text.parse::<Sides>().unwrap().resolve(2).is_err(), "{text}");
        }
    }
}
