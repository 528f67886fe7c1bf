//! Kubeconfigs as generators and people write them.

mod live {
    use crate::connection::issuing::encoded;
    use crate::connection::*;
    use crate::support::proxy::Fault;

    fn text_of(lab: &Lab, name: &str) -> String {
        std::fs::read_to_string(lab.plane().folder.join(name)).unwrap()
    }

    #[test]
    fn kuberc_decides_whether_a_credential_plugin_runs() {
        let lab = Lab::new();
        lab.write("credential", credential(json!({"token": lab.plane().token})));
        lab.write("config", kubeconfig(cluster(&lab), plugin("touch ran; cat credential")).to_string());
        for (policy, variable, runs) in [
            ("credentialPluginPolicy: DenyAll", "", false),
            ("credentialPluginPolicy: DenyAll", "off", true),
            ("credentialPluginPolicy: AllowAll", "", true),
            ("credentialPluginPolicy: Allowlist, credentialPluginAllowlist: [{name: sh}]", "", true),
            ("credentialPluginPolicy: Allowlist, credentialPluginAllowlist: [{command: cat}]", "", false),
            ("credentialPluginPolicy: denyall", "", false),
        ] {
            lab.write(
                ".kube/kuberc",
                format!("{{apiVersion: kubectl.config.k8s.io/v1beta1, kind: Preference, {policy}}}"),
            );
            let run = crate::support::Run::of(lab.command("nodes --kubeconfig config").env("KUBERC", variable));
            let has_run = std::fs::remove_file(lab.path().join("ran")).is_ok();
            assert_eq!((has_run, run.code == 0, run.stderr.contains("kuberc")), (runs, runs, !runs), "{policy}: {run}");
        }
    }

    #[test]
    fn an_empty_field_is_an_unset_one() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let token = json!({"token": lab.plane().token});
        lab.write("credential", credential(token.clone()));
        let certificate = json!({
            "client-certificate-data": encoded(text_of(&lab, "client.crt")),
            "client-key-data": encoded(text_of(&lab, "client.key")),
        });
        let of_user = "token tokenFile username password as as-uid client-certificate client-certificate-data \
            client-key client-key-data";
        for field in of_user.split(' ') {
            for user in [&token, &certificate, &plugin("cat credential")] {
                both.case(field, cluster(&lab), json!({field: ""}).with(user.clone()), CONNECTS);
            }
        }
        for field in ["tls-server-name", "proxy-url", "certificate-authority-data"] {
            both.case(field, cluster(&lab).with(json!({field: ""})), token.clone(), CONNECTS);
        }
        let inline =
            json!({"certificate-authority": "", "certificate-authority-data": encoded(text_of(&lab, "ca.crt"))});
        both.case("certificate-authority", cluster(&lab).with(inline), token.clone(), CONNECTS);
        let exec = json!({
            "apiVersion": EXEC_V1, "command": "sh", "args": ["-c", "test $# = 1 -a -z ${A-x} && cat credential", "sh", ""],
            "env": [{"name": "A", "value": ""}], "interactiveMode": "Never", "provideClusterInfo": null, "installHint": "",
        });
        let user =
            json!({"exec": exec, "auth-provider": null, "as-groups": [], "as-user-extra": {}, "extensions": null});
        both.case("nulls, and empty arguments", cluster(&lab), user, CONNECTS);
        let flags =
            "--kubeconfig= --context= --cluster= --user= --server= --token= --as= --certificate-authority= -n ''";
        both.file("flags", &kubeconfig(cluster(&lab), token).to_string(), flags, CONNECTS);
        both.agrees();
    }

    #[test]
    fn settings_that_meet_get_kubectls_verdict() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let (folder, token) = (&lab.plane().folder, &lab.plane().token);
        let authority = encoded(text_of(&lab, "ca.crt"));
        let wrapped = format!("{}\n{}\n", &authority[..64], &authority[64..]);
        for (changes, verdict) in [
            (json!({"server": format!("{}/", lab.plane().server)}), CONNECTS),
            (json!({"certificate-authority": null, "certificate-authority-data": wrapped}), CONNECTS),
            (json!({"certificate-authority": null, "certificate-authority-data": "?"}), Err("not base64")),
            (json!({"certificate-authority-data": authority}), Err("both certificate-authority and")),
            (json!({"certificate-authority": "missing"}), Err("missing")),
            (json!({"insecure-skip-tls-verify": true}), Err("and insecure-skip-tls-verify")),
            (json!({"server": format!("{}x", lab.plane().server)}), Err("not a URL")),
            (json!({"proxy-url": "ftp://127.0.0.1"}), Err("the proxy address")),
            (json!({"server": lab.plane().server.replace("https://", "")}), Err("HTTPS")),
            (json!({"server": lab.plane().server.replace("https", "ftp")}), Err("not a URL")),
            (json!({"server": lab.plain_proxy(|_| Fault::None).replace("http://", "")}), CONNECTS),
        ] {
            both.case(&changes.to_string(), cluster(&lab).with(changes.clone()), json!({"token": token}), verdict);
        }
        lab.write("token", format!(" {token}\r\n"));
        lab.write("empty", "");
        let files = json!({"client-certificate": folder.join("client.crt"), "client-key": folder.join("client.key")});
        let and_files = |more: Value| files.clone().with(more);
        for (name, user, verdict) in [
            ("the file wins", json!({"token": "stale", "tokenFile": "token"}), CONNECTS),
            ("the token stands in", json!({"token": token, "tokenFile": "missing"}), CONNECTS),
            ("a missing token file", json!({"tokenFile": "missing"}), Err("cannot read the token file")),
            ("an empty token file", json!({"tokenFile": "empty"}), Err("is empty")),
            ("a line break", json!({"token": format!("{token}\n")}), Err("line break")),
            ("a token and a name", json!({"token": token, "username": "a"}), Err("both a token and")),
            ("a token and a password", json!({"token": token, "password": "a"}), Err("both a token and")),
            ("a token and a stray key", json!({"token": token, "client-key": "missing"}), CONNECTS),
            ("a token spares the plugin", plugin("exit 1").with(json!({"token": token})), CONNECTS),
            ("a certificate spares the plugin", and_files(plugin("exit 1")), CONNECTS),
            ("a certificate and a password", and_files(json!({"username": "a", "password": "b"})), CONNECTS),
            ("two certificates", and_files(json!({"client-certificate-data": "AAAA"})), Err("both client-certificate")),
            ("two keys", and_files(json!({"client-key-data": "AAAA"})), Err("both client-key")),
            (
                "a name with an accent",
                json!({"token": token, "as": "José", "as-groups": ["Domänen", "system:masters"]}),
                CONNECTS,
            ),
            (
                "an extra",
                json!({"token": token, "as": "a", "as-groups": ["system:masters"], "as-user-extra": {"a.io/b": ["c"]}}),
                CONNECTS,
            ),
            ("groups of nobody", json!({"token": token, "as-groups": ["a"]}), Err("add --as USER")),
            (
                "a removed provider",
                json!({"auth-provider": {"name": "gcp", "config": {"access-token": token}}}),
                Err("oidc"),
            ),
        ] {
            both.case(name, cluster(&lab), user, verdict);
        }
        both.agrees();
    }

    #[test]
    fn a_credential_plugin_gets_kubectls_verdict() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let (token, certificate, key) = (&lab.plane().token, text_of(&lab, "client.crt"), text_of(&lab, "client.key"));
        let sound = credential(json!({"token": token}));
        for (name, output, verdict) in [
            (
                "empty certificate",
                credential(json!({"token": token, "clientCertificateData": "", "clientKeyData": ""})),
                CONNECTS,
            ),
            (
                "empty token",
                credential(json!({"token": "", "clientCertificateData": certificate, "clientKeyData": key})),
                CONNECTS,
            ),
            ("no expiry", credential(json!({"token": token, "expirationTimestamp": null})), CONNECTS),
            (
                "Go's zero time",
                credential(json!({"token": token, "expirationTimestamp": "0001-01-01T00:00:00Z"})),
                CONNECTS,
            ),
            (
                "the end of time",
                credential(json!({"token": token, "expirationTimestamp": "9999-12-31T23:59:59Z"})),
                CONNECTS,
            ),
            ("no key", credential(json!({"token": token, "clientCertificateData": certificate})), Err("with its key")),
            ("nothing", credential(json!({"token": ""})), Err("neither a token")),
            ("another version", sound.replace("/v1", "/v1beta1"), Err("printed no ExecCredential")),
            ("no kind", json!({"status": {"token": token}}).to_string(), Err("printed no ExecCredential")),
        ] {
            lab.write("credential", output);
            both.case(name, cluster(&lab), plugin("cat credential"), verdict);
        }
        for (version, changes, verdict) in [
            ("v1beta1", json!({"interactiveMode": null}), CONNECTS),
            ("v1beta1", json!({"interactiveMode": ""}), CONNECTS),
            ("v1", json!({"provideClusterInfo": true}), CONNECTS),
            ("v1", json!({"interactiveMode": null}), Err("no interactiveMode")),
            ("v1", json!({"interactiveMode": "Always"}), Err("needs a terminal")),
            (
                "v1",
                json!({"command": "cat", "args": ["credential"], "env": [{"name": "PATH", "value": "/none"}]}),
                CONNECTS,
            ),
            ("v1", json!({"command": ""}), Err("no command")),
            ("v1", json!({"env": [{"name": "", "value": "a"}]}), Err("has no name")),
            ("v1alpha1", json!({}), Err("no longer supported")),
        ] {
            let version = EXEC_V1.replace("v1", version);
            lab.write("credential", sound.replace(EXEC_V1, &version));
            let exec = changes.with(json!({"apiVersion": version}));
            both.case(&exec.to_string(), cluster(&lab), plugin("cat credential").with(json!({"exec": exec})), verdict);
        }
        both.agrees();
    }

    #[test]
    fn a_file_is_read_as_kubectl_reads_it() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let (server, token) = (&lab.plane().server, &lab.plane().token);
        lab.write("ca.crt", text_of(&lab, "ca.crt"));
        let sound = format!(
            "current-context: c\nclusters:\n- name: k\n  cluster: {{server: '{server}', certificate-authority: ca.crt}}\n\
             contexts:\n- name: c\n  context: {{cluster: k, user: u}}\nusers:\n- name: u\n  user: {{token: '{token}'}}\n"
        );
        let with_token = format!("--token {token}");
        let with_server = format!("--server {server} --certificate-authority ca.crt");
        for (name, text, flags, verdict) in [
            ("no kind", sound.clone(), "", CONNECTS),
            ("saved on Windows", format!("\u{feff}{}", sound.replace('\n', "\r\n")), "", CONNECTS),
            ("a repeated key", format!("current-context: old\n{sound}"), "", CONNECTS),
            ("unknown keys", format!("{sound}preferences: {{}}\ncolour: red\n"), "", CONNECTS),
            ("a long comment", sound.replace("users:\n", &format!("users:\n{}", "# old\n".repeat(99))), "", CONNECTS),
            ("a hash", sound.replace("user: u}", "user: u, namespace: 41071e6595}"), "", CONNECTS),
            ("bare entries", format!("{sound}-\nextensions: [{{name: a}}]\n"), "", CONNECTS),
            ("a path through a missing folder", sound.replace("ca.crt", "none/../ca.crt"), "", CONNECTS),
            ("a password flag", sound.clone(), "--username a --password b", Err("both a token and")),
            ("a second document", format!("{sound}---\nclusters: 3\n"), "", CONNECTS),
            (
                "half-made entries",
                sound.replace("contexts:\n", "contexts:\n- {name: x, context: {}}\n- {name: ''}\n"),
                "",
                CONNECTS,
            ),
            ("a missing user and a token", sound.replace("user: u", "user: gone"), &with_token, CONNECTS),
            ("a missing cluster and a server", sound.replace("cluster: k", "cluster: gone"), &with_server, CONNECTS),
            ("a missing user", sound.replace("user: u", "user: gone"), "", Err("no user named \"gone\"")),
            ("a cluster that a flag misnames", sound.clone(), "--cluster gone", Err("no cluster named")),
            ("a repeated name", format!("{sound}- {{name: u, user: {{}}}}\n"), "", Err("two users are named \"u\"")),
            ("another kind", format!("apiVersion: v1\nkind: Pod\n{sound}"), "", Err("not a kubeconfig")),
            ("a number for text", sound.replace("user: u}", "user: u, namespace: 7}"), "", Err("context.namespace")),
        ] {
            both.file(name, &text, flags, verdict);
        }
        both.agrees();
    }
}
