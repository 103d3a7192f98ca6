//! No two modules of a crate depend on each other. Cargo ensures the same for the crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The words in each path that leads from the crate's root, in a file or a folder at some depth.
fn used(path: &Path, depth: usize) -> BTreeSet<String> {
    if path.is_dir() {
        let within = |file: &Path| used(file, depth + usize::from(!file.ends_with("mod.rs")));
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| within(&entry.unwrap().path()))
            .collect();
    }
    let text = fs::read_to_string(path).unwrap();
    // A re-export only gives an item its public path.
    let is_code =
        |line: &&str| !line.trim_start().starts_with("//") && !line.starts_with("pub use");
    let code =
        String::from_iter(text.lines().take_while(|line| *line != "#[cfg(test)]").filter(is_code));
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
    let first_part = |rest: &'_ str| -> Vec<String> {
        let part = if rest.starts_with('{') {
            rest.split(';').next()
        } else {
            rest.split(is_boundary).next()
        };
        part.unwrap().split(is_boundary).map(str::to_owned).collect()
    };
    code.split("crate::").skip(1).flat_map(first_part).collect()
}

/// The modules that are left once those that depend on no other have been removed, again and again.
fn on_circles(mut graph: Graph) -> Vec<String> {
    loop {
        let left = BTreeSet::from_iter(graph.keys().cloned());
        graph.retain(|name, used| used.iter().any(|other| other != name && left.contains(other)));
        if graph.len() == left.len() {
            return left.into_iter().collect();
        }
    }
}

#[test]
fn the_modules_of_each_crate_form_no_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let members = manifest.split("members = [").nth(1).unwrap().split(']').next().unwrap();
    for member in members.split('"').skip(1).step_by(2) {
        let modules =
            fs::read_dir(root.join(member).join("src")).unwrap().map(|entry| entry.unwrap().path());
        let graph = Graph::from_iter(
            modules.map(|path| (path.file_stem().unwrap().display().to_string(), used(&path, 1))),
        );
        assert!(member != "lab" || graph["harness"].contains("record"), "the scan finds nothing");
        assert_eq!(on_circles(graph), [""; 0], "in {member}");
    }
}

#[test]
fn a_circle_is_found() {
    let edges = [("a", "b"), ("b", "a"), ("c", "d"), ("d", "d")];
    assert_eq!(
        on_circles(edges.map(|(from, to)| (from.into(), [to.into()].into())).into()),
        ["a", "b"]
    );
}
