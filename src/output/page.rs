//! A report of headings, sentences and tables, for a terminal or as Markdown.

use anyhow::Result;

use super::style::{self, Style, printable};
use super::table::Table;

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Terminal,
    Markdown,
}

/// Keeps text from being read as Markdown, HTML, a table's border, a mention or mathematics.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '~' | '&' | '$' => format!("\\{c}"),
        '@' => "@&#8203;".to_owned(),
        _ => c.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

impl Page {
    pub fn title(self, style: Style, text: &str) -> Result<()> {
        super::print(&match self {
            Self::Terminal => format!("{}\n", style::paint(style.bold(), text)),
            Self::Markdown => format!("## {}\n", escaped(text)),
        })
    }

    pub fn heading(self, text: &str) -> Result<()> {
        super::print(&match self {
            Self::Terminal => format!("\n{}\n", printable(text)),
            Self::Markdown => format!("\n### {}\n\n", escaped(text)),
        })
    }

    /// A terminal shows these lines as they are. Markdown joins them.
    pub fn paragraph(self, lines: &[String]) -> Result<()> {
        let line = |line: &String| if self == Self::Markdown { escaped(line) } else { printable(line).into_owned() };
        self.block(lines.iter().map(line))
    }

    pub fn list(self, items: impl Iterator<Item = String>) -> Result<()> {
        let item = |item: String| if self == Self::Markdown { escaped(&item) } else { printable(&item).into_owned() };
        self.block(items.map(|text| format!("- {}", item(text))))
    }

    /// The lines may be styled, and must hold no text from users or the cluster.
    pub fn preformatted(self, lines: &[String]) -> Result<()> {
        let plain = lines.iter().map(|line| console::strip_ansi_codes(line).into_owned());
        match self {
            Self::Terminal => self.block(lines.iter().cloned()),
            Self::Markdown => self.block(["```text".to_owned()].into_iter().chain(plain).chain(["```".to_owned()])),
        }
    }

    fn block(self, lines: impl Iterator<Item = String>) -> Result<()> {
        let text: String = lines.map(|line| line + "\n").collect();
        if text.is_empty() { Ok(()) } else { super::print(&format!("\n{text}")) }
    }

    /// `spare` lists the columns that a narrow terminal may drop, from right to left.
    pub fn table(self, mut table: Table, spare: &[usize]) -> Result<()> {
        if self == Self::Terminal {
            table.fit_terminal(spare.iter().copied());
            return table.print();
        }
        let mut text = String::new();
        for (index, row) in table.plain_rows().enumerate() {
            text.extend(row.iter().map(|cell| format!("| {} ", escaped(cell))).chain(["|\n".to_owned()]));
            if index == 0 {
                text.push_str(&format!("{}|\n", "|---".repeat(row.len())));
            }
        }
        super::print(&text)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text_in_markdown() {
        assert_eq!(super::escaped("a|b\n<img> [x](y) `@z`"), r"a\|b\\n\<img\> \[x\](y) \`@&#8203;z\`");
    }
}
