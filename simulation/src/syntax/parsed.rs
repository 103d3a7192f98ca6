//! A value that remembers its text.

use std::ops::Deref;
use std::str::FromStr;

use eddylab_solvers::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A shape or a material, which plans and records store as it was typed.
#[derive(Debug, Clone, PartialEq)]
pub struct Parsed<V> {
    text: String,
    value: V,
}

impl<V: FromStr<Err = Error>> FromStr for Parsed<V> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Self { text: text.to_owned(), value: text.parse()? })
    }
}

impl<V> Parsed<V> {
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl<V> Deref for Parsed<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

impl<V> Serialize for Parsed<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de, V: FromStr<Err = Error>> Deserialize<'de> for Parsed<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
