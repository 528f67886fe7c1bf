//! Runs scripts/release on stand-ins for the binaries.

use serde_json::{Value, json};

use super::project;
use crate::support::{Run, Sandbox};

const LINUX: &str = "--binaries built --target x86_64-unknown-linux-gnu";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn built(suffixes: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for suffix in suffixes {
        sandbox.write(&format!("built/kubectl-nodeagent{suffix}"), "#!/bin/sh\necho unpacked\n");
        sandbox.write(&format!("built/kubectl_complete-nodeagent{suffix}"), "");
    }
    sandbox
}

fn release(sandbox: &Sandbox, arguments: &str) -> Run {
    Run::of(&mut sandbox.program(project("scripts/release"), arguments))
}

#[test]
fn the_manifest_names_each_archive_with_its_checksum() {
    let sandbox = built(&["", ".exe"]);
    let rest = "--homepage https://home.example https://files.example/v/ 'the dist'";
    release(&sandbox, &format!("{LINUX} {rest}")).ok();
    release(&sandbox, &format!("--binaries built --target aarch64-pc-windows-msvc {rest}")).ok();

    let read = |name: &str| std::fs::read(sandbox.path().join("the dist").join(name)).unwrap();
    let platform = |os, arch, bin| {
        let archive = format!("kubectl-nodeagent-v{VERSION}-{os}-{arch}.tar.gz");
        let digest = ring::digest::digest(&ring::digest::SHA256, &read(&archive));
        let sha256: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(read(&format!("{archive}.sha256")), format!("{sha256}  {archive}\n").as_bytes());
        let uri = format!("https://files.example/v/{archive}");
        json!({"selector": {"matchLabels": {"os": os, "arch": arch}}, "uri": uri, "sha256": sha256, "bin": bin})
    };
    let spec = serde_saphyr::from_slice::<Value>(&read("nodeagent.yaml")).unwrap()["spec"].take();
    assert_eq!([&spec["version"], &spec["homepage"]], [&format!("v{VERSION}"), "https://home.example"]);
    let platforms =
        [platform("linux", "amd64", "kubectl-nodeagent"), platform("windows", "arm64", "kubectl-nodeagent.exe")];
    assert_eq!(spec["platforms"], json!(platforms));

    let unpack = format!("-xzf 'the dist/kubectl-nodeagent-v{VERSION}-linux-amd64.tar.gz'");
    Run::of(&mut sandbox.program("tar", &unpack)).ok();
    Run::of(&mut sandbox.program("sh", "-c ./kubectl-nodeagent")).ok().says("unpacked");
    for file in [
        "kubectl_complete-nodeagent",
        "LICENSE",
        "README.md",
        "man/kubectl-nodeagent-apply.1",
        "completions/_kubectl-nodeagent",
    ] {
        assert!(sandbox.path().join(file).is_file(), "{file}");
    }
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    let sandbox = built(&[".exe"]);
    for (arguments, message) in [
        ("dist".to_owned(), "usage:"),
        ("https://files.example dist --target".to_owned(), "usage:"),
        (format!("{LINUX} dist https://files.example"), "dist is not an http or https URL"),
        (format!("{LINUX} https://files.example dist"), "there is no kubectl-nodeagent in built"),
        ("--target wasm32-wasip1 https://files.example dist".to_owned(), "is not Linux, macOS or Windows"),
    ] {
        release(&sandbox, &arguments).exits(2).says(message);
        assert!(!sandbox.path().join("dist").exists());
    }
}
