//! The palette.

use anstyle::AnsiColor;
pub use anstyle::Style;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

/// Styled text, with its own control characters escaped.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", super::printable(text))
}
