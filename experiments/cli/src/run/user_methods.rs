//! The methods and guesses that the user has added to a run.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use eddylab_lab::record::Origin;
use eddylab_simulation::fingerprint;
use indexmap::IndexSet;

use crate::outside::Program;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::invocation::Invocation;
use eddylab_formats::records;

#[derive(Clone, Default)]
pub struct UserMethods {
    programs: Vec<Arc<Program>>,
    /// The methods and guesses that a host program, such as Python, has added.
    hosted: Vec<Origin>,
}

impl UserMethods {
    pub fn new(programs: Vec<Arc<Program>>) -> Self {
        Self { programs, hosted: Invocation::host().map(|host| host.origins()).unwrap_or_default() }
    }

    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.programs.iter().map(|program| program.origin()).chain(self.hosted.clone())
    }

    /// A fingerprint of the code of all the user's methods. Empty if there are none.
    pub fn fingerprint(&self) -> String {
        let mut each = Vec::from_iter(self.origins().map(|own| own.name + &own.fingerprint));
        each.sort();
        if each.is_empty() { String::new() } else { fingerprint(each.concat().as_bytes()) }
    }

    /// The name of an outside solver whose greeting differs from that in the records at `path`.
    pub fn changed_since(&self, path: &Path) -> Result<Option<&str>> {
        let mut greetings = HashMap::new();
        if !self.programs.is_empty() && path.exists() {
            records::for_each(path, &mut |record| {
                let origins = record.origins.into_iter();
                greetings.extend(origins.filter_map(|own| Some((own.name, own.greeting?))));
                Ok(())
            })?;
        }
        let has_changed = |program: &&Arc<Program>| {
            greetings.get(program.name).is_some_and(|before| {
                program.greeting().is_ok_and(|now| super::without_paths(&now) != *before)
            })
        };
        Ok(self.programs.iter().find(has_changed).map(|program| program.name))
    }

    /// Fails if every one of the `backends` needs an outside solver that cannot start.
    pub fn check_any_starts<'a>(&self, backends: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut faults = Vec::new();
        for backend in IndexSet::<&String>::from_iter(backends) {
            let program = self.programs.iter().find(|own| own.origin().is_part_of(backend));
            match program.map(|own| own.greeting()) {
                Some(Err(fault)) => faults.push(fault),
                _ => return Ok(()),
            }
        }
        faults.into_iter().next().map_or(Ok(()), |fault| Err(Failure::Work(fault)))
    }
}
