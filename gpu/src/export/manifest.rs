//! The files of an export.

use eddylab_solvers::Error;
use serde_json::{Map, Value, json};

use super::language::{Extra, Translation};
use super::source::{Access, Source};
use super::{Export, Language, Observed};
use crate::device::{Kernel, LANES, PARAM_BYTES, PARAMS, Recorded, Storage};

const VERSION: u32 = 1;

struct Program<'a> {
    kernel: &'a Kernel,
    name: String,
    source: Source,
    translation: Translation,
}

/// Collects what the dispatches use.
struct Writer<'a> {
    observed: &'a Observed,
    language: Language,
    programs: Vec<Program<'a>>,
    /// Each distinct set of a dispatch's own values.
    params: Vec<Vec<u8>>,
    buffers: Map<String, Value>,
    files: Vec<(String, Vec<u8>)>,
}

impl<'a> Writer<'a> {
    fn program(&mut self, kernel: &'a Kernel) -> Result<usize, Error> {
        if let Some(known) = self.programs.iter().position(|own| own.kernel == kernel) {
            return Ok(known);
        }
        let name = match self.programs.iter().filter(|own| own.kernel.entry == kernel.entry).count()
        {
            0 => kernel.entry.to_owned(),
            others => format!("{}_{}", kernel.entry, others + 1),
        };
        let source = Source::of(kernel);
        let translation = self.language.translate(&source, kernel.entry)?;
        self.programs.push(Program { kernel, name, source, translation });
        Ok(self.programs.len() - 1)
    }

    fn uniform(&mut self, mut bytes: Vec<u8>) -> Value {
        bytes.resize(PARAM_BYTES, 0);
        let place = self.params.iter().position(|own| *own == bytes).unwrap_or_else(|| {
            self.params.push(bytes);
            self.params.len() - 1
        });
        json!([PARAMS, place * PARAM_BYTES, PARAM_BYTES])
    }

    fn add_buffer(&mut self, name: &str, bytes: &[u8]) {
        if !self.buffers.contains_key(name) {
            let file = bytes.iter().any(|&own| own != 0).then(|| format!("data/{name}.bin"));
            self.buffers.insert(name.to_owned(), json!({ "bytes": bytes.len(), "file": file }));
            self.files.extend(file.map(|file| (file, bytes.to_vec())));
        }
    }

    fn dispatch(&mut self, dispatch: &'a Recorded) -> Result<Value, Error> {
        let (program, observed) = (self.program(&dispatch.kernel)?, self.observed);
        let buffer = |variable: &String| {
            let number = dispatch.buffers.iter().find(|own| own.0 == *variable).map(|own| own.1);
            let found = observed.buffers.iter().find(|own| Some(own.number) == number);
            found.expect("a solve makes no new buffer")
        };
        let extra = self.programs[program].translation.extra.as_ref().map(|extra| match extra {
            Extra::Groups => vec![dispatch.groups, 1, 1],
            Extra::Sizes(arrays) => {
                arrays.iter().map(|own| buffer(own).bytes.len() as u32).collect()
            }
        });
        let mut ranges = Vec::new();
        for (_, variable) in &self.programs[program].source.bindings.clone() {
            if variable == PARAMS {
                ranges.push(self.uniform(dispatch.params.clone()));
            } else {
                let own = buffer(variable);
                self.add_buffer(own.name, &own.bytes);
                ranges.push(json!([own.name, 0, own.bytes.len()]));
            }
        }
        ranges.extend(extra.map(|words| self.uniform(bytemuck::cast_slice(&words).to_vec())));
        Ok(
            json!({ "kernel": self.programs[program].name, "groups": dispatch.groups, "ranges": ranges }),
        )
    }

    fn kernels(&mut self) -> Map<String, Value> {
        let describe = |Program { name, source, translation, .. }: &Program| {
            let file = format!("shaders/{name}.{}", self.language.extension());
            self.files.push((file.clone(), translation.text.clone().into_bytes()));
            let accesses = source.bindings.iter().map(|own| own.0);
            let accesses = accesses.chain(translation.extra.as_ref().map(|_| Access::Uniform));
            let bindings = Vec::from_iter(accesses.map(Access::name));
            let mut own = json!({ "file": file, "entry": translation.entry, "bindings": bindings });
            if self.language == Language::Msl {
                own["threadgroup_bytes"] = json!(translation.threadgroup_bytes);
            }
            (name.clone(), own)
        };
        self.programs.iter().map(describe).collect()
    }
}

/// A list or an object with each member on a line.
fn lines([open, close]: [char; 2], members: impl IntoIterator<Item = String>) -> String {
    let members = Vec::from_iter(members).join(",\n").replace('\n', "\n  ");
    format!("{open}\n  {members}\n{close}")
}

fn members(object: &Map<String, Value>) -> impl Iterator<Item = String> {
    object.iter().map(|(key, value)| format!("{}: {value}", json!(key)))
}

pub(super) fn files(export: &Export, observed: &Observed) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let (language, (programs, params, buffers, files)) = (export.language, Default::default());
    let mut writer = Writer { observed, language, programs, params, buffers, files };
    let mut solves = Vec::new();
    for solve in &observed.solves {
        let dispatches: Result<Vec<_>, _> = solve.iter().map(|own| writer.dispatch(own)).collect();
        solves.push(lines(['[', ']'], dispatches?.iter().map(Value::to_string)));
    }
    writer.add_buffer(PARAMS, &writer.params.concat());
    let (kernels, mut files) = (writer.kernels(), writer.files);

    let (precision, tolerance) =
        if observed.storage == Storage::Single { ("f32", 1e-4) } else { ("f16", 1e-2) };
    let mut test = json!({ "solves": observed.test[0].1.len(), "tolerance": tolerance, "adapter": observed.adapter });
    for (name, values) in &observed.test {
        test[*name] = json!(format!("test/{name}.bin"));
        files.push((format!("test/{name}.bin"), bytemuck::cast_slice(&values.concat()).to_vec()));
    }
    let head = [
        ("eddylab_export", json!(VERSION)),
        ("solver", json!(export.solver)),
        ("iterations", json!(export.iterations)),
        ("grid", json!(observed.grid)),
        ("precision", json!(precision)),
        ("time_step", json!(observed.time_step)),
        ("language", json!(language.name())),
        ("needs_f16", json!(observed.storage == Storage::Half)),
        ("workgroup_size", json!(LANES)),
        ("test", test),
        ("repeat_from", json!(observed.repeat_from)),
    ];
    let rest = [
        ("buffers", lines(['{', '}'], members(&writer.buffers))),
        ("kernels", lines(['{', '}'], members(&kernels))),
        ("solves", lines(['[', ']'], solves)),
    ];
    let all = head.map(|own| (own.0, own.1.to_string())).into_iter().chain(rest);
    let manifest = lines(['{', '}'], all.map(|(key, text)| format!("\"{key}\": {text}"))) + "\n";

    let velocity = "| `velocity` | You write | The velocity that advected this frame's fluid, in cells a second, for frames of \
        `time_step` seconds. The faces across x come first, then those across y and z, each one longer along its own axis |\n";
    let grid = Vec::from_iter(observed.grid.iter().map(usize::to_string)).join("x");
    let readme = include_str!("README.md")
        .replace(
            "{what}",
            &format!(
                "`{}` with a cap of {}, at {grid} in {precision}",
                export.solver, export.iterations
            ),
        )
        .replace("{velocity}\n", if observed.time_step.is_some() { velocity } else { "" })
        .replace("{notes}", language.notes());
    files.extend(
        [("manifest.json", manifest), ("README.md", readme)]
            .map(|own| (own.0.to_owned(), own.1.into_bytes())),
    );
    if language == Language::Wgsl {
        files.push(("solver.js".to_owned(), include_bytes!("solver.js").to_vec()));
    }
    Ok(files)
}
