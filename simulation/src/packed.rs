//! Arrays of numbers in a plan, as the base64 of their bytes. Every supported machine is
//! little-endian.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer, V: Pod>(values: &[V], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytemuck::cast_slice::<V, u8>(values)))
}

pub fn deserialize<'de, D: Deserializer<'de>, V: Pod>(deserializer: D) -> Result<Vec<V>, D::Error> {
    let bytes =
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    match bytes.len() % size_of::<V>() {
        0 => Ok(bytes.chunks(size_of::<V>()).map(bytemuck::pod_read_unaligned).collect()),
        _ => Err(D::Error::custom("an array is truncated")),
    }
}
