//! What a folder holds: one trace or system, or several.

use std::path::{Path, PathBuf};

use super::{MANIFEST, SYSTEM, SystemFiles};
use crate::console;
use crate::failure::{Failure, Result};

/// What follows a matrix's name in that of its right-hand side, as in the SuiteSparse and the Matrix
/// Market collections.
const RHS_ENDINGS: [&str; 7] =
    ["_b.mtx", "_b.npy", "_rhs.mtx", "_rhs.npy", "_rhs1.mtx", "_b.mtx.gz", ".npy"];

pub enum Problem {
    Toml(PathBuf),
    /// With the folder that is this problem, or else its matrix.
    Files(PathBuf, SystemFiles),
}

/// The problem that a folder is, if it is just one.
pub fn own(folder: &Path) -> Option<Problem> {
    let first = |names: &[&str]| names.iter().map(|own| folder.join(own)).find(|own| own.is_file());
    first(&[MANIFEST, SYSTEM]).map(Problem::Toml).or_else(|| {
        let (rhs, matrix) = (first(&["rhs.npy", "rhs.mtx"])?, first(&["matrix.mtx"]));
        let of_grid = |name: &str| first(&[name]).filter(|_| matrix.is_none());
        let weights = ["weights.npy", "weights-x.npy", "weights-y.npy", "weights-z.npy"]
            .into_iter()
            .filter_map(of_grid)
            .collect();
        Some(Problem::Files(
            folder.to_owned(),
            SystemFiles {
                rhs,
                mask: of_grid("mask.npy"),
                weights,
                matrix,
                ..SystemFiles::default()
            },
        ))
    })
}

/// The problems in a folder and in those within it, by name. A warning names what is no part of any.
pub fn members(folder: &Path) -> Result<Vec<Problem>> {
    let (mut found, mut unused) = (Vec::new(), Vec::new());
    collect(folder, 2, &mut found, &mut unused)?;
    if found.is_empty() {
        let expected = "a trace.toml or a system.toml, an rhs.npy, each NAME.mtx with its NAME_b.mtx or NAME.npy, or folders of those";
        return Err(Failure::file(
            folder,
            format!("there is no system in this folder: it needs {expected}"),
        ));
    } else if !unused.is_empty() {
        let names =
            Vec::from_iter(unused.iter().take(8).map(|own| own.display().to_string())).join(", ");
        let more = if unused.len() > 8 {
            format!(" and {} more", unused.len() - 8)
        } else {
            String::new()
        };
        console::warn(format!("left out, as no system with a right-hand side: {names}{more}"));
    }
    Ok(found)
}

fn collect(
    folder: &Path,
    depth: usize,
    found: &mut Vec<Problem>,
    unused: &mut Vec<PathBuf>,
) -> Result<()> {
    let entries = std::fs::read_dir(folder)
        .map_err(|cause| Failure::file(folder, format!("cannot read it: {cause}")))?;
    let is_shown = |own: &std::fs::DirEntry| !own.file_name().to_string_lossy().starts_with('.');
    let mut paths = Vec::from_iter(entries.flatten().filter(is_shown).map(|own| own.path()));
    paths.sort();
    let (mut used, mut others, mut has_manifests) = (Vec::new(), Vec::new(), false);
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.strip_suffix(".mtx").or(name.strip_suffix(".mtx.gz"));
        let beside = |end: &str| {
            Some(path.with_file_name(stem?.to_owned() + end)).filter(|own| own.is_file())
        };
        if let Some(problem) = own(&path) {
            found.push(problem);
        } else if path.is_dir() && depth > 1 {
            collect(&path, depth - 1, found, unused)?;
        } else if name.ends_with(".toml") {
            has_manifests = true;
            found.push(Problem::Toml(path));
        } else if let Some(rhs) = RHS_ENDINGS.into_iter().find_map(beside) {
            used.push(rhs.clone());
            found.push(Problem::Files(
                path.clone(),
                SystemFiles { rhs, matrix: Some(path), ..SystemFiles::default() },
            ));
        } else {
            others.push(path);
        }
    }
    // A manifest may name any file beside it.
    unused.extend(others.into_iter().filter(|own| !has_manifests && !used.contains(own)));
    Ok(())
}
