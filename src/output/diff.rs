//! Unified diffs, by us or by the program in `KUBECTL_EXTERNAL_DIFF`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use similar::{ChangeTag, TextDiff};

use super::style::{self, paint};

pub struct Difference {
    /// This is also used as a file name.
    pub name: String,
    pub before: String,
    pub after: String,
}

pub fn print(differences: &[Difference]) -> Result<()> {
    let external = std::env::var("KUBECTL_EXTERNAL_DIFF").unwrap_or_default();
    match external.split_whitespace().collect::<Vec<_>>().split_first() {
        Some((program, arguments)) if !differences.is_empty() => print_with(program, arguments, differences),
        _ => super::print(&differences.iter().map(unified).collect::<String>()),
    }
}

fn unified(difference: &Difference) -> String {
    lines(difference).join("\n") + "\n"
}

pub fn lines(Difference { name, before, after }: &Difference) -> Vec<String> {
    let mut lines =
        vec![paint(style::STRONG, &format!("--- live/{name}")), paint(style::STRONG, &format!("+++ wanted/{name}"))];
    for hunk in TextDiff::from_lines(before, after).unified_diff().iter_hunks() {
        lines.push(paint(style::ACCENT, &hunk.header().to_string()));
        lines.extend(hunk.iter_changes().map(|change| {
            let (sign, colour) = match change.tag() {
                ChangeTag::Delete => ('-', style::BAD),
                ChangeTag::Insert => ('+', style::GOOD),
                ChangeTag::Equal => (' ', style::PLAIN),
            };
            paint(colour, &format!("{sign}{}", change.value().trim_end_matches('\n')))
        }));
    }
    lines
}

/// Runs the external program on two folders, as kubectl does.
fn print_with(program: &str, arguments: &[&str], differences: &[Difference]) -> Result<()> {
    let (live, wanted) = (tempfile::TempDir::with_prefix("LIVE-")?, tempfile::TempDir::with_prefix("MERGED-")?);
    for difference in differences {
        let name = difference.name.replace(['/', '\\'], "_");
        std::fs::write(live.path().join(&name), &difference.before)?;
        std::fs::write(wanted.path().join(&name), &difference.after)?;
    }
    let status = Command::new(program).args(arguments).args([live.path(), wanted.path()]).status();
    let status = status.with_context(|| format!("cannot run {program}, which KUBECTL_EXTERNAL_DIFF names"))?;
    ensure!(matches!(status.code(), Some(0 | 1)), "{program}, which KUBECTL_EXTERNAL_DIFF names, failed ({status})");
    Ok(())
}
