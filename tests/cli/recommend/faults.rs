//! A store that is protected, slow, busy, limited or wrong.

use super::*;

#[test]
fn a_bad_flag_is_refused_without_repeating_a_credential() {
    let sandbox = Sandbox::new();
    sandbox.write("empty", "");
    for (flags, message) in [
        ("--prometheus ftp://user:hunter22@127.0.0.1", "not the address of a store"),
        ("--prometheus 'http://127.0.0.1:1/?token=hunter22'", "not the address of a store"),
        ("--prometheus monitoring/prometheus:9090", "needs a live cluster"),
        ("--prometheus http://user:hunter22@127.0.0.1:1", "http://127.0.0.1:1 gave no answer"),
        ("--prometheus http://127.0.0.1:1 --prometheus-header 'Bearer hunter22'", "is not a header"),
        ("--prometheus http://127.0.0.1:1 --prometheus-token-file empty", "empty is empty"),
        ("--prometheus http://127.0.0.1:1 --prometheus-token-command 'echo hunter22; exit 3'", "failed"),
        ("--prometheus http://127.0.0.1:1 --prometheus-ca empty", "holds no certificate"),
        ("--prometheus http://127.0.0.1:1 --usage-from kubelet", "choose different sources"),
        ("--usage-from kubelet", "needs a live cluster"),
        ("--prometheus-header X-Api-Key:hunter22", "only to a store that you name"),
        ("--prometheus-selector prod", "LABEL=VALUE"),
        ("--cpu-margin 0.2", "such as 15%"),
        ("--percentile 0.95", "from 50 to 100"),
        ("--window 1y", "from 5m to 90d"),
        ("--window 1d", "saved usage keeps the window"),
        ("--group-by nothing", "no node has the label"),
        ("deployment/web", "not a DaemonSet"),
        ("log-shiper", "did you mean log-shipper"),
    ] {
        sandbox.run(&format!("recommend --demo {flags}")).exits(2).says(message).never_says("hunter22");
    }
}

mod live {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::support::http::{Request, respond, serve};

    /// A server in front of Prometheus, under the path `/prefix`. `answer` may change the status and the body.
    fn in_front(setup: &Setup, answer: impl Fn(&Request, Value) -> (u16, String) + Send + Sync + 'static) -> String {
        let api = setup.prometheus.api.clone();
        let url = serve(move |request, stream| {
            let (status, body) = answer(&request, api.get(request.uri().to_string().strip_prefix("/prefix").unwrap()));
            respond(stream, status, &[], &body)
        });
        format!("{url}/prefix/")
    }

    fn with_history(prometheus: Prometheus) -> Setup {
        let setup = Setup::with(prometheus, &[]);
        write_history(&setup.prometheus, "default", &[]);
        setup
    }

    #[test]
    fn a_query_over_the_sample_limit_is_asked_in_parts() {
        let run = with_history(Prometheus::start(1500)).run("-v 1").ok().says("Asking in 3 parts");
        assert_eq!(requests(&run), REQUESTS);
        with_history(Prometheus::start(100)).run("").exits(2).says("too many samples").says("shorten --window");
    }

    #[test]
    fn a_busy_store_is_asked_again_and_partial_data_is_reported() {
        let (setup, count) = (with_history(Prometheus::start(50_000_000)), AtomicUsize::new(0));
        let url = in_front(&setup, move |_, answer| match count.fetch_add(1, Ordering::Relaxed) {
            2 => (429, "slow down".into()),
            4 => (503, json!({"status": "error", "errorType": "timeout", "error": "query timed out"}).to_string()),
            6 => (502, "<html>".into()),
            8 => (200, answer.to_string()[..30].into()),
            _ => (200, answer.with(json!({"warnings": ["store gateway is down"]})).to_string()),
        });
        let run = setup.run_at(&url, "").ok().says("may be incomplete: store gateway is down");
        assert_eq!((&*requests(&run), run.json()["warnings"].as_array().unwrap().len()), (REQUESTS, 1));

        setup
            .run_at(&in_front(&setup, |_, _| (200, "<html>Sign in</html>".into())), "")
            .exits(2)
            .says("Prometheus query API");
        let silent = serve(|_, stream| std::io::Read::read(stream, &mut [0]).map(drop));
        setup.run_at(&silent, "--prometheus-timeout 1s").exits(2).says("gave no answer in 1s");
    }

    #[test]
    fn credentials_reach_the_store_and_no_output() {
        let setup = with_history(Prometheus::start(50_000_000));
        let url = in_front(&setup, |request, answer| {
            let header = |name| request.headers().get(name).map_or("", |value| value.to_str().unwrap());
            match (header("authorization"), header("x-scope-orgid")) {
                ("Bearer hunter22" | "Basic dXNlcjpodW50ZXIyMg==", "prod") => (200, answer.to_string()),
                (given, _) => (401, format!("{given} is not welcome")),
            }
        });
        setup.sandbox.write("token", "\u{feff}hunter22\r\n");
        for (url, flags) in [
            (&url, "--prometheus-token-file token"),
            (&url, "--prometheus-token-command 'echo hunter$((11 * 2))'"),
            (&url, "--prometheus-header 'Authorization: Bearer hunter22'"),
            (&url.replace("//", "//user:hunter22@"), ""),
        ] {
            let allowed = setup.run_at(url, &format!("{flags} --prometheus-header 'X-Scope-OrgID: prod' -v 9")).ok();
            assert_eq!(requests(&allowed.never_says("hunter22")), REQUESTS);
            setup.run_at(url, flags).exits(2).says("is not welcome").never_says("hunter22").never_says("dXNlcj");
        }
    }

    #[test]
    fn the_cluster_s_credentials_never_go_to_a_url_and_the_queries_do_not_grow_with_the_pods() {
        let (lab, setup, seen) = (crate::support::Lab::new(), Setup::new(), Arc::new(Mutex::new(Vec::new())));
        lab.create(&agent());
        placements().for_each(|(node, instance_type, ..)| drop(lab.api.create(&machine(&node, instance_type))));
        write_history(&setup.prometheus, &lab.namespace, &[]);
        let noted = Arc::clone(&seen);
        let url = in_front(&setup, move |request, answer| {
            noted.lock().unwrap().push(request.headers().contains_key("authorization"));
            (200, answer.to_string())
        });
        let run = || {
            lab.run(&format!("recommend --prometheus {url}")).ok();
            std::mem::take(&mut *seen.lock().unwrap())
        };
        let before = run();
        for number in 10..70 {
            let pod = format!("agent-bcd{number}");
            setup
                .prometheus
                .write_usage(&container(&lab.namespace, &pod, &[("node", "m5.large-0")]), -600..0, |_| (1.0, 1.0));
        }
        assert!(before.len() > 20 && !before.contains(&true) && run() == before);
    }

    #[test]
    fn a_private_certificate_authority_is_trusted_only_when_given() {
        // The API server stands in for a store behind TLS. An answer from it shows that the handshake has passed.
        let lab = crate::support::Lab::new();
        let command = format!("recommend --demo --prometheus {}", lab.plane().server);
        lab.run(&command).exits(2).says("certificate").says("--prometheus-ca");
        lab.run(&format!("{command} --prometheus-ca {}/ca.crt", lab.plane().folder.display()))
            .exits(2)
            .says("answered 403");
    }
}
