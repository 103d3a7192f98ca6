//! The shading languages, and the translation of a kernel into each.

use eddylab_solvers::Error;
use naga::back::{glsl, hlsl, msl};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{AddressSpace, ResourceBinding, ShaderStage};

use super::source::{Access, Source};
use crate::device::{failure, parse};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Language {
    Wgsl,
    Glsl,
    Hlsl,
    Msl,
}

/// A uniform that a language needs after the kernel's own bindings.
pub(super) enum Extra {
    /// The workgroups of the dispatch, for which HLSL has no built-in.
    Groups,
    /// The bytes of the buffer of each of these variables, by which MSL bounds its indices.
    Sizes(Vec<String>),
}

pub(super) struct Translation {
    pub text: String,
    pub entry: String,
    pub extra: Option<Extra>,
    /// In MSL, the size of each argument in threadgroup memory.
    pub threadgroup_bytes: Vec<u32>,
}

/// Writes out a line that casts 0 to an array, which glslang cannot compile.
fn with_zeros_listed(line: &str) -> String {
    let cast = line.strip_suffix("])0;").and_then(|rest| rest.rsplit_once('('));
    let Some((start, (element, extents))) =
        cast.and_then(|own| Some((own.0, own.1.split_once('[')?)))
    else {
        return format!("{line}\n");
    };
    let zeros = extents.rsplit("][").fold(format!("({element})0"), |inner, count| {
        format!("{{{}}}", vec![inner; count.parse().unwrap_or(1)].join(", "))
    });
    match start.strip_suffix("return ") {
        Some(indent) => format!("{indent}{element} zeros[{extents}] = {zeros};\n{start}zeros;\n"),
        None => format!("{start}{zeros};\n"),
    }
}

impl Language {
    /// Each with its name.
    pub const ALL: [(&str, Self); 4] =
        [("wgsl", Self::Wgsl), ("glsl", Self::Glsl), ("hlsl", Self::Hlsl), ("msl", Self::Msl)];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub(super) fn extension(self) -> &'static str {
        ["wgsl", "comp", "hlsl", "metal"][self as usize]
    }

    /// What its README says of it.
    pub(super) fn notes(self) -> &'static str {
        match self {
            Self::Wgsl => {
                "`solver.js` does all of this with WebGPU. Every binding is in group 0.\n\n```js\n\
                 import { createSolver, selfTest } from \"./solver.js\";\n\n\
                 console.log(await selfTest(device)); // The largest error. It throws if that is too large.\n\
                 const solver = await createSolver(device);\n\
                 // In each frame, once `solver.buffers.rhs` is written:\n\
                 solver.encode(computePass);\n```"
            }
            Self::Glsl => {
                "The shaders are GLSL ES 3.1. Bind with `glBindBufferRange`, to `GL_UNIFORM_BUFFER` or \
                 `GL_SHADER_STORAGE_BUFFER`, and call `glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT)` after each \
                 dispatch. They need 256 invocations in a workgroup and up to 8 storage blocks, which is twice the \
                 least that ES 3.1 allows. ES has no storage in f16, so its values take four bytes."
            }
            Self::Hlsl => {
                "The shaders are HLSL for shader model 5.1, or 6.2 with `-enable-16bit-types` in f16. A binding's \
                 place is its register: `b` for a uniform, `t` for a raw buffer that is read, and `u` for one that is \
                 written. Put a UAV barrier or a transition between dispatches. HLSL of this kind has been compiled \
                 with glslang, but never run."
            }
            Self::Msl => {
                "**The MSL is untested:** it has never been compiled or run. It is for Metal 2.1. A binding's place \
                 is its index in the buffer table. Pass each of a kernel's `threadgroup_bytes` to \
                 `setThreadgroupMemoryLength`, at its index. Run the test before you rely on it."
            }
        }
    }

    pub(super) fn translate(self, source: &Source, entry: &str) -> Result<Translation, Error> {
        let ((module, info), count) = (parse(&source.text), source.bindings.len() as u32);
        let places = (0..count).map(|binding| ResourceBinding { group: 0, binding });
        let (mut text, mut entry) = (String::new(), entry.to_owned());
        let (mut extra, mut threadgroup_bytes) = (None, Vec::new());
        match self {
            Self::Wgsl => text.clone_from(&source.text),
            Self::Glsl => {
                let options = glsl::Options {
                    version: glsl::Version::new_gles(310),
                    binding_map: places.map(|own| (own, own.binding as u8)).collect(),
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                };
                let entry_point = std::mem::replace(&mut entry, "main".to_owned());
                let stage = glsl::PipelineOptions {
                    shader_stage: ShaderStage::Compute,
                    entry_point,
                    multiview: None,
                };
                glsl::Writer::new(&mut text, &module, &info, &options, &stage, Default::default())
                    .and_then(|mut writer| writer.write())
                    .map_err(failure)?;
                for (binding, (_, name)) in source.bindings.iter().enumerate() {
                    text = text.replace(
                        &format!("_group_0_binding_{binding}_cs"),
                        &format!("{name}_buffer"),
                    );
                }
            }
            Self::Hlsl => {
                let target = |register| hlsl::BindTarget { register, ..Default::default() };
                let has_halves = source.text.contains("enable f16");
                let options = hlsl::Options {
                    shader_model: if has_halves {
                        hlsl::ShaderModel::V6_2
                    } else {
                        hlsl::ShaderModel::V5_1
                    },
                    binding_map: places.map(|own| (own, target(own.binding))).collect(),
                    fake_missing_bindings: false,
                    special_constants_binding: Some(target(count)),
                    zero_initialize_workgroup_memory: false,
                    force_loop_bounding: false,
                    ..Default::default()
                };
                let written = hlsl::Writer::new(&mut text, &options, &Default::default())
                    .write(&module, &info, None)
                    .map_err(failure)?;
                entry = written.entry_point_names[0].clone().map_err(failure)?;
                (text, extra) =
                    (text.lines().map(with_zeros_listed).collect(), Some(Extra::Groups));
            }
            Self::Msl => {
                let target = |own: ResourceBinding| msl::BindTarget {
                    buffer: Some(own.binding as u8),
                    mutable: source.bindings[own.binding as usize].0 == Access::Write,
                    ..Default::default()
                };
                let resources = msl::EntryPointResources {
                    resources: places.map(|own| (own, target(own))).collect(),
                    sizes_buffer: Some(count as u8),
                    ..Default::default()
                };
                let options = msl::Options {
                    lang_version: (2, 1),
                    per_entry_point_map: [(entry, resources)].into(),
                    fake_missing_bindings: false,
                    bounds_check_policies: BoundsCheckPolicies {
                        buffer: BoundsCheckPolicy::Restrict,
                        ..Default::default()
                    },
                    zero_initialize_workgroup_memory: false,
                    force_loop_bounding: false,
                    ..Default::default()
                };
                let written = msl::write_string(&module, &info, &options, &Default::default())
                    .map_err(failure)?;
                (text, entry) =
                    (written.0, written.1.entry_point_names[0].clone().map_err(failure)?);
                let variables = || {
                    module.global_variables.iter().map(|own| (own.1, &module.types[own.1.ty].inner))
                };
                let arrays = variables().filter(|own| own.1.is_dynamically_sized(&module.types));
                extra = Some(Extra::Sizes(arrays.filter_map(|own| own.0.name.clone()).collect()));
                let shared = variables().filter(|own| own.0.space == AddressSpace::WorkGroup);
                threadgroup_bytes
                    .extend(shared.map(|own| own.1.size(module.to_ctx()).next_multiple_of(16)));
            }
        }
        Ok(Translation { text, entry, extra, threadgroup_bytes })
    }
}
