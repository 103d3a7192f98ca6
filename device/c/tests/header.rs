//! Generates `include/eddylab.h` from the source, and checks that the stored one is current.

use std::path::Path;

use syn::{
    Attribute, Expr, FnArg, GenericArgument, Item, Lit, Meta, Pat, PathArguments, ReturnType, Type,
};

fn comment(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    };
    attributes
        .iter()
        .filter_map(line)
        .filter(|line| line != " # Safety")
        .map(|line| format!("///{line}\n"))
        .collect()
}

/// A type in C, ready for a name to follow it.
fn c_type(rust: &Type) -> String {
    let last = match rust {
        Type::Ptr(pointer) => {
            return format!(
                "{}{}*",
                pointer.const_token.map_or("", |_| "const "),
                c_type(&pointer.elem)
            );
        }
        Type::Reference(reference) => return format!("{}*", c_type(&reference.elem)),
        Type::Path(path) => path.path.segments.last().unwrap(),
        _ => panic!("a type that C does not have"),
    };
    let inner = || match &last.arguments {
        PathArguments::AngleBracketed(arguments) => match &arguments.args[0] {
            GenericArgument::Type(inner) => c_type(inner),
            _ => panic!("{} of no type", last.ident),
        },
        _ => panic!("{} of nothing", last.ident),
    };
    let simple = match &*last.ident.to_string() {
        "Option" => return inner(),
        "Box" => return inner() + "*",
        "c_char" => "char",
        "u8" => "uint8_t",
        "u32" => "uint32_t",
        "i32" => "int32_t",
        "usize" => "size_t",
        "f32" => "float",
        "EddylabSmoke" => "EddylabSmoke",
        "EddylabPressure" => "EddylabPressure",
        other => panic!("{other} has no name in C"),
    };
    format!("{simple} ")
}

fn declaration(item: &Item) -> Option<String> {
    match item {
        Item::Struct(own) => {
            Some(format!("{}typedef struct {1} {1};\n", comment(&own.attrs), own.ident))
        }
        Item::Fn(own) if own.sig.abi.is_some() => {
            let parameter = |input: &FnArg| match input {
                FnArg::Typed(syn::PatType { pat, ty, .. }) => match &**pat {
                    Pat::Ident(name) => format!("{}{}", c_type(ty), name.ident),
                    _ => panic!("a parameter with no name"),
                },
                FnArg::Receiver(_) => panic!("a method"),
            };
            let parameters =
                own.sig.inputs.iter().map(parameter).reduce(|all, next| format!("{all}, {next}"));
            let result = match &own.sig.output {
                ReturnType::Type(_, result) => c_type(result),
                ReturnType::Default => "void ".to_owned(),
            };
            Some(format!(
                "{}{result}{}({});\n",
                comment(&own.attrs),
                own.sig.ident,
                parameters.unwrap_or("void".into())
            ))
        }
        _ => None,
    }
}

#[test]
fn the_header_is_the_one_that_the_source_gives() {
    let source = syn::parse_file(include_str!("../src/lib.rs")).unwrap();
    let pressure = syn::parse_file(include_str!("../src/pressure.rs")).unwrap();
    let declarations =
        Vec::from_iter(source.items.iter().chain(&pressure.items).filter_map(declaration));
    let header = format!(
        "// Generated from src/ by `UPDATE_HEADER=1 cargo test -p eddylab-c`.\n\n{}\n\
         #ifndef EDDYLAB_H\n#define EDDYLAB_H\n\n#include <stddef.h>\n#include <stdint.h>\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{}\n#ifdef __cplusplus\n}}\n#endif\n\n#endif\n",
        comment(&source.attrs).replace("///", "//"),
        declarations.join("\n")
    );
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/eddylab.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(stored == header, "the header is out of date: run this test with UPDATE_HEADER=1");
}
