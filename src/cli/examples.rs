//! Every command line that the help and the docs show must parse.

use std::fs;
use std::path::Path;

use clap::{Command, CommandFactory, Parser};

use super::Cli;

const PROGRAM: &str = "kubectl nodeagent ";

pub fn in_help(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples = help.strip_prefix("Examples:\n").unwrap_or_default().lines().take_while(|line| !line.is_empty());
    examples.map(|line| line.trim().to_owned()).collect()
}

/// Returns the parse error of each use of the plugin in a line of shell.
fn complaints(line: &str) -> Vec<String> {
    let mut complaints = Vec::new();
    for (start, _) in line.match_indices(PROGRAM) {
        let (before, rest) = (&line[..start], &line[start + PROGRAM.len()..]);
        let rest = if before.ends_with('(') { rest.split(')').next().unwrap() } else { rest };
        let words = shell_words::split(rest).unwrap_or_else(|error| panic!("{line}: {error}"));
        let is_shell_operator = |word: &str| word.starts_with(['|', '>', '<', '&', ';']) || word.starts_with("2>");
        let arguments = words.iter().take_while(|word| !is_shell_operator(word)).map(|word| word.trim_end_matches(';'));
        if let Err(error) = Cli::try_parse_from([PROGRAM].into_iter().chain(arguments))
            && error.use_stderr()
        {
            complaints.push(format!("{line}\n{error}"));
        }
    }
    complaints
}

/// Returns the lines of a page's code blocks. Comments and the output in console blocks are left out.
fn code_lines(page: &str) -> Vec<String> {
    let page = page.replace("\\\n", " ");
    let blocks = page.split("```").skip(1).step_by(2);
    let lines =
        blocks.flat_map(|block| block.lines().filter(|line| !block.starts_with("console") || line.starts_with("$ ")));
    lines.filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned).collect()
}

#[test]
fn every_command_has_examples_that_parse() {
    let root = Cli::command();
    for command in root.get_subcommands().chain([&root]) {
        let (name, examples) = (command.get_name(), in_help(command));
        assert!(!examples.is_empty(), "{name} has no examples");
        for example in examples {
            let prefix = if command.has_subcommands() { PROGRAM.to_owned() } else { format!("{PROGRAM}{name}") };
            assert!(example.contains(&prefix), "{example} is no example of {name}");
            assert_eq!(complaints(&example), [""; 0]);
        }
    }
}

#[test]
fn every_command_in_the_docs_parses() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [root.to_owned(), root.join("docs")].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let pages = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()));
    let (mut uses, mut wrong) = (0, Vec::new());
    for page in pages {
        for line in code_lines(&fs::read_to_string(&page).unwrap()) {
            uses += line.matches(PROGRAM).count();
            wrong.extend(complaints(&line).iter().map(|complaint| format!("{}: {complaint}", page.display())));
        }
    }
    assert!(uses > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_mistake_is_found_wherever_the_command_stands() {
    for (line, mistakes) in [
        ("cat a | kubectl nodeagent render -f - > b # then kubectl apply", 0),
        ("diff <(kubectl nodeagent render --demo) old.yaml", 0),
        ("$ kubectl nodeagent render --dmo | head", 1),
        ("kubectl nodeagent restart && kubectl nodeagent nothing", 2),
    ] {
        assert_eq!(complaints(line).len(), mistakes, "{line}");
    }
}
