//! Hashes that identify inputs in records.

use std::hash::Hasher;

/// The FNV-1a hash of some bytes, in 16 digits. It is the same in every release.
pub fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}
