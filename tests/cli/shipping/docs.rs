//! Checks that the docs show what the binary prints, and that their links work. src/cli/examples.rs checks that
//! the other commands in them parse.

use std::fs;
use std::path::PathBuf;

use super::project;
use crate::support::run::BINARY;
use crate::support::{Run, Sandbox};

fn pages() -> Vec<(PathBuf, String)> {
    let files = ["", "docs"].into_iter().flat_map(|folder| fs::read_dir(project(folder)).unwrap());
    let pages = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn is_demo(command: &str) -> bool {
    command.contains("kubectl nodeagent ") && command.contains(" --demo")
}

fn shell(sandbox: &Sandbox, command: &str) -> Run {
    let script = format!("kubectl() {{ [ \"$1\" = nodeagent ] && shift && \"$0\" \"$@\"; }}\n{command}");
    Run::of(sandbox.program("sh", "-c").arg(script).arg(BINARY))
}

/// Whether the docs show what was printed. A shown line `...` matches any number of lines.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => (0..=printed.len()).any(|skip| fits(rest, &printed[skip..])),
        Some((line, rest)) => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

#[test]
fn dots_stand_for_any_lines_and_nothing_else_does() {
    let printed = ["a", "b", "c"];
    for (shown, expected) in [
        ("a\nb\nc", true),
        ("...\nc", true),
        ("a\n  ...\nb\n...", true),
        ("a\nb", false),
        ("...\nb", false),
        ("", false),
    ] {
        assert_eq!(fits(&lines(shown), &printed), expected, "{shown}");
    }
}

#[test]
fn the_demos_in_the_docs_print_what_is_shown() {
    let (mut demos, mut wrong) = (0, Vec::new());
    for (path, page) in pages() {
        let (sandbox, page) = (Sandbox::new(), page.replace("\\\n", " "));
        let blocks = page.split("```").skip(1).step_by(2).filter(|block| block.starts_with("console\n"));
        let examples = blocks.flat_map(|block| block.split("\n$ ").skip(1));
        for (command, shown) in examples.map(|text| text.split_once('\n').unwrap_or((text, ""))) {
            if is_demo(command) {
                demos += 1;
                let run = shell(&sandbox, command);
                if run.code > 1 || !fits(&lines(shown), &lines(&run.stdout)) {
                    wrong.push(format!("{}: $ {command}\n{run}", path.display()));
                }
            }
        }
    }
    assert!(demos > 0 && wrong.is_empty(), "these print something else:\n{}", wrong.join("\n\n"));
}

#[test]
fn the_demos_in_the_help_run() {
    let sandbox = Sandbox::new();
    let overview = sandbox.run("--help").ok().says("Usage: kubectl nodeagent ").stdout;
    let listed = overview.split_once("Options:\n").unwrap().0;
    let commands: Vec<_> = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert_eq!(
        commands.join(" "),
        "status recommend diff apply undo revert set-resources resize restart groups render post-render remove \
         nodes containers workloads find-controller watch rebalance sync-nodes doctor snapshot"
    );
    for command in commands {
        let help = sandbox.run(&format!("{command} --help")).ok().stdout;
        for example in help.split_once("Examples:\n").unwrap().1.lines().filter(|line| is_demo(line)) {
            let run = shell(&sandbox, example);
            assert!(run.code == 0 || run.code == 1, "{example}\n{run}");
        }
    }
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// Returns the anchors that GitHub derives from the page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.trim_start().replace(' ', "-")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn relative_links_lead_to_a_file_and_a_heading() {
    let (mut links, mut broken) = (0, Vec::new());
    for (path, page) in pages() {
        let prose = prose(&page);
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in targets.filter(|link| !link.contains("://")) {
            links += 1;
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|heading| heading == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(links > 0 && broken.is_empty(), "{}", broken.join("\n"));
}
