//! A proxy in front of a real API server, for the faults that the server will not produce on demand.

use std::io::Read;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::json;

use super::http::{Request, forward, respond, serve};
use super::running::Running;
use super::{Lab, Sandbox, eventually, objects, port_forward};

pub enum Fault {
    /// Pass the request on.
    None,
    /// Answer with this Status, without passing the request on.
    Status(u16, &'static str),
    /// Answer 200 with this body, without passing the request on.
    Answer(serde_json::Value),
    /// Answer 200 with this text, as a kubelet does.
    Text(String),
    /// Be the kubelet's end of a port-forward.
    PortForward,
    /// Answer 429 in plain text with `Retry-After`, as an overloaded server does.
    Throttle,
    /// Pass the request on once this is set.
    Delay(Arc<OnceLock<()>>),
    /// Never answer.
    Stall,
    /// Pass the request on, then hang up halfway through the answer's first chunk.
    ResetMidBody,
}

pub fn is_write(request: &Request) -> bool {
    // A deletion and an eviction say it in their bodies.
    let is_dry_run = request.uri().to_string().contains("dryRun=All")
        || String::from_utf8_lossy(request.body()).contains(r#""dryRun""#);
    request.method() != "GET" && !is_dry_run
}

impl Lab {
    /// Returns a sandbox whose commands reach this cluster through a proxy. `rule` picks the fault for each request.
    pub fn behind(&self, rule: impl FnMut(&Request) -> Fault + Send + 'static) -> Sandbox {
        let url = self.plain_proxy(rule);
        let mut config = objects::kubeconfig(json!({"server": url}), json!({}));
        config["contexts"][0]["context"]["namespace"] = self.namespace.as_str().into();
        let port = url.rsplit(':').next().unwrap();
        Sandbox::with_kubeconfig(self.write(&format!("proxy-{port}.kubeconfig"), config.to_string()))
    }

    /// Returns the URL of a proxy that speaks plain HTTP and needs no credentials, as `kubectl proxy` does.
    pub fn plain_proxy(&self, rule: impl FnMut(&Request) -> Fault + Send + 'static) -> String {
        let (api, rule) = (self.api.clone(), Mutex::new(rule));
        serve(move |request, stream| {
            let fault = rule.lock().unwrap()(&request);
            match fault {
                Fault::None => forward(&api, request, stream, false),
                Fault::Delay(until) => {
                    until.wait();
                    forward(&api, request, stream, false)
                }
                Fault::ResetMidBody => forward(&api, request, stream, true),
                Fault::Answer(body) => respond(stream, 200, &[("content-type", "application/json")], &body.to_string()),
                Fault::Text(body) => respond(stream, 200, &[("content-type", "text/plain")], &body),
                Fault::PortForward => port_forward::answer(&request, stream.try_clone()?, stream),
                Fault::Stall => stream.read(&mut [0]).map(drop),
                Fault::Throttle => {
                    respond(stream, 429, &[("retry-after", "1")], "Too many requests, please try again later.\n")
                }
                Fault::Status(code, message) => {
                    let status = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message});
                    respond(stream, code, &[("content-type", "application/json")], &status.to_string())
                }
            }
        })
    }
}

/// Holds requests back, so that a test can act at an exact moment of a run.
pub struct Gate {
    pub sandbox: Sandbox,
    reached: Receiver<()>,
    opened: Arc<OnceLock<()>>,
}

impl Gate {
    /// The requests that `is_held` picks wait until [`Self::open`].
    pub fn new(lab: &Lab, is_held: impl Fn(&Request) -> bool + Send + 'static) -> Self {
        let ((has_reached, reached), opened) = (mpsc::channel(), Arc::default());
        let until = Arc::clone(&opened);
        let sandbox = lab.behind(move |request| {
            if !is_held(request) {
                return Fault::None;
            }
            let _ = has_reached.send(());
            Fault::Delay(Arc::clone(&until))
        });
        Self { sandbox, reached, opened }
    }

    /// Starts the command, and returns when it has sent the first such request.
    pub fn run_up_to(&self, command: &str) -> Running {
        let running = Running::in_background(&self.sandbox, command);
        eventually("the run has reached the gate", || self.reached.try_recv().is_ok());
        running
    }

    pub fn open(&self) {
        self.opened.set(()).unwrap();
    }
}
