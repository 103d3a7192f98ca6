//! WGSL sources, and the pipelines that are compiled from them.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, StorageAccess};
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType};

use super::IS_BROWSER;

/// The name of the uniform that holds a dispatch's own values.
pub const PARAMS: &str = "params";

/// How the type `Stored` of a kernel holds a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    Single,
    Half,
    /// The values of f16 in four bytes, for an adapter that has no such type.
    Rounded,
}

impl Storage {
    pub fn bytes(self) -> usize {
        if self == Self::Half { 2 } else { 4 }
    }

    fn prelude(self) -> &'static str {
        match self {
            Self::Single => "alias Stored = f32;\nconst IS_HALF = false;",
            Self::Half => "enable f16;\nalias Stored = f16;\nconst IS_HALF = true;",
            Self::Rounded => "alias Stored = f32;\nconst IS_HALF = true;",
        }
    }
}

/// Files of WGSL that are compiled together. No two entry points in the crate have the same name.
pub struct Shader(pub &'static [&'static str]);

pub(super) struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    /// The binding and the name of each variable that the entry point uses.
    pub bindings: Vec<(u32, String)>,
    /// The size of [`PARAMS`], if it uses them.
    pub params: Option<usize>,
}

/// # Panics
/// If the source is not valid.
pub fn parse(source: &str) -> (Module, ModuleInfo) {
    // A page shows no panic's message, and the code that words one is large.
    let module = naga::front::wgsl::parse_str(source).unwrap_or_else(|cause| {
        panic!("{}", if IS_BROWSER { String::new() } else { cause.emit_to_string(source) })
    });
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.unwrap_or_else(|cause| {
        panic!("{}", if IS_BROWSER { String::new() } else { cause.emit_to_string(source) })
    });
    (module, info)
}

impl Shader {
    pub fn source(&self, storage: Storage) -> String {
        [&[storage.prelude()], self.0].concat().join("\n")
    }

    pub(super) fn has_constant(&self, name: &str) -> bool {
        self.0.iter().any(|source| source.contains(&format!("override {name}")))
    }

    /// # Panics
    /// If the source is not valid.
    pub(super) fn compile(
        &self,
        device: &wgpu::Device,
        entry: &str,
        storage: Storage,
        constants: &[(&str, u32)],
    ) -> Pipeline {
        let source = self.source(storage);
        let (module, info) = parse(&source);
        let index = module.entry_points.iter().position(|own| own.name == entry);
        let uses =
            info.get_entry_point(index.unwrap_or_else(|| panic!("there is no kernel `{entry}`")));

        let (mut entries, mut bindings, mut params) = (Vec::new(), Vec::new(), None);
        for (_, variable) in module.global_variables.iter().filter(|own| !uses[own.0].is_empty()) {
            let (Some(place), Some(name)) = (&variable.binding, &variable.name) else { continue };
            let ty = match variable.space {
                AddressSpace::Storage { access } => {
                    BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) }
                }
                _ => BufferBindingType::Uniform,
            };
            if name == PARAMS {
                params = Some(module.types[variable.ty].inner.size(module.to_ctx()) as usize);
            }
            let ty = BindingType::Buffer {
                ty,
                has_dynamic_offset: name == PARAMS,
                min_binding_size: None,
            };
            let visibility = wgpu::ShaderStages::COMPUTE;
            entries.push(BindGroupLayoutEntry {
                binding: place.binding,
                visibility,
                ty,
                count: None,
            });
            bindings.push((place.binding, name.clone()));
        }

        let label = Some(entry);
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let layouts = wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        };
        let constants =
            Vec::from_iter(constants.iter().map(|&(name, value)| (name, f64::from(value))));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &shader_module(device, source),
            entry_point: Some(entry),
            // Every kernel writes its workgroup's memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        Pipeline { pipeline, layout, bindings, params }
    }
}

/// Keeps wgpu's bounds checks, but not the counter that it adds to each loop, which stops drivers
/// from unrolling it.
#[allow(unsafe_code, reason = "a call into the graphics driver")]
fn shader_module(device: &wgpu::Device, source: String) -> wgpu::ShaderModule {
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    let source = wgpu::ShaderSource::Wgsl(source.into());
    // SAFETY: every loop in the crate's kernels counts an integer up to a bound, so all of them end.
    unsafe {
        device.create_shader_module_trusted(
            wgpu::ShaderModuleDescriptor { label: None, source },
            checks,
        )
    }
}
