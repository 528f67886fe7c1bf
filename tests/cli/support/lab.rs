//! A control plane that one test borrows. It has no nodes or workloads, and a new namespace as the context's default.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::api::Api;
use super::eventually;
use super::plane::{Options, PROGRAMS, Plane};
use super::run::{Run, Sandbox};

/// Control planes are reused, because starting one takes seconds and emptying one is quick.
static IDLE: Mutex<Vec<Plane>> = Mutex::new(Vec::new());
static NEXT_NAMESPACE: AtomicUsize = AtomicUsize::new(0);

/// The kinds that are deleted between tests, owners first. Other objects stay behind in their namespaces.
const CLEARED: [(&str, &str); 9] = [
    ("/apis/apps/v1", "deployments"),
    ("/apis/apps/v1", "daemonsets"),
    ("/apis/apps/v1", "statefulsets"),
    ("/apis/apps/v1", "replicasets"),
    ("/apis/batch/v1", "cronjobs"),
    ("/apis/batch/v1", "jobs"),
    ("/api/v1", "replicationcontrollers"),
    ("/apis/policy/v1", "poddisruptionbudgets"),
    ("/api/v1", "pods"),
];

pub struct Lab {
    pub api: Api,
    pub namespace: String,
    sandbox: Sandbox,
    plane: Option<Plane>,
    shared: bool,
}

impl Lab {
    pub fn new() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        Self::on(idle.unwrap_or_else(|| Plane::start(&Options::default())), true)
    }

    /// Starts a control plane that no other test uses, so that this one can configure or restart it.
    pub fn dedicated(options: &Options) -> Self {
        Self::on(Plane::start(options), false)
    }

    fn on(plane: Plane, shared: bool) -> Self {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        assert!(test == "main" || test.contains("live::"), "{test} needs a cluster: put it in a module named `live`");
        let namespace = format!("test-{}", NEXT_NAMESPACE.fetch_add(1, Ordering::Relaxed));
        let mut config: Value = serde_json::from_slice(&std::fs::read(plane.kubeconfig()).unwrap()).unwrap();
        config["contexts"][0]["context"]["namespace"] = namespace.as_str().into();
        let path = plane.folder.join(format!("{namespace}.kubeconfig"));
        std::fs::write(&path, config.to_string()).unwrap();
        let lab = Self {
            api: plane.api.clone(),
            namespace,
            sandbox: Sandbox::with_kubeconfig(path),
            plane: Some(plane),
            shared,
        };
        lab.add_namespace(&lab.namespace);
        lab.clear();
        lab
    }

    pub fn plane(&self) -> &Plane {
        self.plane.as_ref().unwrap()
    }

    pub fn plane_mut(&mut self) -> &mut Plane {
        self.plane.as_mut().unwrap()
    }

    pub fn add_namespace(&self, name: &str) {
        self.api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    }

    /// Removes every node and workload.
    pub fn clear(&self) {
        eventually("the cluster is empty", || {
            let mut empty = true;
            for (root, plural) in CLEARED {
                let objects = self.api.list(&format!("{root}/{plural}"));
                let mut namespaces: Vec<_> =
                    objects.iter().map(|object| object["metadata"]["namespace"].as_str().unwrap()).collect();
                namespaces.dedup();
                for namespace in namespaces {
                    let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
                    let path = format!("{root}/namespaces/{namespace}/{plural}");
                    self.api.try_call("DELETE", &path, "application/json", &options).unwrap();
                    empty = false;
                }
            }
            empty
        });
        self.api.delete("/api/v1/nodes");
    }

    /// Creates a namespaced object in the test's namespace, unless it names another.
    pub fn create(&self, object: &Value) -> Value {
        let mut object = object.clone();
        if object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = self.namespace.as_str().into();
        }
        self.api.create(&object)
    }

    pub fn pod_path(&self, name: &str) -> String {
        format!("/api/v1/namespaces/{}/pods/{name}", self.namespace)
    }

    pub fn pods(&self) -> Vec<Value> {
        self.api.list(&format!("/api/v1/namespaces/{}/pods", self.namespace))
    }

    /// Has the server refuse these operations on these resources of the test's namespace, unless `expression` holds.
    /// Returns once `probe`, a kubectl command that the policy forbids, is refused.
    pub fn enforce(&self, operations: &[&str], resources: &[&str], expression: &str, probe: &str) {
        let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": operations, "resources": resources});
        let object = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": self.namespace}, "spec": spec});
        let namespaces = json!({"matchLabels": {"kubernetes.io/metadata.name": self.namespace}});
        let policy = json!({
            "matchConstraints": {"resourceRules": [rule], "namespaceSelector": namespaces},
            "validations": [{"expression": expression, "message": "our policy forbids that", "reason": "Forbidden"}],
        });
        let binding = json!({"policyName": self.namespace, "validationActions": ["Deny"]});
        self.write_list(
            "policy.json",
            &[object("ValidatingAdmissionPolicy", policy), object("ValidatingAdmissionPolicyBinding", binding)],
        );
        self.kubectl("apply -f policy.json").ok();
        let probe = format!("{probe} --dry-run=server");
        eventually("the policy is in force", || self.kubectl(&probe).stderr.contains("our policy forbids that"));
    }

    pub fn kubectl(&self, arguments: &str) -> Run {
        Run::of(&mut self.program(PROGRAMS.join("kubectl"), arguments))
    }

    /// Returns what the plugin wrote during `action`, as `verb resource[/subresource] name`. It reads the server's
    /// audit log, and leaves out dry runs.
    pub fn writes_during(&self, action: impl FnOnce()) -> Vec<String> {
        let mut log = std::fs::File::open(self.plane().folder.join("audit.log")).unwrap();
        log.seek(SeekFrom::End(0)).unwrap();
        action();
        let mut text = String::new();
        log.read_to_string(&mut text).unwrap();
        let events = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let field =
            |event: &Value, pointer| event.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        events
            .filter(|event| field(event, "/userAgent").starts_with("kubectl-nodeagent/"))
            .filter(|event| !field(event, "/requestURI").contains("dryRun=All"))
            .map(|event| {
                let resource =
                    [field(&event, "/objectRef/resource"), field(&event, "/objectRef/subresource")].join("/");
                format!(
                    "{} {} {}",
                    field(&event, "/verb"),
                    resource.trim_end_matches('/'),
                    field(&event, "/objectRef/name")
                )
            })
            .collect()
    }
}

impl Deref for Lab {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // The control plane of a failed test is not reused, because anything may be left in it.
        if self.shared && !std::thread::panicking() {
            IDLE.lock().unwrap().extend(self.plane.take());
        }
    }
}
