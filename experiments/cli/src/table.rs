//! Rows of text, for the terminal, HTML and CSV.

use std::fmt;

use maud::{Markup, Render, html};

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

    /// Drops the columns in which every cell is empty.
    pub fn without_empty_columns(self) -> Self {
        let used = |n: usize| self.rows.iter().any(|row| !row[n].is_empty());
        let kept: Vec<usize> = (0..self.head.len()).filter(|&n| used(n)).collect();
        let pick = |row: &Vec<String>| kept.iter().map(|&n| row[n].clone()).collect();
        Self { head: pick(&self.head), rows: self.rows.iter().map(pick).collect() }
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.head].into_iter().chain(&self.rows)
    }

    /// Text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn csv(&self) -> Vec<u8> {
        let guard = |cell: &String| {
            let is_formula =
                cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
            if is_formula { format!("'{cell}") } else { cell.clone() }
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in self.lines() {
            writer.write_record(row.iter().map(guard)).expect("every row is as long as the head");
        }
        writer.into_inner().expect("writing to memory cannot fail")
    }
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
                tbody { @for row in &self.rows { tr { @for cell in row { td { (cell) } } } } }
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
        assert!(table.render().into_string().contains("&lt;b&gt;"));
    }
}
