//! The flags and the JSON fields that users' programs rely on, against `tests/interface.txt`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::fixture::{Fixture, rough};

/// Each flag that a page of help declares, and each alias.
fn flags(help: &str) -> BTreeSet<String> {
    let first_flag = |text: &str| {
        let mut words = text.split([' ', ']', '\n']).filter(|word| !word.is_empty());
        words.find(|word| word.starts_with("--")).map(str::to_owned)
    };
    // A line of a description may start with a flag too, but is indented further.
    let declarations =
        help.lines().filter(|line| line.starts_with("      --") || line.starts_with("  -"));
    declarations.chain(help.split("[alias").skip(1)).filter_map(first_flag).collect()
}

/// The keys of a document, and those of the items in its lists as `list.key`.
fn fields(document: &Value) -> BTreeSet<String> {
    let mut fields = BTreeSet::new();
    for (key, value) in document.as_object().unwrap() {
        let items = value.as_array().into_iter().flatten().filter_map(Value::as_object);
        fields.extend(items.flat_map(|item| item.keys()).map(|own| format!("{key}.{own}")));
        fields.insert(key.clone());
    }
    fields
}

#[test]
fn no_flag_and_no_json_field_is_lost() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[4, 4], &rough(16));
    fixture.write("p.csv", "x,y,z,mass\n0.5,0.5,0.5,1\n");
    let entries = Vec::from_iter(include_str!("../interface.txt").split("$ ").skip(1));
    assert!(entries.len() > 20);
    for entry in entries {
        let (line, names) = entry.split_once('\n').unwrap();
        let promised = BTreeSet::from_iter(names.split_whitespace().map(str::to_owned));
        let ran = fixture.succeed(line);
        if line.contains("--help") {
            assert_eq!(flags(&ran.stdout), promised, "{line}: add a new flag to the snapshot");
        } else {
            let lost = Vec::from_iter(promised.difference(&fields(&ran.json())).cloned());
            assert!(lost.is_empty(), "{line} no longer gives {lost:?}");
        }
    }
}
