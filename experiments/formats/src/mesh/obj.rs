//! The vertices and the faces of a Wavefront OBJ file.

use super::Soup;
use crate::text::{END_MARK, excerpt};

/// `joined` holds the lines before this one that ended in a backslash.
pub(super) fn read_line(line: &str, joined: &mut String, soup: &mut Soup) -> Result<(), String> {
    let line = line.split(['#', END_MARK]).next().unwrap_or_default().trim_end();
    joined.extend([line.trim_end_matches('\\'), " "]);
    if line.ends_with('\\') {
        return Ok(());
    }
    let (mut words, count) = (joined.split_whitespace(), soup.vertices.len() as i64);
    // A negative index counts back from the vertices so far.
    let corner = |word: &str| match word.split('/').next().and_then(|own| own.parse::<i64>().ok()) {
        Some(n) if (1..=count).contains(&n) => Ok(n as u32 - 1),
        Some(n) if (-count..0).contains(&n) => Ok((count + n) as u32),
        _ => Err(format!(
            "a face has the corner {}, which is not one of the {count} vertices before it",
            excerpt(word)
        )),
    };
    let read = match words.next() {
        Some("v" | "V") => soup.parse_vertex(words),
        Some("f" | "F" | "fo") => soup.add_face(&words.map(corner).collect::<Result<Vec<_>, _>>()?),
        Some("surf") => Err("it has a free-form surface: export it as polygons".to_owned()),
        _ => Ok(()),
    };
    joined.clear();
    read
}
