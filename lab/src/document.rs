//! TOML files, read so that every error names its line and, where it can, the fix.

use std::fmt::Display;
use std::ops::RangeInclusive;

use eddylab_solvers::Error;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// What is wrong with a file, starting with the line.
pub type Result<T> = std::result::Result<T, String>;

/// The key, the table or the array at one place in a file.
#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    text: &'a str,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

/// A whole file.
pub struct Document<'a> {
    text: &'a str,
    root: Spanned<DeValue<'a>>,
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// A number, or a fraction such as `1/30`.
pub fn fraction(text: &str) -> Option<f64> {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    Some(top.trim().parse::<f64>().ok()? / bottom.trim().parse::<f64>().ok()?)
}

impl<'a> Document<'a> {
    /// Parses a file whose `version` key is at most `newest`.
    pub fn parse(text: &'a str, newest: usize) -> Result<Self> {
        let table = DeTable::parse(text).map_err(|cause| {
            let line = line_at(text, cause.span().map_or(0, |span| span.start));
            let hint = match text.lines().nth(line - 1).unwrap_or_default() {
                own if own.contains(['“', '”', '‘', '’']) => "; use straight quotes",
                own if own.contains('\\') => "; write paths with / or in single quotes",
                own if own.contains('=') && !own.contains(['"', '\'']) => {
                    "; text and grids such as \"64x48\" need quotes"
                }
                _ => "",
            };
            format!("line {line}: {}{hint}", cause.message())
        })?;
        let document =
            Self { text, root: Spanned::new(table.span(), DeValue::Table(table.into_inner())) };
        let version = document.root().get("version");
        let version = version.ok_or(format!(
            "line 1: there is no version: start the file with `version = {newest}`"
        ))?;
        match version.whole(1..=usize::MAX)? {
            found if found > newest => Err(version.error(format!(
                "the version is {found}, but this eddylab reads up to {newest}; a newer one may read it"
            ))),
            _ => Ok(document),
        }
    }

    /// The table that holds everything.
    pub fn root(&self) -> Node<'_> {
        Node { text: self.text, key: "the file", value: &self.root }
    }
}

impl<'a> Node<'a> {
    /// Where its value is in the text.
    pub fn span(self) -> std::ops::Range<usize> {
        self.value.span()
    }

    /// Its line, from 1.
    pub fn line(self) -> usize {
        line_at(self.text, self.value.span().start)
    }

    /// An error message that starts with its line.
    pub fn error(self, cause: impl Display) -> String {
        format!("line {}: {cause}", self.line())
    }

    /// The message for a value that is not as `expected`.
    pub fn wrong(self, expected: impl Display) -> String {
        let typed = self.text.get(self.value.span()).unwrap_or_default();
        let typed: String = typed.lines().next().unwrap_or_default().chars().take(40).collect();
        self.error(Error::value(format!("`{}`", self.key), typed, expected))
    }

    /// The value of a key of this table.
    pub fn get(self, key: &str) -> Option<Self> {
        self.entries().ok()?.into_iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// Like [`get`](Self::get), but a missing key is an error.
    pub fn require(self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.error(format!("{} needs `{key}`", self.key)))
    }

    /// The keys and values of a table, in the order of the file.
    pub fn entries(self) -> Result<Vec<(&'a str, Self)>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.wrong("a table"))?;
        let mut entries: Vec<(&str, Self)> = table
            .iter()
            .map(|(key, value)| (&**key.get_ref(), Self { key: key.get_ref(), value, ..self }))
            .collect();
        entries.sort_by_key(|entry| entry.1.value.span().start);
        Ok(entries)
    }

    /// The entries of a table whose keys must all be `known`. For a key that is listed in
    /// `elsewhere`, the error names the table that it belongs in.
    pub fn known(
        self,
        known: &[&str],
        elsewhere: &[(&str, &[&str])],
    ) -> Result<Vec<(&'a str, Self)>> {
        let entries = self.entries()?;
        let Some((key, node)) = entries.iter().find(|entry| !known.contains(&entry.0)) else {
            return Ok(entries);
        };
        Err(node.error(match elsewhere.iter().find(|other| other.1.contains(key)) {
            Some((table, _)) => format!("`{key}` belongs {table}"),
            None => Error::unknown("key", key, known.iter().copied()).to_string(),
        }))
    }

    /// Each value of an array, or the value itself if it is not one.
    pub fn each<V>(self, read: impl FnMut(Self) -> Result<V>) -> Result<Vec<V>> {
        let values =
            self.value.get_ref().as_array().map_or(std::slice::from_ref(self.value), |array| array);
        values.iter().map(|value| Self { value, ..self }).map(read).collect()
    }

    /// Text in quotes.
    pub fn text(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.wrong("text in quotes"))
    }

    /// Text that passes a check.
    pub fn checked(self, check: impl Fn(&str) -> std::result::Result<(), Error>) -> Result<String> {
        let text = self.text()?.trim();
        check(text).map(|()| text.to_owned()).map_err(|cause| self.error(cause))
    }

    /// `true` or `false`.
    pub fn flag(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.wrong("true or false"))
    }

    fn any_number(self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Integer(own) => {
                i64::from_str_radix(own.as_str(), own.radix()).ok().map(|own| own as f64)
            }
            DeValue::Float(own) => own.as_str().parse().ok(),
            DeValue::String(own) => fraction(own),
            _ => None,
        }
    }

    /// A number in a range.
    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = self.any_number().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.wrong(format!("a number from {:?} to {:?}", range.start(), range.end()))
        })
    }

    /// A whole number in a range. It may be written as `2e8`.
    pub fn whole(self, range: RangeInclusive<usize>) -> Result<usize> {
        let number = self.any_number().filter(|number| number.fract() == 0.0 && *number >= 0.0);
        number.map(|number| number as usize).filter(|number| range.contains(number)).ok_or_else(
            || {
                let limit = if *range.end() == usize::MAX {
                    String::new()
                } else {
                    format!(" to {}", range.end())
                };
                self.wrong(format!("a whole number from {}{limit}", range.start()))
            },
        )
    }

    /// One of some named values.
    pub fn choice<V: Copy>(self, choices: &[(&str, V)]) -> Result<V> {
        let name = self.text()?.trim();
        let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(name));
        let unknown =
            || self.error(Error::unknown(self.key, name, choices.iter().map(|choice| choice.0)));
        found.map(|choice| choice.1).ok_or_else(unknown)
    }

    /// One of some names.
    pub fn one_of<'n>(self, names: &[&'n str]) -> Result<&'n str> {
        self.choice(&Vec::from_iter(names.iter().map(|&name| (name, name))))
    }

    /// Text, or a whole number, that has a parser of its own.
    pub fn parsed<V: std::str::FromStr<Err: Display>>(self) -> Result<V> {
        let text = match self.value.get_ref() {
            DeValue::Integer(own) if own.radix() == 10 => own.as_str(),
            _ => self.text()?,
        };
        text.parse().map_err(|cause| self.error(cause))
    }
}
