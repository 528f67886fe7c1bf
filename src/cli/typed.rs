//! Finds the flags that the user has typed, for the commands that we print.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};

use super::recommend::MeasureArgs;
use crate::error::hint::TypedFlags;
use crate::metrics::options::is_secret_header;
use crate::source::SourceArgs;

pub fn flags(root: &ArgMatches) -> TypedFlags {
    let (matches, mut typed) = (root.subcommand().map_or(root, |(_, matches)| matches), TypedFlags::default());
    let [source, usage] = [SourceArgs::augment_args, MeasureArgs::augment_args].map(|add| add(Command::new("")));
    for flag in source.get_arguments() {
        let words = words(flag, matches, &mut typed.withheld);
        match flag.get_id().as_str() {
            "snapshot" | "demo" => typed.files.extend(words),
            "namespace" => typed.namespace.extend(words),
            _ => typed.connection.extend(words),
        }
    }
    for flag in usage.get_arguments() {
        let words = words(flag, matches, &mut typed.withheld);
        typed.usage.extend(words);
    }
    typed
}

fn words(flag: &Arg, matches: &ArgMatches, withheld: &mut Vec<String>) -> Vec<String> {
    let (id, name) = (flag.get_id().as_str(), format!("--{}", flag.get_long().unwrap_or_default()));
    if matches.ids().all(|known| known != id) || matches.value_source(id) != Some(ValueSource::CommandLine) {
        return Vec::new();
    }
    if !flag.get_action().takes_values() {
        return vec![name];
    }
    let mut words = Vec::new();
    for value in matches.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy()) {
        let shown = without_credential(id, &value);
        if shown != value && !withheld.contains(&name) {
            withheld.push(name.clone());
        }
        words.extend((!shown.is_empty()).then(|| format!("{name}={shown}")));
    }
    words
}

/// The result is empty if the whole value is a credential, or may hold one.
fn without_credential(id: &str, value: &str) -> String {
    match (id, value.rsplit_once('@')) {
        ("token" | "username" | "password" | "prometheus_token_command", _) => String::new(),
        ("prometheus_header", _) if is_secret_header(value.split([':', '=']).next().unwrap_or_default()) => {
            String::new()
        }
        ("server" | "prometheus", Some((start, host))) => {
            format!("{}{host}", &start[..start.find("//").map_or(0, |end| end + 2)])
        }
        _ => value.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use crate::cli::Cli;

    #[test]
    fn every_flag_that_chooses_a_source_is_repeated_and_no_credential_is() {
        for (line, expected) in [
            ("status", ""),
            (
                "--context prod status -n logs --as me --as-group a --as-group b",
                "--context=prod --as=me --as-group=a --as-group=b --namespace=logs",
            ),
            ("nodes --context= --demo -v 6 --request-timeout 5s", "--request-timeout=5s --demo"),
            ("nodes -s https://me:secret@host:6443 --token secret", "--server=https://host:6443 --server --token"),
            (
                "nodes --snapshot a --snapshot b --insecure-skip-tls-verify",
                "--insecure-skip-tls-verify=true --snapshot=a --snapshot=b",
            ),
            (
                "apply --lower-limits --prometheus https://me:secret@store --prometheus-header X-Scope-OrgID:a --prometheus-header X-Api-Key:secret",
                "--lower-limits --prometheus=https://store --prometheus-header=X-Scope-OrgID:a --prometheus --prometheus-header",
            ),
        ] {
            let typed = super::flags(&Cli::command().get_matches_from(format!("nodeagent {line}").split(' ')));
            let all = [typed.connection, typed.files, typed.namespace, typed.usage, typed.withheld].concat();
            assert_eq!(all.join(" "), expected, "{line}");
        }
    }
}
