//! Which of a file's columns hold a particle's position, mass and velocity.

use crate::delimited::plain_name;
use crate::text::excerpt;

/// The accepted names of each position column. The last two of each are ParaView's.
pub(super) const POSITION: [&[&str]; 3] = [
    &["x", "points:0", "points_0"],
    &["y", "points:1", "points_1"],
    &["z", "points:2", "points_2"],
];
pub(super) const MASS: &[&str] = &["mass"];

/// The accepted names of the velocity columns. The first set that a file has is used.
const VELOCITIES: [[&str; 3]; 7] = [
    ["vx", "vy", "vz"],
    ["v_x", "v_y", "v_z"],
    ["velocity_x", "velocity_y", "velocity_z"],
    ["vel_x", "vel_y", "vel_z"],
    ["velocity:0", "velocity:1", "velocity:2"],
    ["velocity_0", "velocity_1", "velocity_2"],
    LETTERS,
];
/// A velocity only if several are present: one alone is something else, such as a weight.
const LETTERS: [&str; 3] = ["u", "v", "w"];

/// The indices of the columns that are used.
pub(super) struct Columns {
    pub names: Vec<String>,
    pub position: Vec<usize>,
    pub mass: Option<usize>,
    /// One index per dimension, or none.
    pub velocity: Vec<usize>,
}

impl Columns {
    /// Finds the columns by name. In a mesh, `u` and `v` without `w` are texture coordinates.
    pub fn new(names: Vec<String>, dimensions: usize, is_mesh: bool) -> Result<Self, String> {
        let plain = Vec::from_iter(names.iter().map(|name| plain_name(name)));
        let find = |name: &str| match plain.iter().filter(|own| *own == name).count() {
            0 | 1 => Ok(plain.iter().position(|own| own == name)),
            _ => Err(format!("there are two `{name}` columns")),
        };
        let require = |names: &[&str]| {
            let found = names.iter().find_map(|name| find(name).transpose());
            found.unwrap_or_else(|| Err(format!("there is no `{}` column", names[0])))
        };
        let is_meant = |spelling: &&[&str; 3]| {
            let least = if **spelling != LETTERS {
                1
            } else if is_mesh {
                dimensions
            } else {
                2
            };
            spelling[..dimensions]
                .iter()
                .filter(|name| plain.iter().any(|own| own == *name))
                .count()
                >= least
        };
        let velocity = VELOCITIES.iter().find(is_meant).map_or(&[][..], |own| &own[..dimensions]);
        Ok(Self {
            position: POSITION[..dimensions]
                .iter()
                .map(|names| require(names))
                .collect::<Result<_, _>>()?,
            mass: find(MASS[0])?,
            velocity: velocity.iter().map(|name| require(&[name])).collect::<Result<_, _>>()?,
            names,
        })
    }

    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.position.iter().chain(&self.mass).chain(&self.velocity).copied()
    }

    /// A warning that names the unused columns, if there are any.
    pub fn unused(&self) -> Option<String> {
        const SHOWN: usize = 20;
        let is_unused =
            |&(n, name): &(usize, &String)| !name.is_empty() && self.used().all(|used| used != n);
        let unused = Vec::from_iter(self.names.iter().enumerate().filter(is_unused));
        let shown = Vec::from_iter(unused.iter().take(SHOWN).map(|own| excerpt(own.1))).join(", ");
        match unused.len() {
            0 => None,
            count @ ..=SHOWN => {
                Some(format!("{shown} {} not used", if count == 1 { "is" } else { "are" }))
            }
            count => Some(format!("{shown} and {} more columns are not used", count - SHOWN)),
        }
    }
}
