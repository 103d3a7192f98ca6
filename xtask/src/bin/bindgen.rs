//! Writes the JavaScript and the types around a wasm module. As a library, wasm-bindgen's tool is
//! held by the lock file to the version that the module was built with.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [module, folder] = [1, 2].map(|n| std::env::args().nth(n).unwrap_or_default());
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(module)
        .out_name("eddylab")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false);
    Ok(bindgen.remove_name_section(true).remove_producers_section(true).generate(folder)?)
}
