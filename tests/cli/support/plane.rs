//! A real control plane on loopback: etcd, the API server and, if wanted, the controllers and the scheduler.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use super::api::Api;
use super::{eventually, kubelet};

/// Without the node lifecycle controller, a node keeps the conditions that a test gives it.
const CONTROLLERS: &str = "deployment,replicaset,replicationcontroller,daemonset,statefulset,job,cronjob,disruption,\
    garbagecollector,resourcequota";

/// The folder with kubectl and the servers.
pub static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/control-plane");
    let found = Command::new(script).stderr(Stdio::inherit()).output().unwrap();
    assert!(found.status.success(), "no control plane; scripts/test runs the tests that need none");
    String::from_utf8(found.stdout).unwrap().trim().into()
});

/// The path of a program that scripts/program installs.
pub fn program(name: &str) -> String {
    // Two tests must not install the same program at once.
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/program");
    let found = Command::new(script).arg(name).stderr(Stdio::inherit()).output().unwrap();
    assert!(found.status.success(), "no {name}; scripts/test runs the tests that need none");
    String::from_utf8(found.stdout).unwrap().trim().into()
}

#[derive(Default)]
pub struct Options {
    /// No controllers, scheduler, kubelet or audit log.
    pub api_only: bool,
    /// No MutatingAdmissionPolicies, as in Kubernetes 1.34 by default.
    pub without_policies: bool,
    /// The `profiles` of a KubeSchedulerConfiguration.
    pub scheduler_profiles: Option<Value>,
}

/// A shell script that ends when its standard input closes, which happens when this is dropped or the tests die.
pub struct ChildGuard(Child);

impl ChildGuard {
    fn new(script: &str, arguments: &[String], log: Stdio) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh"]).args(arguments).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log);
        Self(shell.spawn().unwrap())
    }

    /// `program` is one of the control plane's, or an absolute path.
    pub fn server(folder: &Path, program: &str, flags: &[String]) -> Self {
        let program = PROGRAMS.join(program);
        let command = [&[program.display().to_string()], flags].concat();
        let log = File::create(folder.join(program.file_name().unwrap()).with_extension("log")).unwrap();
        Self::new(r#""$@" & read -r _; kill -9 $!; wait"#, &command, log.into())
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

pub struct Plane {
    pub api: Api,
    pub folder: PathBuf,
    pub server: String,
    pub token: String,
    api_flags: Vec<String>,
    api_server: Option<ChildGuard>,
    controller_manager: Option<ChildGuard>,
    others: Vec<ChildGuard>,
    /// The fake kubelet stops when this is dropped.
    running: Arc<()>,
}

impl Plane {
    pub fn start(options: &Options) -> Self {
        let folder = tempfile::Builder::new().prefix("control-plane-").tempdir().unwrap().keep();
        let at = folder.display().to_string();
        let cleanup = ChildGuard::new(r#"read -r _; sleep 0.3; rm -rf "$1""#, std::slice::from_ref(&at), Stdio::null());
        let [port, store, peer] = [(); 3].map(|()| reserve_port());
        let server = format!("https://127.0.0.1:{port}");
        let token = write_credentials(&folder, &server);
        let (store, peer) = (format!("http://127.0.0.1:{store}"), format!("http://127.0.0.1:{peer}"));
        let etcd = flags(&format!(
            "data-dir={at}/etcd | unsafe-no-fsync | quota-backend-bytes=8589934592 | listen-client-urls={store} | \
             advertise-client-urls={store} | listen-peer-urls={peer} | initial-advertise-peer-urls={peer} | \
             initial-cluster=default={peer}"
        ));
        let mut api_flags = flags(&format!(
            "etcd-servers={store} | secure-port={port} | bind-address=127.0.0.1 | advertise-address=127.0.0.1 | \
             endpoint-reconciler-type=none | tls-cert-file={at}/server.crt | tls-private-key-file={at}/server.key | \
             client-ca-file={at}/ca.crt | token-auth-file={at}/tokens.csv | authorization-mode=RBAC | allow-privileged | \
             service-account-key-file={at}/server.crt | service-account-signing-key-file={at}/server.key | \
             service-account-issuer=https://localhost | service-cluster-ip-range=198.51.100.0/24 | \
             disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
        ));
        if !options.without_policies {
            api_flags.extend(flags(
                "feature-gates=MutatingAdmissionPolicy=true | runtime-config=admissionregistration.k8s.io/v1beta1=true",
            ));
        }
        if !options.api_only {
            let rule =
                json!({"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]});
            let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [rule]});
            fs::write(folder.join("audit.json"), policy.to_string()).unwrap();
            api_flags.extend(flags(&format!("audit-policy-file={at}/audit.json | audit-log-path={at}/audit.log")));
        }
        let mut plane = Self {
            api: Api::new(&folder.join("kubeconfig")),
            others: vec![ChildGuard::server(&folder, "etcd", &etcd)],
            folder,
            server,
            token,
            api_flags,
            api_server: None,
            controller_manager: None,
            running: Arc::new(()),
        };
        plane.start_api_server();
        if !options.api_only {
            plane.start_controllers(options);
        }
        plane.others.push(cleanup);
        plane
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    pub fn start_api_server(&mut self) {
        self.api_server = Some(ChildGuard::server(&self.folder, "kube-apiserver", &self.api_flags));
        let ready = || ["/readyz", "/api/v1/namespaces/default"].iter().all(|path| self.api.try_get(path).is_ok());
        eventually("the API server is ready", ready);
    }

    pub fn stop_controller_manager(&mut self) {
        self.controller_manager = None;
    }

    pub fn start_controller_manager(&mut self) {
        let kubeconfig = self.kubeconfig().display().to_string();
        let controllers = flags(&format!(
            "kubeconfig={kubeconfig} | controllers={CONTROLLERS} | leader-elect=false | secure-port=0 | \
             kube-api-qps=500 | kube-api-burst=1000"
        ));
        self.controller_manager = Some(ChildGuard::server(&self.folder, "kube-controller-manager", &controllers));
    }

    fn start_controllers(&mut self, options: &Options) {
        self.start_controller_manager();
        let kubeconfig = self.kubeconfig().display().to_string();
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": kubeconfig, "qps": 500, "burst": 1000},
            "leaderElection": {"leaderElect": false},
            "profiles": options.scheduler_profiles,
        });
        let path = self.folder.join("scheduler.json");
        fs::write(&path, config.to_string()).unwrap();
        let scheduler = flags(&format!("config={} | secure-port=0", path.display()));
        self.others.push(ChildGuard::server(&self.folder, "kube-scheduler", &scheduler));
        kubelet::start(self.api.clone(), Arc::downgrade(&self.running));
    }
}

/// Returns a free port for a server that is about to start. A closed connection holds the port in TIME_WAIT, so for
/// a minute the kernel gives it to no other test, while a server that asks for it by number can still bind it.
pub fn reserve_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let _client = TcpStream::connect(address).unwrap();
    // TIME_WAIT falls to the end that closes first.
    drop(listener.accept().unwrap());
    address.port()
}

pub fn flags(list: &str) -> Vec<String> {
    list.split(" | ").map(|flag| format!("--{flag}")).collect()
}

/// Writes the certificates, an administrator's token and client certificate, and a kubeconfig. Returns the token.
fn write_credentials(folder: &Path, server: &str) -> String {
    let write = |name: &str, content: &str| fs::write(folder.join(name), content).unwrap();
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    write("ca.crt", &authority.pem());
    write("ca.key", &authority.key().serialize_pem());
    for (name, group) in [("server", "servers"), ("client", "system:masters")] {
        let mut subject = CertificateParams::new(["127.0.0.1".into(), "localhost".into()]).unwrap();
        subject.distinguished_name.push(DnType::CommonName, name);
        subject.distinguished_name.push(DnType::OrganizationName, group);
        let key = KeyPair::generate().unwrap();
        write(&format!("{name}.crt"), &subject.signed_by(&key, &authority).unwrap().pem());
        write(&format!("{name}.key"), &key.serialize_pem());
    }
    let random: [u8; 16] = ring::rand::generate(&ring::rand::SystemRandom::new()).unwrap().expose();
    let token = format!("{:032x}", u128::from_le_bytes(random));
    write("tokens.csv", &format!("{token},admin,admin,system:masters\n"));
    let cluster = json!({"server": server, "certificate-authority": folder.join("ca.crt")});
    write("kubeconfig", &super::objects::kubeconfig(cluster, json!({"token": token})).to_string());
    token
}
