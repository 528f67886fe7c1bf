//! What goes beyond a verdict: messages, proxies, and how often a plugin runs.

use super::*;

#[test]
fn a_kubeconfig_that_cannot_work_is_an_error_that_shows_no_credentials() {
    let sandbox = Sandbox::new();
    sandbox.run("groups").exits(2).says("no cluster is configured").says("--demo");
    sandbox.write("broken", "users:\n- name: a\n  user: {token: hunter2\nclusters: 3\n");
    sandbox.run("groups --kubeconfig broken").exits(2).says("broken, line").never_says("hunter2");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    sandbox.write(
        "config",
        kubeconfig(json!({"server": format!("https://admin:hunter2@{closed}")}), json!({"token": "hunter2"}))
            .to_string(),
    );
    sandbox
        .run("groups --kubeconfig config")
        .exits(2)
        .says(&format!("cannot connect to {closed}"))
        .never_says("hunter2");
    for text in ["users: [{name: a, user: {token: *hunter2}}]", "users: [{name: a, user: hunter2}]", "users: hunter2"] {
        sandbox.write("broken", text);
        sandbox.run("groups --kubeconfig broken").exits(2).says("broken, ").never_says("hunter2");
    }
    sandbox.run("groups --kubeconfig config --user nobody").exits(2).says("no user named \"nobody\"");
    sandbox.run("groups --kubeconfig config --context lba").exits(2).says("no context named");
}

mod live {
    use std::net::TcpStream;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::agent::agent;
    use crate::support::http;

    fn groups(lab: &Lab, cluster: Value, user: Value, flags: &str) -> Run {
        lab.write("config", kubeconfig(cluster, user).to_string());
        lab.run(&format!("groups -f agent.json --preset kubescape --kubeconfig config {flags}"))
    }

    #[test]
    fn flags_files_and_certificates_all_work() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        let (folder, server, token) = (lab.plane().folder.display(), &lab.plane().server, &lab.plane().token);
        lab.write("token", format!("{token}\n"));
        groups(&lab, cluster(&lab), json!({"tokenFile": "token"}), "").ok().says("m5.large");
        let stale = json!({"client-certificate-data": "AAAA", "client-key-data": "AAAA"});
        groups(
            &lab,
            cluster(&lab),
            stale,
            &format!("--client-certificate {folder}/client.crt --client-key {folder}/client.key"),
        )
        .ok();
        groups(&lab, json!({"server": server}), json!({"token": token}), "").exits(2).says("certificate");
        groups(&lab, json!({"server": server}), json!({"token": token}), "--insecure-skip-tls-verify").ok();
        groups(&lab, cluster(&lab), json!({"token": token}), "--tls-server-name elsewhere").exits(2);
        groups(&lab, cluster(&lab), json!({"token": token}), "--as nobody")
            .exits(2)
            .says("User \"nobody\" cannot list");
        groups(
            &lab,
            cluster(&lab),
            json!({"token": token}),
            "--as x --as-uid 1 --as-group system:masters --as-user-extra a=b",
        )
        .ok();
        Sandbox::new().run(&format!("groups -s {server} --token {token} --certificate-authority {folder}/ca.crt")).ok();
    }

    #[test]
    fn kubeconfigs_merge_past_a_missing_file_and_an_empty_context() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        let whole = kubeconfig(cluster(&lab), json!({"token": lab.plane().token}));
        lab.write("first", whole.clone().with(json!({"current-context": "", "users": null})).to_string());
        lab.write("second", whole.with(json!({"clusters": [{"name": "lab", "cluster": {}}]})).to_string());
        Run::of(lab.command("groups").env("KUBECONFIG", "missing:first::second")).ok().says("m5.large");
    }

    #[test]
    fn a_credential_plugin_runs_once_reads_no_input_and_is_never_quoted() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        lab.write("credential", credential(json!({"token": lab.plane().token})));
        lab.write(
            "config",
            kubeconfig(cluster(&lab), plugin("cat >> runs; echo run >> runs; cat credential")).to_string(),
        );
        lab.run_with_input("diff -f - --preset kubescape --kubeconfig config", agent("1").to_string()).exits(1);
        assert_eq!(std::fs::read_to_string(lab.path().join("runs")).unwrap(), "run\n");
        groups(&lab, cluster(&lab), plugin("cat credential; exit 1"), "")
            .exits(2)
            .says("plugin sh failed")
            .never_says(&lab.plane().token);
        groups(&lab, cluster(&lab), plugin("head -c 40 credential"), "").exits(2).never_says(&lab.plane().token[..16]);

        let pem = |name| std::fs::read_to_string(lab.plane().folder.join(name)).unwrap();
        lab.write(
            "credential",
            credential(json!({"clientCertificateData": pem("client.crt"), "clientKeyData": pem("client.key")})),
        );
        groups(&lab, cluster(&lab), plugin("cat credential"), "").ok();
    }

    #[test]
    fn the_kubeconfigs_proxy_is_used_and_the_environments_spares_loopback() {
        let lab = Lab::with_machines(&["m5.large"], 1);
        let (tunnels, server) = (Arc::new(AtomicUsize::new(0)), lab.plane().server.replace("https://", ""));
        let counted = Arc::clone(&tunnels);
        let proxy = http::serve(move |_, client| {
            counted.fetch_add(1, Ordering::Relaxed);
            let server = TcpStream::connect(&server)?;
            http::write_head(client, 200, &[])?;
            let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
            std::thread::spawn(move || std::io::copy(&mut from_client, &mut to_server));
            std::io::copy(&mut &server, client).map(drop)
        });
        Run::of(lab.command("groups").env("HTTPS_PROXY", &proxy).env("NO_PROXY", "example.com,")).ok();
        assert_eq!(tunnels.load(Ordering::Relaxed), 0);
        groups(&lab, cluster(&lab).with(json!({"proxy-url": proxy})), json!({"token": lab.plane().token}), "").ok();
        assert!(tunnels.load(Ordering::Relaxed) > 0);
    }

    #[test]
    fn a_server_warning_is_shown_once() {
        let lab = Lab::with_machines(&["m5.large", "m5.2xlarge"], 1);
        lab.save_agent(
            &agent("1")
                .with(json!({"spec": {"template": {"spec": {"nodeSelector": {"beta.kubernetes.io/os": "linux"}}}}})),
        );
        let run = lab.run("apply -f agent.json --preset kubescape --yes").ok();
        assert_eq!(run.stderr.matches("deprecated since").count(), 1, "{run}");
    }
}
