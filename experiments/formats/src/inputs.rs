//! Copies of the files that the running command has read, and that command, with every path
//! rewritten to lead to a copy.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use eddylab_lab::document::{self, Document, Node};
use eddylab_simulation::geometry::Form;
use eddylab_simulation::scene::MovingShape;
use eddylab_simulation::solids::{Body, ColliderShape};
use eddylab_simulation::trace::Trace;

use crate::failure::{Failure, Result};
use crate::output::{Folder, is_input};
use crate::trace::folder::{self, Problem};
use crate::trace::{MANIFEST, TraceFiles};
use crate::{shapes, text};

const FOLDER: &str = "inputs";

/// The text that replaces some of a file's.
type Edits = Vec<(Range<usize>, String)>;

struct Copy {
    /// Within [`FOLDER`].
    name: String,
    source: PathBuf,
    /// The contents, if they differ from the source's.
    text: Option<String>,
}

#[derive(Default)]
pub struct Inputs {
    /// Whether photos and masks are copied. Their names are never kept.
    keeps_images: bool,
    copies: Vec<Copy>,
    /// The name of each file's copy, by the file's canonical path.
    names: HashMap<PathBuf, String>,
    taken: HashSet<String>,
    /// The manifest of each trace, from the run's folder.
    pub traces: Vec<String>,
}

impl Inputs {
    pub fn new(keeps_images: bool) -> Self {
        Self { keeps_images, ..Self::default() }
    }

    /// A file keeps its name, which may be its scene's. Namesakes go in numbered folders.
    fn free(&mut self, name: &str) -> String {
        let mut each =
            [name.to_owned()].into_iter().chain((2..).map(|number| format!("{number}/{name}")));
        each.find(|own| self.taken.insert(own.to_lowercase())).expect("the numbers never end")
    }

    /// Adds the file that a flag or a `key` names, if the command has read it. Returns the path of
    /// its copy from the run's folder.
    pub fn add(&mut self, key: &str, path: &Path) -> Result<Option<String>> {
        Ok(self.copy(key, path)?.map(|name| format!("{FOLDER}/{name}")))
    }

    /// The text of an obstacle, with the path of the copy of any file that it names.
    pub fn add_obstacle(&mut self, typed: &str) -> Result<Option<String>> {
        self.shape("obstacles", typed, Path::new(""), &format!("{FOLDER}/"))
    }

    /// `key` says whether it is one of a scene's `obstacles`, `bodies` or `colliders`.
    fn shape(&mut self, key: &str, typed: &str, folder: &Path, up: &str) -> Result<Option<String>> {
        let (form, (text, material)) = match key {
            "obstacles" => (typed.parse::<MovingShape>()?.form, (typed, "")),
            "bodies" => (typed.parse::<Body>()?.form, Body::split(typed)),
            _ => (typed.parse::<ColliderShape>()?.form, (typed, "")),
        };
        let Some((_, file)) = form.file() else { return Ok(None) };
        let name = self.copy("shape", &folder.join(file))?;
        Ok(name.map(|name| Form::renamed(text, &format!("{up}{name}")) + material))
    }

    /// Adds the files of a trace or a system, with a manifest, in a folder of their own. Do this
    /// before adding anything that names them.
    pub fn add_trace(&mut self, name: &str, trace: &dyn Trace) {
        let Some(TraceFiles { layout, origin, collection, .. }) =
            (trace as &dyn Any).downcast_ref()
        else {
            return;
        };
        let canonical = |path: &PathBuf| path.canonicalize().unwrap_or_default();
        let safe = |name: &str| name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        let mut within = "_".repeat(usize::from(name.is_empty())) + &safe(name);
        if let Some(path) = collection.as_ref().map(canonical) {
            let own = safe(&path.file_name().unwrap_or("systems".as_ref()).to_string_lossy());
            let known = self.names.get(&path).cloned().unwrap_or_else(|| self.free(&own));
            within = format!("{known}/{within}");
            self.names.insert(path, known);
        }
        let mut each =
            [within.clone()].into_iter().chain((2..).map(|number| format!("{within}-{number}")));
        let within =
            each.find(|own| self.taken.insert(own.to_lowercase())).expect("the numbers never end");
        let text = layout.manifest(name, &mut |stem, pattern| {
            let is_text = |own: &Path| !shapes::is_array(own);
            let ending = if is_text(&pattern.path(layout.frames.start)) { "mtx" } else { "npy" };
            let own =
                format!("{stem}{}.{ending}", if pattern.is_numbered() { "-{frame}" } else { "" });
            for frame in
                layout.frames.clone().take(if pattern.is_numbered() { usize::MAX } else { 1 })
            {
                let (name, source) = (
                    format!("{within}/{}", own.replace("{frame}", &frame.to_string())),
                    pattern.path(frame),
                );
                self.names.insert(canonical(&source), name.clone());
                self.copies.push(Copy { name, source, text: None });
            }
            own
        });
        let name = format!("{within}/{MANIFEST}");
        self.names.extend(origin.iter().map(|own| (canonical(own), name.clone())));
        self.traces.push(format!("{FOLDER}/{name}"));
        self.copies.push(Copy {
            name,
            source: origin.clone().unwrap_or_default(),
            text: Some(text),
        });
    }

    fn copy(&mut self, key: &str, path: &Path) -> Result<Option<String>> {
        let manifest =
            if let Some(Problem::Toml(own)) = folder::own(path) { own } else { path.to_owned() };
        let source = manifest.canonicalize().unwrap_or_default();
        if let Some(name) = self.names.get(&source) {
            return Ok(Some(name.clone()));
        } else if !is_input(&source) {
            return Ok(None);
        }
        let key = if key == "mask" && shapes::is_array(path) { "shape" } else { key };
        let own = path.file_name().unwrap_or_default().to_string_lossy();
        let (name, text) = match key {
            "image" | "mask" => {
                let ending = path.extension().unwrap_or_default().to_string_lossy();
                (self.free(&format!("{key}.{ending}")), None)
            }
            "touches" | "particles" | "shape" => (self.free(&own), None),
            _ => {
                let (name, text) =
                    self.document(path).map_err(|cause| Failure::file(path, cause))?;
                (name, Some(text))
            }
        };
        self.names.insert(source.clone(), name.clone());
        if self.keeps_images || !["image", "mask"].contains(&key) {
            self.copies.push(Copy { name: name.clone(), source, text });
        }
        Ok(Some(name))
    }

    /// The name and the text of the copy of an experiment or a scene.
    fn document(&mut self, path: &Path) -> document::Result<(String, String)> {
        let (mut text, folder) = (text::read_all(path)?, path.parent().unwrap_or(Path::new("")));
        let (own, mut edits) =
            (path.file_name().unwrap_or_default().to_string_lossy(), Edits::new());
        let document = Document::parse(&text, usize::MAX)?;
        let name = self.free(&own);
        self.named_files(
            document.root(),
            folder,
            &"../".repeat(name.matches('/').count()),
            &mut edits,
        )?;
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.0.start));
        for (span, path) in edits {
            text.replace_range(span, &serde_json::Value::from(path).to_string());
        }
        Ok((name, text))
    }

    /// `up` leads from the copy of the table's file to [`FOLDER`].
    fn named_files(
        &mut self,
        table: Node,
        folder: &Path,
        up: &str,
        edits: &mut Edits,
    ) -> document::Result<()> {
        for (key, value) in table.entries()? {
            for node in value.each(Ok).unwrap_or_default() {
                if ["axes", "variant", "full"].contains(&key) {
                    self.named_files(node, folder, up, edits)?;
                } else if ["obstacles", "bodies", "colliders"].contains(&key) {
                    let text = self
                        .shape(key, node.text()?, folder, up)
                        .map_err(|cause| node.error(cause))?;
                    edits.extend(text.map(|text| (node.span(), text)));
                } else if ["scene", "image", "mask", "touches", "particles"].contains(&key)
                    && let Ok(typed) = node.text()
                {
                    let name =
                        self.copy(key, &folder.join(typed)).map_err(|cause| node.error(cause))?;
                    edits.extend(name.map(|name| (node.span(), format!("{up}{name}"))));
                }
            }
        }
        Ok(())
    }

    /// A file that is already in the place of its copy stays as it is.
    pub fn write(&self, folder: &Folder) -> Result<()> {
        let folder = folder.within(FOLDER);
        for Copy { name, source, text } in &self.copies {
            match text {
                _ if source
                    .canonicalize()
                    .is_ok_and(|own| folder.path(name).canonicalize().ok() == Some(own)) => {}
                Some(text) => folder.write(name, text.as_bytes())?,
                None => folder.fill(name, &mut |out| {
                    std::io::copy(&mut File::open(source)?, out).map(drop)
                })?,
            }
        }
        Ok(())
    }
}
