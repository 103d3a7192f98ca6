//! What a stream has done, in a form that outlives its device.

use super::{Shader, Storage};

/// An entry point, with all that it is compiled for.
#[derive(Clone)]
pub struct Kernel {
    pub shader: &'static Shader,
    pub entry: &'static str,
    pub storage: Storage,
    pub constants: Vec<(&'static str, u32)>,
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        (self.entry, self.storage, &self.constants)
            == (other.entry, other.storage, &other.constants)
    }
}

#[derive(PartialEq)]
pub struct Recorded {
    pub kernel: Kernel,
    pub groups: u32,
    pub params: Vec<u8>,
    /// Each variable, with the number of its buffer.
    pub buffers: Vec<(String, u64)>,
}

pub struct Contents {
    /// It stays with the buffer when names are swapped.
    pub number: u64,
    pub name: &'static str,
    pub bytes: Vec<u8>,
}
