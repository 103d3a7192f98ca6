//! Copies of the files that the running command has read, and that command, with every path
//! rewritten to lead to a copy.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use eddylab_lab::document::{self, Document, Node};

use crate::failure::{Failure, Result};
use crate::output::{Folder, is_input};
use crate::text;
use crate::trace::{MANIFEST, Pattern};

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

    fn copy(&mut self, key: &str, path: &Path) -> Result<Option<String>> {
        let path = if path.is_dir() { &path.join(MANIFEST) } else { path };
        let Some(source) = path.canonicalize().ok().filter(|own| is_input(own)) else {
            return Ok(None);
        };
        if let Some(name) = self.names.get(&source) {
            return Ok(Some(name.clone()));
        }
        let own = path.file_name().unwrap_or_default().to_string_lossy();
        let (name, text) = match key {
            "image" | "mask" => {
                let ending = path.extension().unwrap_or_default().to_string_lossy();
                (self.free(&format!("{key}.{ending}")), None)
            }
            "touches" | "particles" => (self.free(&own), None),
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

    /// The name and the text of the copy of an experiment, a scene or a trace's manifest.
    fn document(&mut self, path: &Path) -> document::Result<(String, String)> {
        let (mut text, folder) = (text::read_all(path)?, path.parent().unwrap_or(Path::new("")));
        let (own, mut edits) =
            (path.file_name().unwrap_or_default().to_string_lossy(), Edits::new());
        let document = Document::parse(&text, usize::MAX)?;
        let name = if document.root().get("rhs").is_some() {
            let stem = folder.file_name().filter(|_| own == MANIFEST).or(path.file_stem());
            let within = self.free(&stem.unwrap_or_default().to_string_lossy());
            self.frames(document.root(), folder, &within, &mut edits)?;
            self.traces.push(format!("{FOLDER}/{within}/{own}"));
            format!("{within}/{own}")
        } else {
            let name = self.free(&own);
            self.named_files(
                document.root(),
                folder,
                &"../".repeat(name.matches('/').count()),
                &mut edits,
            )?;
            name
        };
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

    /// The arrays of a trace, which are copied into the folder `within`.
    fn frames(
        &mut self,
        root: Node,
        folder: &Path,
        within: &str,
        edits: &mut Edits,
    ) -> document::Result<()> {
        let first = root.get("first_frame").map_or(Ok(0), |node| node.whole(0..=usize::MAX))?;
        for key in ["rhs", "mask", "velocity"] {
            for (node, axis) in root
                .get(key)
                .map_or(Ok(Vec::new()), |own| own.each(Ok))?
                .into_iter()
                .zip("xyz".chars())
            {
                let (pattern, is_numbered) =
                    (Pattern::new(node, folder)?, node.text()?.contains('{'));
                let stem = if key == "velocity" { format!("{key}-{axis}") } else { key.to_owned() };
                let name = if is_numbered { stem + "-{frame}.npy" } else { stem + ".npy" };
                let sources = (first..)
                    .map(|frame| (frame, pattern.path(frame)))
                    .take_while(|own| is_input(&own.1));
                self.copies.extend(sources.take(if is_numbered { usize::MAX } else { 1 }).map(
                    |(frame, source)| Copy {
                        name: format!("{within}/{}", name.replace("{frame}", &frame.to_string())),
                        source,
                        text: None,
                    },
                ));
                edits.push((node.span(), name));
            }
        }
        Ok(())
    }

    /// A file that is already in the place of its copy stays as it is.
    pub fn write(&self, folder: &Folder) -> Result<()> {
        let folder = folder.within(FOLDER);
        for Copy { name, source, text } in &self.copies {
            match text {
                _ if folder.path(name).canonicalize().ok() == source.canonicalize().ok() => {}
                Some(text) => folder.write(name, text.as_bytes())?,
                None => folder.fill(name, &mut |out| {
                    std::io::copy(&mut File::open(source)?, out).map(drop)
                })?,
            }
        }
        Ok(())
    }
}
