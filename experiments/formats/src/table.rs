//! Rows of text, for the terminal, HTML, CSV, Markdown and LaTeX.

use std::fmt;

use maud::{Markup, PreEscaped, Render, html};

use crate::format;

/// In a page, a cell of up to this many characters stays on one line.
const UNBROKEN: usize = 32;

#[derive(Debug, Clone)]
pub struct Table {
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(head: &[&str]) -> Self {
        Self { head: head.iter().map(|&name| name.to_owned()).collect(), rows: Vec::new() }
    }

    pub fn add(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A copy with only the first `rows` rows.
    pub fn first(&self, rows: usize) -> Self {
        Self { head: self.head.clone(), rows: self.rows.iter().take(rows).cloned().collect() }
    }

    /// Replaces each cell that is a name with its label.
    pub fn relabel(&mut self, labels: &[(String, String)]) {
        for cell in self.rows.iter_mut().flatten().chain(&mut self.head) {
            if let Some((_, label)) = labels.iter().find(|own| own.0 == *cell) {
                cell.clone_from(label);
            }
        }
    }

    /// Drops the columns in which no cell has a value.
    pub fn without_empty_columns(mut self) -> Self {
        let is_used =
            |n: usize| self.rows.iter().any(|row| !row[n].is_empty() && row[n] != format::NONE);
        let used: Vec<bool> = (0..self.head.len()).map(is_used).collect();
        for row in self.rows.iter_mut().chain([&mut self.head]) {
            let mut used = used.iter();
            row.retain(|_| used.next() == Some(&true));
        }
        self
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.head].into_iter().chain(&self.rows)
    }

    pub fn csv(&self) -> Vec<u8> {
        let mut csv = Vec::new();
        self.lines().for_each(|row| csv_line(&mut csv, row.iter().cloned()));
        csv
    }

    pub fn markdown(&self) -> String {
        let escape = |c: char| match c {
            '<' => "&lt;".to_owned(),
            '>' => "&gt;".to_owned(),
            '&' => "&amp;".to_owned(),
            '|' | '\\' | '*' | '_' | '`' | '[' | ']' | '~' | '$' => format!("\\{c}"),
            _ => String::from(if c.is_control() { ' ' } else { c }),
        };
        let mut lines = self.escaped(escape).map(|cells| format!("| {} |\n", cells.join(" | ")));
        lines
            .next()
            .into_iter()
            .chain([format!("|{}\n", "---|".repeat(self.head.len()))])
            .chain(lines)
            .collect()
    }

    /// A `tabular` that needs no package.
    pub fn latex(&self) -> String {
        let escape = |c: char| match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
            // After the `\\` that ends a row, LaTeX would read these two as its options.
            '[' | '*' => format!("{{{c}}}"),
            _ => latex_symbol(c).unwrap_or(String::from(if c.is_control() { ' ' } else { c })),
        };
        let mut lines = self.escaped(escape).map(|cells| format!("{} \\\\\n", cells.join(" & ")));
        let (columns, head) = ("l".repeat(self.head.len()), lines.next().unwrap_or_default());
        let rows = String::from_iter(lines);
        let is_foreign = |c: char| c > 'ÿ' && !"–—‘’“”…".contains(c);
        let advice = match head.contains(is_foreign) || rows.contains(is_foreign) {
            true => "% Some letters here need XeLaTeX or LuaLaTeX, with a font that has them.\n",
            false => "",
        };
        format!(
            "{advice}\\begin{{tabular}}{{{columns}}}\n\\hline\n{head}\\hline\n{rows}\\hline\n\\end{{tabular}}\n"
        )
    }

    /// The cells of each line. Letters, digits and the marks of numbers need no escape.
    fn escaped(&self, escape: fn(char) -> String) -> impl Iterator<Item = Vec<String>> {
        let cell = move |cell: &String| {
            cell.chars().fold(String::new(), |mut text, c| {
                if c.is_ascii_alphanumeric() || " .-".contains(c) {
                    text.push(c)
                } else {
                    text += &escape(c)
                }
                text
            })
        };
        self.lines().map(move |row| row.iter().map(cell).collect())
    }
}

/// [`Table::relabel`] for the tables in some markup. A cell holds no tags, as its text is escaped.
pub fn relabel_markup(markup: &Markup, labels: &[(String, String)]) -> Markup {
    let escaped = |text: &String| text.render().into_string();
    let relabel = |piece: &str| {
        let cell = piece.strip_suffix("</td>").and_then(|piece| piece.rsplit_once('>'));
        match cell.and_then(|(before, name)| {
            Some((before, labels.iter().find(|own| escaped(&own.0) == name)?))
        }) {
            Some((before, (_, label))) => format!("{before}>{}</td>", escaped(label)),
            None => piece.to_owned(),
        }
    };
    PreEscaped(markup.0.split_inclusive("</td>").map(relabel).collect())
}

/// What pdfLaTeX needs in place of a character, if anything.
fn latex_symbol(c: char) -> Option<String> {
    let names = GREEK.1.split(' ');
    let greek =
        GREEK.0.chars().zip(names).find(|own| own.0 == c).map(|own| format!("$\\{}$", own.1));
    greek.or(LATEX.iter().find(|own| own.0 == c).map(|own| own.1.to_owned()))
}

/// Greek letters and signs, and their commands in the same order.
const GREEK: (&str, &str) = (
    "αβγδεζηθικλμµνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ×≈≥≤≠±∞→∇∂",
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu mu nu xi pi rho sigma tau upsilon \
     varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega times approx geq leq neq pm infty \
     to nabla partial",
);

const LATEX: [(char, &str); 10] = [
    ('\\', "\\textbackslash{}"),
    ('~', "\\textasciitilde{}"),
    ('^', "\\textasciicircum{}"),
    ('<', "\\textless{}"),
    ('>', "\\textgreater{}"),
    ('|', "\\textbar{}"),
    ('"', "\\texttt{\\char34}"),
    ('−', "$-$"),
    ('³', "$^3$"),
    ('²', "$^2$"),
];

/// Appends one row. Text that a spreadsheet would run as a formula gets an apostrophe in front.
pub fn csv_line(csv: &mut Vec<u8>, cells: impl Iterator<Item = String>) {
    let guard = |cell: String| {
        let is_formula =
            cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
        if is_formula { format!("'{cell}") } else { cell }
    };
    let mut writer = csv::WriterBuilder::new().buffer_capacity(512).from_writer(csv);
    writer.write_record(cells.map(guard)).expect("writing to memory cannot fail");
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |n: usize| self.lines().map(|row| row[n].chars().count()).fold(0, usize::max);
        let widths: Vec<usize> = (0..self.head.len()).map(width).collect();
        for row in self.lines() {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            writeln!(out, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        html! {
            div.scroll { table {
                thead { tr { @for name in &self.head { th { (name) } } } }
                tbody { @for row in &self.rows { tr { @for cell in row {
                    td.figure[cell.chars().count() <= UNBROKEN] { (cell) }
                } } } }
            } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let mut table = Table::new(&["a", "b", "c"]);
        table.add(["=1+1", "-2e-3", "<b>,"].map(str::to_owned));
        assert_eq!(table.csv(), b"a,b,c\n'=1+1,-2e-3,\"<b>,\"\n");
        assert!(table.markdown().ends_with("| =1+1 | -2e-3 | &lt;b&gt;, |\n"));
        assert!(table.latex().contains("=1+1 & -2e-3 & \\textless{}b\\textgreater{}, \\\\"));
        assert!(Table::new(&["λ ≤ ∂"]).latex().contains("$\\lambda$ $\\leq$ $\\partial$"));
        assert!(Table::new(&["한글"]).latex().starts_with("% Some letters"));
        assert!(table.render().into_string().contains("&lt;b&gt;"));
    }
}
