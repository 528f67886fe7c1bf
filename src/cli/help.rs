//! The front page of `--help`, which lists the commands by job.

use clap::{Arg, Command, CommandFactory};

use super::Cli;

/// The main path comes first.
const JOBS: [(&str, &[&str]); 6] = [
    ("Size an agent", &["status", "recommend", "diff", "apply", "undo", "revert"]),
    ("Fix an incident", &["set-resources", "resize", "restart"]),
    ("Work with manifests", &["groups", "render", "post-render", "remove"]),
    ("Look at the cluster", &["nodes", "containers", "workloads", "find-controller", "watch"]),
    ("Look after nodes", &["rebalance", "sync-nodes"]),
    ("Set up", &["doctor", "snapshot"]),
];

/// The command line as a user meets it. The man pages and the completions have every flag.
pub fn command() -> Command {
    let root = Cli::command();
    let heading = root.get_styles().get_header();
    let mut listed = String::new();
    for (job, names) in JOBS {
        listed += &format!("{heading}{job}:{heading:#}\n");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            listed += &format!("  {:17}{}\n", command.get_name(), command.get_about().cloned().unwrap_or_default());
        }
        listed += "\n";
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listed}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    root.help_template(template).mut_args(hide_rare_connection_flag)
}

fn hide_rare_connection_flag(flag: Arg) -> Arg {
    let is_rare = flag.is_hide_short_help_set() && flag.get_id() != "log_level";
    flag.hide_short_help(false).hide(is_rare)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_command_has_a_job_and_fits_on_one_line() {
        let root = Cli::command();
        let listed: BTreeSet<&str> = JOBS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        assert_eq!(listed, root.get_subcommands().map(Command::get_name).collect());
        for command in root.get_subcommands() {
            assert!(command.get_about().unwrap().to_string().len() <= 60, "{}", command.get_name());
        }
    }
}
