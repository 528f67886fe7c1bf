//! Manifests and config as people save them, and as they get them wrong.

use super::offline::saved;
use super::*;

const MANIFEST: &str = "\
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  labels: {app: agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      volumes:
        - {name: keys, secret: {secretName: keys, defaultMode: 420}}
      containers:
        - name: app
          image: agent:1
          args:
            - |
              first
              sécond
";
const CONFIG: &str = "requests:\n  cpu: 3%\nmin:\n  cpu: 0.01\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("UTF-16 from PowerShell", utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(text, u16::to_be_bytes)),
        ("a BOM", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("comments and empty documents", format!("---\n# Source: a\n---\n\n---\n{text}---\n# end\n").into()),
        ("JSON", documents(text)[0].to_string().into()),
    ]
}

fn sandbox() -> Sandbox {
    let sandbox = saved(&machines(&["m5.large"], 1));
    sandbox.write("agent.yaml", MANIFEST);
    sandbox
}

#[test]
fn a_manifest_gives_the_same_however_it_was_saved() {
    let sandbox = sandbox();
    let render =
        |file: &str| sandbox.run(&format!("render --snapshot cluster.json -f {file} --preset kubescape")).ok().stdout;
    let object = &documents(MANIFEST)[0];
    let anchored = MANIFEST
        .replacen("{app: agent}", "&labels {APP}", 1)
        .replacen("{app: agent}", "*labels", 1)
        .replace("{app: agent}", "{<<: *labels}");
    let mut forms = encodings(MANIFEST);
    forms.extend([
        ("octal", MANIFEST.replace("420", "0644").into()),
        ("anchors", anchored.replace("APP", "app: agent").into()),
        ("a key given twice", MANIFEST.replace("  name: agent\n", "  name: first\n  name: agent\n").into()),
        ("a List", json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string().into()),
        ("an array", json!([object]).to_string().into()),
        ("a raw DaemonSetList", json!({"apiVersion": "apps/v1", "kind": "DaemonSetList", "items": [object.clone().with(json!({"kind": null, "apiVersion": null}))]}).to_string().into()),
    ]);
    let clean = render("agent.yaml");
    for (form, bytes) in forms {
        sandbox.write("any name.txt", bytes);
        assert_eq!(render("'any name.txt'"), clean, "{form}");
    }
    sandbox.write("folder/deep/agent.YML", MANIFEST);
    sandbox.write("folder/README.md", "# Not a manifest");
    assert_eq!([render("folder/deep"), render("folder -R")], [clean.clone(), clean]);
}

#[test]
fn a_checksum_that_looks_like_a_number_stays_text() {
    let sandbox = sandbox();
    sandbox.write(
        "agent.yaml",
        MANIFEST.replacen("  name: agent\n", "  name: agent\n  annotations: {sum: 41071e6595}\n", 1),
    );
    let rendered = sandbox.run("render --snapshot cluster.json -f agent.yaml --preset kubescape").ok().stdout;
    let items =
        sandbox.run_with_input("render --snapshot cluster.json -f - --preset kubescape -o json", rendered).ok().items();
    assert_eq!(items[0]["metadata"]["annotations"]["sum"], "41071e6595");
}

#[test]
fn a_config_gives_the_same_however_it_was_saved() {
    let sandbox = sandbox();
    for (form, bytes) in encodings(CONFIG) {
        sandbox.write("sizes", bytes);
        assert_eq!(
            sandbox.run("groups --snapshot cluster.json --config sizes -o json").ok().items()[0]["requests"]["cpu"],
            57,
            "{form}"
        );
    }
}

#[test]
fn a_bad_manifest_is_refused_with_the_file_and_the_cause() {
    let sandbox = sandbox();
    let json = documents(MANIFEST)[0].to_string();
    let laughs: String =
        (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    for (content, cause) in [
        (json[..json.len() / 2].to_owned(), "is cut off"),
        (MANIFEST[..MANIFEST.find("      containers").unwrap()].to_owned(), "containers is missing"),
        ("NAME    DESIRED   READY\nagent   3         3\n".into(), "a table"),
        (String::new(), "holds no objects"),
        (MANIFEST.replace("  name: agent", "\tname: agent"), "line 4"),
        (
            MANIFEST.replace("image: agent:1", "image: agent:1\n          resources: {limits: {memory: 1GB}}"),
            "containers[0].resources.limits.memory: \"1GB\" is not a quantity",
        ),
        (MANIFEST.replace("agent:1", "{{ .Values.image }}"), "helm template"),
        (MANIFEST.replace("kind: DaemonSet\n", ""), "has no kind"),
        (format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)), "recursion limit"),
        (format!("a: {}{}", "[".repeat(101), "]".repeat(101)), "not valid YAML"),
        (format!("a0: &a0 [1]\n{laughs}"), "not valid YAML"),
    ] {
        sandbox.write("bad.yaml", content);
        let run = sandbox
            .run("render --snapshot cluster.json -f bad.yaml --preset kubescape")
            .exits(2)
            .says("bad.yaml")
            .says(cause);
        assert_eq!(run.stdout, "");
    }
    std::fs::File::create(sandbox.path().join("huge.yaml")).unwrap().set_len(257 << 20).unwrap();
    sandbox
        .run("render --snapshot cluster.json -f huge.yaml --preset kubescape")
        .exits(2)
        .says("over the limit of 256 MiB");
    sandbox.write("latin1.yaml", b"a: 1\nb: caf\xe9\n");
    sandbox
        .run("render --snapshot cluster.json -f latin1.yaml --preset kubescape")
        .exits(2)
        .says("latin1.yaml, line 2");
}

#[test]
fn a_bad_config_is_refused_with_the_key_and_the_fix() {
    let sandbox = sandbox();
    for (content, place, fix) in [
        ("request: {cpu: 2%}", "request: unknown key", "did you mean `requests`?"),
        ("groups: {a: {limits: {memroy: 2%}}}", "groups.a.limits.memroy", "did you mean `memory`?"),
        ("requests: {memory: 512m}", "requests.memory", "like 512Mi"),
        ("requests: 2%", "requests", "such as `cpu: 2%`"),
        ("bands: [16, 4]", "bands", "rising"),
        ("groups: {a: {allocatable: {cpu: 2}}}", "groups.a.allocatable", "both cpu and memory"),
        ("version: 4", "version", "upgrade"),
        ("fixed: {app: {requests: {cpu: 2%}}}", "fixed.app", "under `containers`"),
        ("agents: {a: {requests: {cpu: lots}}}", "agents.a.requests.cpu", "correct"),
        ("agents: {a/b/c: {}}", "agents.a/b/c", "NAMESPACE/NAME"),
        ("agents: {a: {split: false, groups: {b: {}}}}", "agents.a.groups", "leave one"),
    ] {
        sandbox.write("sizes.yaml", content);
        sandbox
            .run("groups --snapshot cluster.json --config sizes.yaml")
            .exits(2)
            .says(&format!("sizes.yaml: {place}"))
            .says(fix);
    }
    sandbox
        .run("groups --snapshot cluster.json -f agent.yaml --preset kubescape --container ap")
        .exits(2)
        .says("did you mean app?");
    sandbox
        .run("groups --snapshot cluster.json --requests cpu=1% --min cpu=2 --max cpu=1")
        .exits(2)
        .says("above the maximum");
}
