//! Which flags deploy/ci/check-drift passes to each of its two commands.

use std::os::unix::fs::PermissionsExt;

use super::project;
use crate::support::{Run, Sandbox};

/// Runs the script with a kubectl that only prints its arguments, and returns those of `diff` and of `status`.
fn calls(flags: &str) -> Vec<Vec<String>> {
    let sandbox = Sandbox::new();
    // A copy made by a child process is not open for writing in any fork of this one, so it can be run at once.
    let source = sandbox.write("source", "#!/bin/sh\nprintf '%s\\t' \"$@\"\necho\n");
    std::fs::set_permissions(source, PermissionsExt::from_mode(0o755)).unwrap();
    Run::of(&mut sandbox.program("cp", "source kubectl")).ok();
    let mut script = sandbox.program(project("deploy/ci/check-drift"), &format!("logging agent agent.yaml {flags}"));
    let printed = Run::of(script.env("PATH", sandbox.path())).ok().stdout;
    printed.lines().map(|line| line.split_terminator('\t').map(str::to_owned).collect()).collect()
}

#[test]
fn diff_and_status_look_at_the_same_cluster() {
    let help = Sandbox::new().run("status --help").ok().stdout;
    let section = help.split_once("\nCluster:\n").unwrap().1.split_once("\nExamples:").unwrap().0;
    let mut forms = vec!["-shttps://a".to_owned(), "--insecure-skip-tls-verify=true".to_owned()];
    let definitions = section.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    for definition in definitions.filter(|line| !line.contains("--namespace")) {
        for flag in definition.split([' ', ',', '[']).filter(|word| word.starts_with('-')) {
            if definition.contains(" <") {
                forms.extend([format!("{flag} '-a *=b'"), format!("{flag}='a *=b'")]);
            } else {
                forms.push(flag.to_owned());
            }
        }
    }
    assert!(forms.contains(&"--context '-a *=b'".to_owned()), "{section}");
    for form in forms {
        let flags = format!("--config sizes.yaml {form} --prune --min=cpu=1");
        let expected = [format!("diff -n logging -f agent.yaml {flags}"), format!("status -n logging agent {form}")];
        assert_eq!(calls(&flags), expected.map(|call| shell_words::split(&format!("nodeagent {call}")).unwrap()));
    }
}
