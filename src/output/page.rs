//! A report of headings, sentences and tables, for a terminal or as Markdown.

use anyhow::Result;

use super::data::DataFormat;
use super::style::{self, Style, printable};
use super::table::Table;

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Terminal,
    Markdown,
}

/// How a plan is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Data(DataFormat),
    Page(Page),
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum PlanFormat {
    Json,
    Yaml,
    Markdown,
    /// For several agents, the whole plan of each
    Wide,
}

impl From<Option<PlanFormat>> for View {
    fn from(format: Option<PlanFormat>) -> Self {
        match format {
            None | Some(PlanFormat::Wide) => Self::Page(Page::Terminal),
            Some(PlanFormat::Markdown) => Self::Page(Page::Markdown),
            Some(PlanFormat::Json) => Self::Data(DataFormat::Json),
            Some(PlanFormat::Yaml) => Self::Data(DataFormat::Yaml),
        }
    }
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

    /// A heading over a list or a paragraph, which bring their own empty line.
    pub fn subtitle(self, text: &str) -> Result<()> {
        self.block(
            [if self == Self::Markdown { format!("### {}", escaped(text)) } else { printable(text).into() }]
                .into_iter(),
        )
    }

    /// A title that only Markdown has. On a terminal, the user has just typed what it says.
    pub fn markdown_title(self, text: &str) -> Result<()> {
        super::print(&match self {
            Self::Terminal => String::new(),
            Self::Markdown => format!("## {}\n\n", escaped(text)),
        })
    }

    /// A terminal shows these lines as they are. Markdown joins them.
    pub fn paragraph(self, lines: &[String]) -> Result<()> {
        let line = |line: &String| if self == Self::Markdown { escaped(line) } else { printable(line).into_owned() };
        self.block(lines.iter().map(line))
    }

    pub fn list(self, items: impl Iterator<Item = String>) -> Result<()> {
        let item = |item: String| if self == Self::Markdown { escaped(&item) } else { printable(&item).into_owned() };
        let columns = style::terminal_width().filter(|_| self == Self::Terminal);
        self.block(
            items
                .map(item)
                .map(|text| format!("- {}", columns.map_or(text.clone(), |columns| super::fold("- ", &text, columns)))),
        )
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

    /// A unified diff. Its fence is longer than any run of backticks in it, so no text can end the block.
    pub fn diff(self, lines: &[String]) -> Result<()> {
        let longest = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let plain = lines.iter().map(|line| console::strip_ansi_codes(line).into_owned());
        match self {
            Self::Terminal => self.block(lines.iter().cloned()),
            Self::Markdown => self.block([format!("{fence}diff")].into_iter().chain(plain).chain([fence])),
        }
    }

    /// Sentences that each start a line. In Markdown they are a list.
    pub fn statements(self, lines: &[String]) -> Result<()> {
        match self {
            Self::Terminal => self.paragraph(lines),
            Self::Markdown => self.list(lines.iter().cloned()),
        }
    }

    pub fn table(self, table: Table) -> Result<()> {
        if self == Self::Terminal {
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
