//! The options of a name, as in `sor:omega=1.5`.

use std::ops::RangeInclusive;

use super::Entry;
use crate::Error;

/// The options that follow a name. Its [`Entry`] says which it may have.
#[derive(Debug, Clone)]
pub struct Options {
    pub(crate) owner: &'static str,
    given: Vec<(String, String)>,
}

impl Options {
    pub(crate) fn parse(entry: &Entry, text: &str) -> Result<Self, Error> {
        let mut options = Self { owner: entry.name, given: Vec::new() };
        for option in text.split([',', ':']).filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            let (key, value) = (key.trim().to_lowercase(), value.trim());
            if !entry.takes_any_option && !entry.all_options().any(|(known, _)| *known == key) {
                let kind = format!("`{}` option", entry.name);
                return Err(Error::unknown(
                    &kind,
                    &key,
                    entry.all_options().map(|option| option.0),
                ));
            } else if value.is_empty() {
                return Err(Error::value(
                    options.describe(&key),
                    "empty",
                    format!("written as {key}=VALUE"),
                ));
            } else if options.text(&key).is_some() {
                return Err(Error::value(options.describe(&key), "given twice", "given once"));
            }
            options.given.push((key, value.to_owned()));
        }
        Ok(options)
    }

    fn describe(&self, key: &str) -> String {
        format!("option `{key}` of `{}`", self.owner)
    }

    /// Each key, in lower case, with its value.
    pub fn given(&self) -> &[(String, String)] {
        &self.given
    }

    /// The value as it was typed, if it was given.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.given.iter().find(|(given, _)| given == key).map(|(_, value)| value.as_str())
    }

    /// A number or a fraction such as `2/3`, strictly between `low` and `high`, if it was given.
    pub fn between(&self, key: &str, low: f64, high: f64) -> Result<Option<f64>, Error> {
        let Some(text) = self.text(key) else { return Ok(None) };
        let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
        match top.parse::<f64>().and_then(|top| Ok(top / bottom.parse::<f64>()?)) {
            Ok(value) if low < value && value < high => Ok(Some(value)),
            _ => Err(Error::value(
                self.describe(key),
                text,
                format!("a number above {low} and below {high}"),
            )),
        }
    }

    /// A number in `range`, or `default` if none was given.
    pub fn number(
        &self,
        key: &str,
        default: f64,
        range: RangeInclusive<f64>,
    ) -> Result<f64, Error> {
        let Some(text) = self.text(key) else { return Ok(default) };
        let expected = format!("a number from {} to {}", range.start(), range.end());
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| Error::value(self.describe(key), text, expected))
    }

    /// A whole number in `range`, if it was given.
    pub fn count(&self, key: &str, range: RangeInclusive<usize>) -> Result<Option<usize>, Error> {
        let Some(text) = self.text(key) else { return Ok(None) };
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        let count = text.parse().ok().filter(|count| range.contains(count));
        count.map(Some).ok_or_else(|| Error::value(self.describe(key), text, expected))
    }

    /// One of some named values. The first is the default.
    pub fn choice<V: Copy>(&self, key: &str, choices: &[(&str, V)]) -> Result<V, Error> {
        let chosen = |(name, _): &&(&str, V)| {
            self.text(key).is_none_or(|text| text.eq_ignore_ascii_case(name))
        };
        let unknown = || {
            Error::unknown(key, self.text(key).unwrap_or(""), choices.iter().map(|choice| choice.0))
        };
        choices.iter().find(chosen).map(|choice| choice.1).ok_or_else(unknown)
    }
}
