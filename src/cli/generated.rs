//! The files that are made from the code. These tests fail when one is stale, and rewrite it under `UPDATE=1`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_complete::{Generator, Shell};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Cli, examples};
use crate::calc::inventory::permissions::{COMMANDS, KUBELETS_ROLE, POLICY_ROLE, Rule, STORE_ROLE, Scope};

const NAME: &str = "kubectl-nodeagent";
const GENERATED: &str = "Generated from the table that `doctor` checks.";
/// This is how roff spells an empty argument.
const BLANK: &str = r#""""#;

/// Checks that the folder holds these files and no others.
fn check(folder: &str, files: impl IntoIterator<Item = (String, String)>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let wanted: BTreeMap<_, _> = files.into_iter().collect();
    let entries = fs::read_dir(&path).into_iter().flatten().map(Result::unwrap);
    let present: BTreeMap<_, _> = entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap()))
        .collect();
    let mut stale: Vec<_> = wanted.keys().filter(|name| present.get(*name) != wanted.get(*name)).collect();
    stale.extend(present.keys().filter(|name| !wanted.contains_key(*name)));
    let update = std::env::var_os("UPDATE").is_some_and(|value| value == "1");
    assert!(update || stale.is_empty(), "stale in {folder}/: {stale:?}\nrun `UPDATE=1 cargo test generated`");
    fs::create_dir_all(&path).unwrap();
    for name in stale {
        let file = path.join(name);
        match wanted.get(name) {
            Some(text) => fs::write(&file, text).unwrap(),
            None => fs::remove_file(&file).unwrap(),
        }
    }
}

#[test]
fn the_completion_scripts_are_current() {
    let script = |shell: Shell| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
        // clap_complete 4.6 spells the dash in the program's name in two ways for bash, and then no command matches.
        let script = String::from_utf8(script).unwrap().replace("kubectl__subcmd__nodeagent", "kubectl__nodeagent");
        (shell.file_name(NAME), script)
    };
    check("completions", [Shell::Bash, Shell::Zsh, Shell::Fish, Shell::PowerShell].map(script));
}

#[test]
fn the_man_pages_are_current() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    check("man", root.get_subcommands().chain([&root]).map(man_page));
}

fn man_page(command: &Command) -> (String, String) {
    let is_root = command.has_subcommands();
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    // The flags that all commands share are shown only on the main page.
    let hide_global = |flag: clap::Arg| if flag.is_global_set() && !is_root { flag.hide(true) } else { flag };
    let shown = command.clone().override_usage(usage).mut_args(hide_global);
    let man = Man::new(shown).date(BLANK).source(NAME).manual(BLANK);
    let mut page = Vec::new();
    let sections = [Man::render_title, Man::render_name_section, Man::render_synopsis_section];
    for section in sections.into_iter().chain([Man::render_description_section as _, Man::render_options_section as _])
    {
        section(&man, &mut page).unwrap();
    }
    if is_root {
        man.render_subcommands_section(&mut page).unwrap();
    }
    let mut end = Roff::new();
    end.control("SH", ["EXAMPLES"]).control("nf", []);
    for example in examples::in_help(command) {
        end.text([roman(example)]);
    }
    end.control("fi", []);
    if is_root {
        let help = command.get_after_help().unwrap().to_string();
        end.control("SH", ["EXIT STATUS"]).text([roman(help.split_once("Exit status: ").unwrap().1)]);
    } else {
        end.control("SH", ["SEE ALSO"]).text([roman(format!("{NAME}(1), for the flags that choose the cluster."))]);
    }
    end.to_writer(&mut page).unwrap();
    (man.get_filename(), String::from_utf8(page).unwrap())
}

#[test]
fn the_roles_are_current() {
    let root = Cli::command();
    let mut commands = root.get_subcommands().map(Command::get_name);
    assert_eq!(commands.find(|name| *name != "doctor" && !COMMANDS.iter().any(|(listed, _)| listed == name)), None);
    check("deploy/rbac", COMMANDS.iter().map(|(command, rules)| (format!("{command}.yaml"), roles(command, rules))));
}

/// Writes a ClusterRole for each scope. A single one would have to be bound cluster-wide, which would let `apply`
/// write to every namespace.
fn roles(command: &str, rules: &[Rule]) -> String {
    let role = |(scope, suffix, binding): (Scope, &str, &str)| {
        let rules: String = rules.iter().filter(|rule| rule.scope == scope).map(rule).collect();
        let head = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:";
        let role =
            format!("---\n# Bind it with {binding}.\n{head}\n  name: {NAME}:{command}:{suffix}\nrules:\n{rules}");
        (!rules.is_empty()).then_some(role)
    };
    let binding = match command {
        STORE_ROLE => "a RoleBinding in the store's namespace",
        _ => "a RoleBinding in each namespace that the command works in",
    };
    let scopes = [(Scope::Cluster, "cluster", "a ClusterRoleBinding"), (Scope::Namespace, "namespace", binding)];
    let roles: String = scopes.into_iter().filter_map(role).collect();
    let (purpose, risk) = match command {
        POLICY_ROLE => (
            "What `--via policy` and `--guard` need, beside the roles of the command.",
            "whoever may write a MutatingAdmissionPolicy can change any pod in the cluster, and so can take the cluster \
             over. Whoever may write a ValidatingAdmissionPolicy can block any write. RBAC cannot narrow either, so grant \
             this as you would grant cluster-admin.",
        ),
        KUBELETS_ROLE => (
            "What reading usage from the kubelets needs, beside the roles of `recommend`.",
            "`get` on nodes/proxy opens the kubelet's whole API, and that includes running a command in any pod, past \
             admission control. RBAC cannot narrow it to metrics, so grant this as you would grant cluster-admin.",
        ),
        STORE_ROLE => (
            "What a store in the cluster needs beside the roles of `recommend`, if it has shards, takes a token, or is \
             out of the service proxy's reach.",
            "it opens every port of every pod in the namespace, past any NetworkPolicy.",
        ),
        _ => return format!("# What `kubectl nodeagent {command}` needs. {GENERATED}\n{roles}"),
    };
    let comment =
        |text: String| textwrap::fill(&text, textwrap::Options::new(120).initial_indent("# ").subsequent_indent("# "));
    format!("{}\n#\n{}\n{roles}", comment(format!("{purpose} {GENERATED}")), comment(format!("RISK: {risk}")))
}

fn rule(Rule { verbs, group, resources, name, only_for, .. }: &Rule) -> String {
    let remark = only_for.map(|purpose| format!("  # Optional: for {purpose}.\n")).unwrap_or_default();
    let (resources, verbs) = (resources.join(", "), verbs.join(", "));
    let name = name.map(|name| format!("    resourceNames: [{name}]\n")).unwrap_or_default();
    format!("{remark}  - apiGroups: [{group:?}]\n    resources: [{resources}]\n{name}    verbs: [{verbs}]\n")
}
