//! Works out what may come next on a half-typed command line, from the clap definition.

use std::ffi::OsString;

use clap::builder::StyledStr;
use clap::{Arg, ArgAction, Args, Command, CommandFactory, FromArgMatches, ValueHint};

use super::Cli;
use crate::model::kind::{self, Kind};
use crate::source::SourceArgs;

/// Returns the words that `kubectl_complete-nodeagent` passed on. The last one is being typed, and may be empty.
pub fn requested(arguments: impl Iterator<Item = OsString>) -> Option<Vec<String>> {
    let mut words = arguments.skip(1).map(|word| word.to_string_lossy().into_owned());
    (words.next()? == "__complete").then(|| words.collect())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub text: String,
    pub help: String,
}

impl Candidate {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), help: String::new() }
    }

    fn explained(text: impl Into<String>, help: Option<&StyledStr>) -> Self {
        Self { text: text.into(), help: help.map(ToString::to_string).unwrap_or_default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Words(Vec<Candidate>),
    Files,
    Contexts,
    Clusters,
    Users,
    Names(Kind),
    Agents,
    Groups,
    NodeLabels,
}

pub struct Question {
    pub wanted: Wanted,
    /// The finished start of the word, such as `daemonset/` or the earlier items of a list.
    pub kept: String,
    /// The rest of the word, with which a candidate must begin.
    pub begun: String,
    /// The cluster that the line names so far, or None if its connection flags are invalid.
    pub source: Option<SourceArgs>,
}

/// The state of the command line after its finished words.
struct Line<'a> {
    command: &'a Command,
    /// A flag whose value comes next.
    pending: Option<&'a Arg>,
    positionals: usize,
    given: Vec<&'a Arg>,
    global_flags: Vec<String>,
    after_dashes: bool,
}

pub fn question(words: &[String]) -> Question {
    let mut root = Cli::command();
    root.build();
    let (word, finished) = words.split_last().map_or(("", words), |(last, rest)| (last, rest));
    let mut line = Line::new(&root);
    for word in finished {
        line.take(word);
    }
    let (wanted, kept, begun) = line.next(word);
    let matches =
        SourceArgs::augment_args(Command::new("")).no_binary_name(true).try_get_matches_from(line.global_flags);
    let source = matches.and_then(|matches| SourceArgs::from_arg_matches(&matches)).ok();
    Question { wanted, kept, begun: begun.to_owned(), source }
}

impl<'a> Line<'a> {
    fn new(command: &'a Command) -> Self {
        Self { command, pending: None, positionals: 0, given: vec![], global_flags: vec![], after_dashes: false }
    }

    fn take(&mut self, word: &str) {
        if let Some(flag) = self.pending.take() {
            self.note(flag, Some(word));
        } else if self.after_dashes || word == "--" {
            self.after_dashes = true;
        } else if word.starts_with('-') {
            for (flag, value) in self.flags_in(word) {
                match value {
                    None if flag.get_action().takes_values() && !flag.is_require_equals_set() => {
                        self.pending = Some(flag);
                    }
                    _ => self.note(flag, value),
                }
            }
        } else if let Some(command) = self.command.find_subcommand(word) {
            self.command = command;
        } else {
            self.positionals += 1;
        }
    }

    fn note(&mut self, flag: &'a Arg, value: Option<&str>) {
        self.given.push(flag);
        if let Some(long) = flag.get_long().filter(|_| flag.is_global_set()) {
            self.global_flags.push(value.map_or_else(|| format!("--{long}"), |value| format!("--{long}={value}")));
        }
    }

    /// Returns the flags in `--name`, `--name=value` or `-yRnvalue`, each with the value that the same word gives it.
    fn flags_in<'w>(&self, word: &'w str) -> Vec<(&'a Arg, Option<&'w str>)> {
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let found = self.command.get_arguments().filter(|flag| flag.get_long() == Some(name));
            return found.map(|flag| (flag, value)).collect();
        }
        let mut flags = Vec::new();
        for (index, letter) in word.char_indices().skip(1) {
            let Some(flag) = self.command.get_arguments().find(|flag| flag.get_short() == Some(letter)) else { break };
            if flag.get_action().takes_values() {
                let rest = Some(&word[index + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
                flags.push((flag, rest.map(|rest| rest.strip_prefix('=').unwrap_or(rest))));
                break;
            }
            flags.push((flag, None));
        }
        flags
    }

    fn next<'w>(&self, word: &'w str) -> (Wanted, String, &'w str) {
        let whole = |wanted| (wanted, String::new(), word);
        if self.after_dashes {
            return whole(Wanted::Files);
        }
        if let Some(flag) = self.pending {
            return value_in(flag, word);
        }
        if word.starts_with('-') {
            return match self.flags_in(word).pop() {
                // Only the value is completed, because kubectl's shell scripts put `--flag=` back in front.
                Some((flag, Some(value))) if word.contains('=') => value_in(flag, value),
                _ => whole(self.flags()),
            };
        }
        if self.command.has_subcommands() {
            let commands = self
                .command
                .get_subcommands()
                .map(|command| Candidate::explained(command.get_name(), command.get_about()));
            return whole(Wanted::Words(commands.collect()));
        }
        let mut positionals = self.command.get_positionals().filter(|argument| !argument.is_last_set()).enumerate();
        match positionals.find(|(index, argument)| *index == self.positionals || is_repeatable(argument)) {
            Some((_, positional)) if self.may_follow(positional) => value_in(positional, word),
            _ => whole(self.flags()),
        }
    }

    fn may_follow(&self, argument: &Arg) -> bool {
        let excludes = |one: &Arg, other: &Arg| self.command.get_arg_conflicts_with(one).contains(&other);
        let mut local = self.given.iter().filter(|given| !given.is_global_set() && !argument.is_global_set());
        (is_repeatable(argument) || !self.given.contains(&argument))
            && !local.any(|given| *given != argument && (excludes(given, argument) || excludes(argument, given)))
    }

    fn flags(&self) -> Wanted {
        let shown = self.command.get_arguments().filter(|flag| !flag.is_hide_set() && self.may_follow(flag));
        let named = |flag: &Arg| Some(Candidate::explained(format!("--{}", flag.get_long()?), flag.get_help()));
        Wanted::Words(shown.filter_map(named).collect())
    }
}

fn value_in<'w>(argument: &Arg, word: &'w str) -> (Wanted, String, &'w str) {
    let last_item = argument.get_value_delimiter().and_then(|delimiter| word.rfind(delimiter));
    let (kept, begun) = word.split_at(last_item.map_or(0, |index| index + 1));
    let kinds = kinds_of(argument);
    match begun.split_once('/').and_then(|(typed, name)| Some((typed, Kind::typed(typed)?, name))) {
        Some((typed, kind, name)) if kinds.contains(&kind) => {
            let is_agent = ["live", "name"].contains(&argument.get_id().as_str());
            (if is_agent { Wanted::Agents } else { Wanted::Names(kind) }, format!("{typed}/"), name)
        }
        _ if argument.get_id() == "live" && "daemonset".starts_with(begun) => (Wanted::Agents, "daemonset/".into(), ""),
        _ => (values_of(argument, &kinds), kept.to_owned(), begun),
    }
}

/// Returns the kinds that the argument accepts, alone or in KIND/NAME.
fn kinds_of(argument: &Arg) -> Vec<Kind> {
    let workloads = [kind::CRON_JOB, kind::DAEMON_SET, kind::DEPLOYMENT, kind::REPLICA_SET, kind::STATEFUL_SET];
    match argument.get_id().as_str() {
        "live" | "name" => vec![kind::DAEMON_SET],
        "workload" => vec![kind::DEPLOYMENT, kind::REPLICA_SET],
        "object" => [&workloads[..], &[kind::POD]].concat(),
        "kinds" => [&workloads[..], &[kind::JOB]].concat(),
        "kind" => [&workloads[..], &[kind::JOB, kind::NAMESPACE, kind::NODE, kind::POD, kind::SERVICE]].concat(),
        _ => Vec::new(),
    }
}

fn is_repeatable(argument: &Arg) -> bool {
    matches!(argument.get_action(), ArgAction::Append)
}

fn values_of(argument: &Arg, kinds: &[Kind]) -> Wanted {
    let possible = argument.get_possible_values();
    if !possible.is_empty() {
        let shown = possible.iter().filter(|value| !value.is_hide_set());
        return Wanted::Words(shown.map(|value| Candidate::explained(value.get_name(), value.get_help())).collect());
    }
    if matches!(argument.get_value_hint(), ValueHint::AnyPath | ValueHint::FilePath | ValueHint::DirPath) {
        return Wanted::Files;
    }
    let words = |words: &str| Wanted::Words(words.split_whitespace().map(Candidate::plain).collect());
    let each_kind = |text: fn(&Kind) -> String| Wanted::Words(kinds.iter().map(text).map(Candidate::plain).collect());
    let is_pod = argument.get_value_names().is_some_and(|names| names[0] == "POD");
    match argument.get_id().as_str() {
        "context" => Wanted::Contexts,
        "cluster" => Wanted::Clusters,
        "user" => Wanted::Users,
        "namespace" => Wanted::Names(kind::NAMESPACE),
        "node" | "names" => Wanted::Names(kind::NODE),
        "pod" => Wanted::Names(kind::POD),
        "object" if is_pod => Wanted::Names(kind::POD),
        "object" | "workload" => each_kind(|kind| format!("{}/", kind.name.to_lowercase())),
        "kind" | "kinds" => each_kind(|kind| kind.plural.to_string()),
        "name" => Wanted::Agents,
        "only_group" => Wanted::Groups,
        "group_by" => Wanted::NodeLabels,
        "requests" | "limits" | "min" | "max" => words("cpu= memory="),
        "output" => words("wide json yaml csv name jsonpath= custom-columns="),
        _ => words(""),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn any_line_keeps_the_end_of_its_last_word(
            command in "apply|watch|help|rebalance|nodes|",
            words in prop::collection::vec("(-|--|n|f|y|é|=|,|/|ds|demo|output|requests|snapshot){0,4}", 1..5),
        ) {
            let begun = question(&[&[command][..], &words].concat()).begun;
            prop_assert!(words[words.len() - 1].ends_with(&begun));
        }
    }
}
