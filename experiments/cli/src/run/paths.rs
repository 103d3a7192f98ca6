//! Keeps the user's folders out of the text in records.

/// Text with `…` for each absolute path.
pub fn without_paths(text: &str) -> String {
    let mut text = text.to_owned();
    // Replace the working and home folders first, because they may contain spaces.
    for folder in [std::env::current_dir().ok(), std::env::home_dir()].into_iter().flatten() {
        if folder.parent().is_some() {
            text = text.replace(&*folder.to_string_lossy(), "/folder");
        }
    }
    let is_path = |word: &str| match word.as_bytes() {
        [b'/', _, ..] | [b'~', b'/', ..] | [b'\\', b'\\', ..] => true,
        [drive, b':', b'\\' | b'/', ..] => drive.is_ascii_alphabetic(),
        _ => false,
    };
    let is_boundary = |c: char| c.is_whitespace() || "`'\"()[]=,;".contains(c);
    let shorten = |piece: &str| match piece.trim_end_matches(is_boundary) {
        word if is_path(word) => format!("…{}", &piece[word.len()..]),
        _ => piece.to_owned(),
    };
    text.split_inclusive(is_boundary).map(shorten).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_go_and_fractions_stay() {
        let text = r"cannot open '/home/a/x.mtx' or C:\Users\a (dt=1/30, in 1 / s), key=~/k";
        assert_eq!(super::without_paths(text), "cannot open '…' or … (dt=1/30, in 1 / s), key=…");
    }
}
