//! Words for a POSIX shell.

/// A word that the shell takes as it is. No argument or path can hold a zero byte, so those are
/// dropped.
pub fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("it holds no zero byte").into_owned()
}
