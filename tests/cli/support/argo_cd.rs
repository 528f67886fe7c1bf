//! A real Argo CD, which keeps a test's namespace in step with a Git repository, with self-heal and pruning.

use std::process::Command;

use serde_json::{Value, json};

use super::api::path_of;
use super::plane::{ChildGuard, PROGRAMS, flags, program, reserve_port};
use super::{Lab, Run, eventually};

const IN_NAMESPACE: &str = "NODEAGENT_TEST_IN_NETWORK_NAMESPACE";

/// Argo CD's controller listens on every address. So this runs the present test again, as a process in a network
/// namespace that has only loopback, and calls `test` there.
pub fn in_network_namespace(test: impl FnOnce()) {
    if std::env::var_os(IN_NAMESPACE).is_some() {
        return test();
    }
    // Nothing can be installed from in there.
    let _installed = (&*PROGRAMS, program("argocd"), program("redis-server"));
    let name = std::thread::current().name().unwrap().to_owned();
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    again.arg(std::env::current_exe().unwrap()).args(["--exact", &name]).env(IN_NAMESPACE, "1");
    Run::of(&mut again).ok().says("1 passed");
}

pub struct ArgoCd<'a> {
    lab: &'a Lab,
    application: String,
    _servers: [ChildGuard; 3],
}

fn argo_object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name, "namespace": "argocd"}, "spec": spec})
}

/// Argo CD needs its kinds and its settings to exist, but no schema and no setting.
fn prepare(lab: &Lab) {
    for kind in ["Application", "AppProject"] {
        let (plural, anything) =
            (kind.to_lowercase() + "s", json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));
        let version =
            json!({"name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": anything}});
        lab.api.create(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.argoproj.io")},
            "spec": {"group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]},
        }));
    }
    lab.add_namespace("argocd");
    let metadata =
        |name| json!({"name": name, "namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}});
    lab.api.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("argocd-cm")}));
    let key = json!({"server.secretkey": "test"});
    lab.api.create(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("argocd-secret"), "stringData": key}),
    );
    lab.kubectl("wait --for=condition=established crd --all").ok();
    let (anywhere, any_kind) = (json!([{"server": "*", "namespace": "*"}]), json!([{"group": "*", "kind": "*"}]));
    let project = json!({"sourceRepos": ["*"], "destinations": anywhere, "clusterResourceWhitelist": any_kind});
    lab.api.create(&argo_object("AppProject", "default", project));
}

fn start_servers(lab: &Lab) -> [ChildGuard; 3] {
    let (folder, [redis, repositories, metrics, more_metrics]) =
        (&lab.plane().folder, [(); 4].map(|()| reserve_port()));
    let argo = |name: &str, own_flags: String| {
        let at = folder.display();
        let variables = format!(
            "ARGOCD_BINARY_NAME={name} HOME={at} TMPDIR={at} KUBECONFIG={at}/kubeconfig ARGOCD_FAKE_IN_CLUSTER=true \
             ARGOCD_GPG_ENABLED=false"
        );
        let command = variables.split(' ').map(str::to_owned).chain([program("argocd")]);
        let command = Vec::from_iter(command.chain(flags(&format!("redis=127.0.0.1:{redis} | {own_flags}"))));
        std::fs::create_dir(folder.join(name)).unwrap();
        ChildGuard::server(&folder.join(name), "/usr/bin/env", &command)
    };
    let redis_flags = ["--bind", "127.0.0.1", "--save", "", "--port", &redis.to_string()].map(str::to_owned);
    [
        ChildGuard::server(folder, &program("redis-server"), &redis_flags),
        argo("argocd-repo-server", format!("address=127.0.0.1 | port={repositories} | metrics-port={metrics}")),
        argo(
            "argocd-application-controller",
            format!("repo-server=127.0.0.1:{repositories} | namespace=argocd | metrics-port={more_metrics}"),
        ),
    ]
}

impl<'a> ArgoCd<'a> {
    /// Commits these manifests to the lab's file git/agent.yaml, and returns once they are synced.
    pub fn start(lab: &'a Lab, manifests: &str) -> Self {
        assert!(std::env::var_os(IN_NAMESPACE).is_some(), "call this from in_network_namespace");
        prepare(lab);
        let repository = format!("file://{}/git", lab.path().display());
        let application = argo_object(
            "Application",
            "agent",
            json!({
                "project": "default", "source": {"repoURL": repository, "path": ".", "targetRevision": "HEAD"},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": lab.namespace},
            }),
        );
        let argo = Self { lab, application: path_of(&application), _servers: start_servers(lab) };
        Run::of(&mut lab.program("git", "init --quiet git")).ok();
        argo.commit(manifests);
        lab.api.create(&application);
        argo.resume();
        argo
    }

    fn git(&self, arguments: &str) -> String {
        let arguments = format!("-C git -c user.name=test -c user.email=test@example.com {arguments}");
        Run::of(&mut self.lab.program("git", &arguments)).ok().stdout
    }

    pub fn commit(&self, manifests: &str) {
        self.lab.write("git/agent.yaml", manifests);
        self.git("add agent.yaml");
        self.git("commit --quiet --allow-empty --message change");
    }

    /// Commits, and returns once that is synced and healthy.
    pub fn merge(&self, manifests: &str) {
        self.commit(manifests);
        self.refresh();
        self.await_sync();
    }

    pub fn pause(&self) {
        self.lab.api.patch(&self.application, &json!({"spec": {"syncPolicy": null}}));
        self.refresh();
    }

    pub fn resume(&self) {
        self.refresh();
        let policy = json!({"automated": {"selfHeal": true, "prune": true}, "retry": {"limit": 0}});
        self.lab.api.patch(&self.application, &json!({"spec": {"syncPolicy": policy}}));
        self.await_sync();
    }

    /// Returns the application once Argo CD has compared it anew with the last commit.
    fn refresh(&self) -> Value {
        const REFRESH: &str = "argocd.argoproj.io/refresh";
        let (head, mut application) = (self.git("rev-parse HEAD"), Value::Null);
        eventually("Argo CD has seen the commit", || {
            self.lab.api.patch(&self.application, &json!({"metadata": {"annotations": {REFRESH: "hard"}}}));
            eventually("Argo CD has looked", || {
                application = self.lab.api.get(&self.application);
                application["metadata"]["annotations"][REFRESH].is_null()
            });
            application["status"]["sync"]["revision"] == head.trim()
        });
        application
    }

    pub fn is_in_sync(&self) -> bool {
        self.refresh()["status"]["sync"]["status"] == "Synced"
    }

    /// Has Argo CD sync the last commit once, although it is paused. Returns the message with which that fails.
    pub fn fail_to_sync(&self) -> String {
        let sync = json!({"sync": {"revision": self.git("rev-parse HEAD").trim(), "prune": true}});
        self.lab.api.patch(&self.application, &json!({"operation": sync}));
        eventually("the sync is over", || self.lab.api.get(&self.application)["operation"].is_null());
        let state = self.lab.api.get(&self.application)["status"]["operationState"].take();
        assert_eq!(state["phase"], "Failed", "{state:#}");
        state["message"].to_string()
    }

    fn await_sync(&self) {
        eventually("the application is synced and healthy", || {
            let application = self.lab.api.get(&self.application);
            let status = &application["status"];
            [&status["sync"]["status"], &status["health"]["status"], &status["operationState"]["phase"]]
                == ["Synced", "Healthy", "Succeeded"]
                && application["operation"].is_null()
        });
    }
}
