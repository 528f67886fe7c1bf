//! Whatever text goes into a command, the real kubectl reads the same from its output.

mod live {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;
    use proptest::test_runner::TestRunner;
    use serde_json::{Value, json};

    use crate::support::objects::{With, pod};
    use crate::support::plane::PROGRAMS;
    use crate::support::{Run, Sandbox};

    /// What YAML 1.1 or 1.2 reads as something other than text, and the marks of its syntax.
    const LOOK_ALIKES: &str = "y Y n yes No on OFF true False null NULL ~ << = 0o7 0644 08 0x1F 0b11 1_000 1:30 \
        190:20:30.15 1e3 41071e6595 .5 1. +1 -0 .inf -.INF .NaN 2001-01-01 2001-12-14t21:59:43.10-05:00 --- ... - ? : \
        # | > |- &a *a !!str %YAML @ ` ' \" \\ {} [] ,";
    const TEXTS: usize = 1500;

    /// The same texts in every run.
    fn texts() -> Vec<String> {
        let words: Vec<String> = LOOK_ALIKES.split(' ').map(str::to_owned).collect();
        let piece = prop_oneof![
            8 => "[ \t\n]",
            4 => prop::sample::select(words.clone()),
            3 => "[a-z0-9_.:+-]{1,3}",
            1 => "[\\x00-\\x1f\\x7f-\\xa0\u{2028}\u{2029}\u{3000}\u{feff}\u{fffd}-\u{ffff}]",
            1 => any::<char>().prop_map(String::from),
        ];
        let text = prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat());
        let drawn = prop::collection::vec(text, TEXTS).new_tree(&mut TestRunner::deterministic()).unwrap().current();
        let known = ["\tcpu\tmemory\n1\t2\n", "\n\ta\n", "\u{1b}[31mred", "\u{7f}", "a\u{85}b", "\u{feff}a", "a\r\n"];
        let long =
            [1020, 1023, 1024, 1025, 4096, 70_000].map(|length| ["x".repeat(length), "é ".repeat(length / 2) + "\n"]);
        [words, drawn, known.map(str::to_owned).into(), long.concat()].concat()
    }

    /// Each text is a key and a value, in maps and lists, and last in its document.
    fn holder(text: &str) -> Value {
        let spec = json!({"list": [text, [text], {text: [text]}, {text: {text: text}}], "map": {text: text}});
        json!({"apiVersion": "example.com/v1", "kind": "Holder", "metadata": {"name": "a"}, "spec": spec})
    }

    /// Returns the objects that kubectl reads from a text.
    fn read_by_kubectl(sandbox: &Sandbox, text: &str) -> Vec<Value> {
        sandbox.write("printed", text);
        let read = Run::of(&mut sandbox.program(PROGRAMS.join("kubectl"), "label --local -f printed absent- -o json"));
        assert_eq!(read.code, 0, "{}", read.stderr);
        serde_json::Deserializer::from_str(&read.stdout).into_iter().map(Result::unwrap).collect()
    }

    #[test]
    fn kubectl_reads_any_text_back_from_render_and_post_render() {
        let (sandbox, objects) = (Sandbox::new(), Vec::from_iter(texts().iter().map(|text| holder(text))));
        sandbox.write_list("given.json", &objects);
        sandbox.write("rendered.yaml", sandbox.run("render --demo -f given.json --preset kubescape").ok().stdout);
        for command in [
            "render -f given.json --preset kubescape",
            "render -f given.json --preset kubescape -o json",
            "post-render -f rendered.yaml",
        ] {
            let read = read_by_kubectl(&sandbox, &sandbox.run(&format!("{command} --demo")).ok().stdout);
            assert_eq!(read.len(), objects.len(), "{command}");
            for (read, given) in read.iter().zip(&objects) {
                assert_eq!(read["spec"], given["spec"], "{command}");
            }
        }
    }

    #[test]
    fn kubectl_reads_any_text_back_from_a_snapshot_and_a_report() {
        // Texts with a tab are written in another way, so they get a run of their own.
        let (with_tab, others): (Vec<_>, Vec<_>) = texts().into_iter().partition(|text| text.contains('\t'));
        for texts in [with_tab, others] {
            let (sandbox, held) =
                (Sandbox::new(), Value::from_iter(texts.iter().map(|text| holder(text)["spec"].take())));
            let mut pod = pod("a", "n", "1", "1Gi").with(json!({"metadata": {"namespace": "default"}}));
            pod["spec"]["containers"][0]["held"] = held.clone();
            sandbox.write_list("given.json", &[pod]);
            let run = |command: &str| sandbox.run(&format!("{command} --snapshot given.json -o yaml")).ok().stdout;

            let saved = read_by_kubectl(&sandbox, &run("snapshot -"));
            // The report is nested in an object, since kubectl reads only objects.
            let report = run("find-controller a -c app --no-mask").replace('\n', "\n  ");
            let report = format!("apiVersion: example.com/v1\nkind: Report\nmetadata: {{name: a}}\nspec:\n  {report}");
            let report = read_by_kubectl(&sandbox, &report);
            for container in [&saved[0]["spec"]["containers"][0], &report[0]["spec"]["container"]] {
                for (index, given) in held.as_array().unwrap().iter().enumerate() {
                    assert_eq!(&container["held"][index], given);
                }
            }
        }
    }
}
