//! Formats numbers, times and sizes for display.

/// Printed in place of a missing value.
pub const NONE: &str = "–";

/// Three significant digits, or a whole number.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => NONE.to_owned(),
        0.0 => "0".to_owned(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - (size * 1.0005).log10().floor()).max(0.0) as usize),
    }
}

/// Every digit, with an exponent where there would be many zeros.
pub fn exact(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}

/// A time in the unit that suits it.
pub fn seconds(seconds: f64) -> String {
    match seconds {
        _ if !seconds.is_finite() => NONE.to_owned(),
        ..1e-6 => format!("{} ns", number(seconds * 1e9)),
        ..1e-3 => format!("{} µs", number(seconds * 1e6)),
        ..1.0 => format!("{} ms", number(seconds * 1e3)),
        _ => format!("{} s", number(seconds)),
    }
}

/// A figure with its unit and its interval, as in `4.12× (3.90 to 4.35)`.
pub fn estimate(value: Option<f64>, interval: Option<[f64; 2]>, unit: &str) -> String {
    let Some(value) = value else { return NONE.to_owned() };
    let interval = interval.map(|[low, high]| format!(" ({} to {})", number(low), number(high)));
    format!("{}{}", with_unit(&number(value), unit), interval.unwrap_or_default())
}

pub fn with_unit(figure: &str, unit: &str) -> String {
    let space = if unit.starts_with(char::is_alphabetic) { " " } else { "" };
    format!("{figure}{space}{unit}")
}

/// Cells along each axis, as `--grid` takes them.
pub fn grid(extents: &[usize]) -> String {
    match extents {
        [rows] => format!("{rows} unknowns"),
        _ => extents.iter().map(usize::to_string).collect::<Vec<_>>().join("x"),
    }
}

/// Bytes in the unit that suits them.
pub fn bytes(bytes: f64) -> String {
    match bytes {
        _ if !bytes.is_finite() => NONE.to_owned(),
        ..1e6 => format!("{} kB", number(bytes / 1e3)),
        ..1e9 => format!("{} MB", number(bytes / 1e6)),
        _ => format!("{} GB", number(bytes / 1e9)),
    }
}

/// A kind of core, as in `little (4 × Cortex-A55, 1.80 GHz)`.
pub fn core(core: &eddylab_lab::record::Core) -> String {
    let count = core.model.as_ref().map_or(format!("{} cores", core.cpus.len()), |model| {
        format!("{} × {model}", core.cpus.len())
    });
    let speed = core.max_khz.map(|khz| format!(", {} GHz", number(khz as f64 / 1e6)));
    format!("{} ({count}{})", core.name, speed.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let values = [0.012345, -1.2345, 9.9996, 12345.6, 1.2345e-7, f64::NAN];
        assert_eq!(values.map(number), ["0.0123", "-1.23", "10.0", "12346", "1.23e-7", NONE]);
    }
}
