//! Sends 100,000 events from a fake server, because a real one takes minutes to make them.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;

use crate::support::http::{respond, serve, write_head};
use crate::support::objects::kubeconfig;
use crate::support::running::Running;
use crate::support::{Run, Sandbox, eventually};

const WARM: usize = 10_000;
const ALL: usize = 110_000;
/// Keeping just twenty bytes for each event would exceed this.
const MOST_GROWTH_KIB: usize = 2000;

/// Pods are added, changed three times and deleted, a hundred at a time and each under a new name.
/// Events number `WARM` and `ALL` add a marker pod that stays.
fn event(index: usize) -> String {
    let (round, slot) = (index / 100, index % 100);
    let (kind, name) = match index + 1 {
        WARM | ALL => ("ADDED", format!("mark-{}", index + 1)),
        _ => (["ADDED", "MODIFIED", "MODIFIED", "MODIFIED", "DELETED"][round % 5], format!("p-{}-{slot}", round / 5)),
    };
    let metadata =
        format!(r#"{{"name":"{name}","uid":"{name}","resourceVersion":"{index}","labels":{{"n":"{round}"}}}}"#);
    format!(r#"{{"type":"{kind}","object":{{"metadata":{metadata},"spec":{{"nodeName":"a"}}}}}}"#) + "\n"
}

struct Flood {
    sandbox: Sandbox,
    allowed: Arc<AtomicUsize>,
    sent: Arc<AtomicUsize>,
    _kubeconfig_folder: Sandbox,
}

impl Flood {
    fn new() -> Self {
        let (allowed, sent) = (Arc::new(AtomicUsize::new(WARM)), Arc::new(AtomicUsize::new(0)));
        let (limit, progress) = (Arc::clone(&allowed), Arc::clone(&sent));
        let url = serve(move |request, stream| {
            if !request.uri().to_string().contains("watch=true") {
                return respond(stream, 200, &[], r#"{"metadata": {"resourceVersion": "1"}, "items": []}"#);
            }
            write_head(stream, 200, &[])?;
            loop {
                while progress.load(Relaxed) < limit.load(Relaxed) {
                    let next = progress.load(Relaxed);
                    stream.write_all((next..next + 100).map(event).collect::<String>().as_bytes())?;
                    progress.fetch_add(100, Relaxed);
                }
                std::thread::sleep(Duration::from_millis(200));
                stream.write_all(b"{\"type\":\"BOOKMARK\",\"object\":{}}\n")?;
            }
        });
        let folder = Sandbox::new();
        let config = folder.write("kubeconfig", kubeconfig(json!({"server": url}), json!({})).to_string());
        Self { sandbox: Sandbox::with_kubeconfig(config), allowed, sent, _kubeconfig_folder: folder }
    }

    fn resident_kib(&self, watch: &Running) -> usize {
        Run::of(&mut self.sandbox.program("ps", &format!("-o rss= -p {}", watch.id()))).stdout.trim().parse().unwrap()
    }

    #[track_caller]
    fn stays_flat(&self, watch: &Running, rest: impl FnOnce()) {
        let before = self.resident_kib(watch);
        self.allowed.store(ALL, Relaxed);
        rest();
        let after = self.resident_kib(watch);
        println!("{before} KiB, then {after} KiB with {} events sent", self.sent.load(Relaxed));
        assert!(after < before + MOST_GROWTH_KIB, "{before} KiB grew to {after} KiB");
    }

    fn wait_until_nothing_moves(&self) {
        eventually("the server can send no more", || {
            let before = self.sent.load(Relaxed);
            std::thread::sleep(Duration::from_secs(1));
            before == self.sent.load(Relaxed)
        });
    }
}

#[test]
fn memory_stays_flat_with_a_slow_handler() {
    let flood = Flood::new();
    let watch = Running::start(&flood.sandbox, "watch pods -- sleep 0.2");
    watch.says(&format!("mark-{WARM}"));
    flood.stays_flat(&watch, || _ = watch.says(&format!("mark-{ALL}")));
}

#[test]
fn memory_stays_flat_with_a_blocked_stdout_and_no_event_is_lost() {
    let flood = Flood::new();
    let mut watch = Running::unread(&flood.sandbox, "watch pods");
    flood.wait_until_nothing_moves();
    flood.stays_flat(&watch, || flood.wait_until_nothing_moves());
    watch.read_stdout();
    watch.says(&format!("mark-{WARM}"));
    flood.stays_flat(&watch, || _ = watch.says(&format!("mark-{ALL}")));
    assert_eq!(watch.terminate().ok().stdout.lines().count(), ALL);
}

#[test]
fn sigterm_ends_it_while_stdout_is_blocked() {
    let flood = Flood::new();
    let watch = Running::unread(&flood.sandbox, "watch pods -o json");
    flood.wait_until_nothing_moves();
    // It exits with 0 if the signal came before the pipe was full.
    assert!([0, 2].contains(&watch.terminate().code));
}
