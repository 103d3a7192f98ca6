//! Writes the JavaScript and the types around a wasm module. As a library, wasm-bindgen's tool is
//! held by the lock file to the version that the module was built with.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{KnownCustom, Name, Parser, Payload, TypeRef};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Reencoded<T = ()> = std::result::Result<T, reencode::Error>;

/// Sorts a module's functions by name, and drops the names. wasm-bindgen sorts them by size, which
/// parts those that are alike, and so costs gzip about a tenth.
struct ByName {
    imports: u32,
    /// The old place of each function that is not imported, and the new.
    order: Vec<usize>,
    places: Vec<u32>,
}

impl ByName {
    fn of(wasm: &[u8]) -> Result<Self> {
        let (mut imports, mut names) = (0, Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        imports += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::FunctionSection(section) => names.resize(section.count() as usize, ""),
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(parts) = section.as_known() else { continue };
                    for part in parts {
                        let Name::Function(map) = part? else { continue };
                        for named in map.into_iter().flatten().filter(|own| own.index >= imports) {
                            names[(named.index - imports) as usize] = named.name;
                        }
                    }
                }
                _ => {}
            }
        }
        let (mut order, mut places) = (Vec::from_iter(0..names.len()), vec![0; names.len()]);
        // Without its hash, a name is the same for all instances of a generic function.
        order.sort_by_key(|&old| names[old].rsplit_once("::h").map_or(names[old], |own| own.0));
        order.iter().zip(imports..).for_each(|(&old, new)| places[old] = new);
        Ok(Self { imports, order, places })
    }
}

impl Reencode for ByName {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Reencoded<u32> {
        Ok(old.checked_sub(self.imports).map_or(old, |own| self.places[own as usize]))
    }

    fn parse_function_section(
        &mut self,
        out: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader,
    ) -> Reencoded {
        let types = section.into_iter().collect::<wasmparser::Result<Vec<_>>>()?;
        self.order.iter().for_each(|&old| _ = out.function(types[old]));
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        out: &mut CodeSection,
        section: wasmparser::CodeSectionReader,
    ) -> Reencoded {
        let bodies = section.into_iter().collect::<wasmparser::Result<Vec<_>>>()?;
        self.order
            .clone()
            .into_iter()
            .try_for_each(|old| self.parse_function_body(out, bodies[old].clone()))
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: wasmparser::CustomSectionReader,
    ) -> Reencoded {
        Ok(())
    }
}

fn main() -> Result {
    let [module, folder, name] = [1, 2, 3].map(|n| std::env::args().nth(n).unwrap_or_default());
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name(&name).web(true)?.typescript(true);
    bindgen.omit_default_module_path(false).generate(&folder)?;
    let (path, mut sorted) = (format!("{folder}/{name}_bg.wasm"), Module::new());
    let wasm = std::fs::read(&path)?;
    ByName::of(&wasm)?.parse_core_module(&mut sorted, Parser::new(0), &wasm)?;
    Ok(std::fs::write(path, sorted.finish())?)
}
