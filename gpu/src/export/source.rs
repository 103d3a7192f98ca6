//! The WGSL of one kernel: the parts of its shader that it uses, with their comments.

use std::collections::HashSet;

use naga::compact::{KeepUnused, compact};

use crate::device::{Kernel, parse};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Write,
    Read,
    Uniform,
}

impl Access {
    pub fn name(self) -> &'static str {
        ["read-write", "read", "uniform"][self as usize]
    }
}

pub(super) struct Source {
    pub text: String,
    /// The variable at each binding. Storage comes first, as GLSL ES has fewer slots for it.
    pub bindings: Vec<(Access, String)>,
}

/// A declaration at the top level.
#[derive(Default)]
struct Item {
    comment: String,
    code: String,
}

/// The names in some code, apart from its comments and the members of structs.
fn words(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    let paths =
        lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)));
    paths.filter_map(|path| path.split('.').next()).filter(|word| !word.is_empty())
}

impl Item {
    /// Its keyword and its name.
    fn head(&self) -> (&str, &str) {
        let keywords = ["fn", "var", "struct", "const", "override", "alias", "enable"];
        let spaces = ["uniform", "storage", "workgroup", "private", "read", "read_write"];
        let mut rest = words(&self.code).skip_while(|word| !keywords.contains(word));
        (
            rest.next().unwrap_or_default(),
            rest.find(|word| !spaces.contains(word)).unwrap_or_default(),
        )
    }

    fn access(&self) -> Option<Access> {
        let forms = [
            ("read_write>", Access::Write),
            ("read>", Access::Read),
            ("uniform>", Access::Uniform),
        ];
        forms
            .into_iter()
            .find(|own| self.head().0 == "var" && self.code.contains(own.0))
            .map(|own| own.1)
    }
}

/// Splits a source in which only the last line of an item ends it in the first column.
fn items(source: &str) -> Vec<Item> {
    let (mut all, mut item) = (Vec::new(), Item::default());
    for line in source.lines() {
        match (item.code.is_empty(), line) {
            (true, "") => item.comment.clear(),
            (true, _) if line.starts_with("//") => item.comment += &format!("{line}\n"),
            _ => item.code += &format!("{line}\n"),
        }
        if !item.code.is_empty() && !line.starts_with(' ') && line.ends_with([';', '}']) {
            all.push(std::mem::take(&mut item));
        }
    }
    all
}

impl Source {
    pub fn of(kernel: &Kernel) -> Self {
        let whole = kernel.shader.source(kernel.storage);
        let (mut module, mut items) = (parse(&whole).0, items(&whole));
        module.entry_points.retain(|own| own.name == kernel.entry);
        compact(&mut module, KeepUnused::No);
        let functions = module.functions.iter().map(|own| &own.1.name);
        let used = functions.chain(module.global_variables.iter().map(|own| &own.1.name)).flatten();
        let used = HashSet::<&str>::from_iter(used.map(String::as_str).chain([kernel.entry]));
        items.retain(|own| !matches!(own.head(), ("fn" | "var", name) if !used.contains(name)));
        // The compiler has folded constants away, so those and the types go by the text.
        while let Some(unused) = (0..items.len()).find(|&n| {
            let (keyword, name) = items[n].head();
            let mut others = items.iter().enumerate().filter(|own| own.0 != n);
            !["fn", "var", "enable"].contains(&keyword)
                && !others.any(|own| words(&own.1.code).any(|word| word == name))
        }) {
            items.remove(unused);
        }

        let variables =
            items.iter().filter_map(|own| Some((own.access()?, own.head().1.to_owned())));
        let mut bindings = Vec::from_iter(variables);
        bindings.sort();
        let text = items.iter().map(|item| {
            let (keyword, name) = item.head();
            let binding = bindings.iter().position(|own| keyword == "var" && own.1 == name);
            let value = kernel.constants.iter().find(|own| own.0 == name).map(|own| own.1);
            let code = match (keyword, binding, value) {
                (_, Some(binding), _) => {
                    let declaration = item.code.split_once("var<").map_or("", |own| own.1);
                    format!("@group(0) @binding({binding}) var<{declaration}")
                }
                ("override", _, Some(value)) if item.code.contains("i32") => {
                    format!("const {name}: i32 = {value};\n")
                }
                ("override", _, Some(value)) => format!("const {name} = {};\n", value != 0),
                ("override", ..) => item.code.replacen("override", "const", 1),
                _ => item.code.clone(),
            };
            format!("{}{code}", item.comment)
        });
        Self { text: Vec::from_iter(text).join("\n"), bindings }
    }
}
