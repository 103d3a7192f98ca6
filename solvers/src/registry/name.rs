//! The syntax of backend names.

/// Splits `method+guess`. The plus of an exponent, as in `1e+0`, does not count.
pub fn split_backend(name: &str) -> (&str, Option<&str>) {
    let starts_guess =
        |&(at, _): &(usize, &str)| !name[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    match name.match_indices('+').find(starts_guess) {
        Some((at, _)) => (name[..at].trim(), Some(name[at + 1..].trim())),
        None => (name.trim(), None),
    }
}

/// The method of a backend, without its options and its guess.
pub fn method_of(backend: &str) -> &str {
    split_backend(backend).0.split(':').next().unwrap_or_default().trim()
}

/// A method with one more option, or `None` if its name gives that option already.
pub fn with_option(method: &str, key: &str, value: f64) -> Option<String> {
    let mut given = method.split([':', ',']).skip(1).filter_map(|option| option.split('=').next());
    let joint = if method.contains(':') { ',' } else { ':' };
    (!given.any(|own| own.trim().eq_ignore_ascii_case(key)))
        .then(|| format!("{method}{joint}{key}={value}"))
}

/// Splits a list of names at its commas, but not at those between the options of one name, or within
/// brackets, as an adapter's name has them.
pub fn split_list(list: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for piece in list.split(',').map(str::trim).filter(|piece| !piece.is_empty()) {
        let is_option = piece.find(['=', ':', '+']).is_some_and(|at| piece[at..].starts_with('='));
        match names.last_mut() {
            Some(name) if is_option => *name += &format!(",{piece}"),
            Some(name) if name.matches('(').count() > name.matches(')').count() => {
                *name += &format!(", {piece}")
            }
            _ => names.push(piece.to_owned()),
        }
    }
    names
}
