//! No change is lost while the watch is broken.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::Sandbox;
use crate::support::http::{respond, serve, write_head};
use crate::support::objects::{kubeconfig, node};
use crate::support::running::Running;

#[test]
fn a_stream_that_cannot_go_on_is_followed_by_a_list() {
    let error = |status| json!({"type": "ERROR", "object": status}).to_string();
    for line in [
        error(json!({"code": 410, "reason": "Expired"})),
        error(json!({"code": 504, "details": {"causes": [{"reason": "ResourceVersionTooLarge"}]}})),
        "<html>".to_owned(),
    ] {
        let listed = AtomicBool::new(false);
        let url = serve(move |request, stream| {
            if request.uri().to_string().contains("watch=true") {
                return write_head(stream, 200, &[]).and_then(|()| writeln!(stream, "{line}"));
            }
            let items = Vec::from_iter((!listed.swap(true, Ordering::Relaxed)).then(|| node("a", "1", "1Gi")));
            respond(stream, 200, &[], &json!({"metadata": {"resourceVersion": "1"}, "items": items}).to_string())
        });
        let sandbox = Sandbox::new();
        sandbox.write("config", kubeconfig(json!({"server": url}), json!({})).to_string());
        Running::start(&sandbox, "watch nodes --kubeconfig config").says("a  removed");
    }
}

mod live {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU16, Ordering};

    use serde_json::json;

    use crate::support::objects::*;
    use crate::support::plane::Options;
    use crate::support::proxy::Fault;
    use crate::support::running::{Running, untimed};
    use crate::support::{Lab, Sandbox, eventually};

    const GAP: &str = "gone  removed (Ready)\nchanged  cordoned\nnew  added (Ready)";

    fn before_the_gap(lab: &Lab) {
        for name in ["changed", "gone", "same"] {
            lab.api.create(&node(name, "1", "1Gi"));
        }
    }

    fn in_the_gap(lab: &Lab) {
        lab.api.delete("/api/v1/nodes/gone");
        lab.api.patch("/api/v1/nodes/changed", &json!({"spec": {"unschedulable": true}}));
        lab.api.create(&node("new", "1", "1Gi"));
    }

    #[test]
    fn after_a_410_it_lists_again_and_reports_the_deletions_in_the_gap() {
        let lab = Lab::new();
        before_the_gap(&lab);
        let status = Arc::new(AtomicU16::new(503));
        let (answer, mut expired) = (Arc::clone(&status), None);
        let proxied = lab.behind(move |request| {
            let uri = request.uri().to_string();
            if uri.contains("watch=true") && *expired.get_or_insert_with(|| uri.clone()) == uri {
                Fault::Status(answer.load(Ordering::Relaxed), "no")
            } else {
                Fault::None
            }
        });
        let watch = Running::start(&proxied, "watch nodes");
        watch.says("Lost the watch on nodes");
        in_the_gap(&lab);
        status.store(410, Ordering::Relaxed);
        watch.says("new  added").says("Watching nodes again.");
        assert_eq!(untimed(&watch.terminate().ok().stdout), GAP);
    }

    #[test]
    fn a_watch_that_is_cut_in_mid_event_or_throttled_goes_on_where_it_was() {
        let lab = Lab::new();
        before_the_gap(&lab);
        let mut faults = vec![Fault::Throttle, Fault::ResetMidBody];
        let proxied = lab.behind(move |request| {
            if request.uri().to_string().contains("watch=true") {
                faults.pop().unwrap_or(Fault::None)
            } else {
                Fault::None
            }
        });
        let watch = Running::start(&proxied, "watch nodes");
        in_the_gap(&lab);
        watch.says("new  added");
        assert_eq!(untimed(&watch.terminate().ok().stdout), GAP);
    }

    #[test]
    fn it_survives_a_server_restart_and_a_token_that_is_no_longer_valid() {
        let mut lab = Lab::dedicated(&Options { api_only: true, ..Options::default() });
        before_the_gap(&lab);
        lab.kubectl("create clusterrole watcher --verb list,watch --resource nodes").ok();
        let account = format!("--serviceaccount {}:watcher", lab.namespace);
        lab.kubectl(&format!("create clusterrolebinding watcher --clusterrole watcher {account}")).ok();
        let issue_token = |lab: &Lab| {
            lab.kubectl("create serviceaccount watcher").ok();
            lab.write("token", lab.kubectl("create token watcher").ok().stdout)
        };
        let cluster = json!({"server": lab.plane().server, "certificate-authority": lab.plane().folder.join("ca.crt")});
        let config = kubeconfig(cluster, json!({"tokenFile": issue_token(&lab)}));
        let sandbox = Sandbox::with_kubeconfig(lab.write("kubeconfig", config.to_string()));
        eventually("the role counts", || sandbox.run("watch nodes --once").code == 0);
        let watches = ["", "-- true"].map(|handler| Running::start(&sandbox, &format!("watch nodes {handler}")));

        lab.kubectl("delete serviceaccount watcher").ok();
        lab.plane_mut().stop_api_server();
        watches[0].says("Lost the watch on nodes");
        lab.plane_mut().start_api_server();
        in_the_gap(&lab);
        watches[0].says("does not accept your credentials");
        issue_token(&lab);

        let [printing, handling] = watches;
        handling.says("gone  removed: handled").says("changed  changed: handled").says("new  added: handled");
        printing.says("new  added");
        assert_eq!(untimed(&printing.terminate().ok().stdout), GAP);
    }
}
