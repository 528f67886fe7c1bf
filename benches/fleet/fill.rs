//! Fills a cluster in about a minute, where the API would take twenty. One object of each shape goes through the
//! server, to get its defaults and managed fields. Copies of its bytes are then written straight into etcd.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::shapes::{self, AGENTS, APP_SHAPES, NAMESPACES, NODE_SHAPES, REPLICAS};
use crate::support::api::{Api, path_of};
use crate::support::plane::Plane;
use crate::support::{eventually, objects};

/// etcd allows up to 128.
const PUTS_PER_TRANSACTION: usize = 100;

/// An object as etcd holds it.
struct Original {
    object: Value,
    bytes: Vec<u8>,
}

impl Original {
    fn make(api: &Api, wanted: &Value) -> Self {
        let path = path_of(wanted);
        api.create(wanted);
        let object = api.patch(&format!("{path}/status"), &json!({"status": wanted["status"]}));
        let request = http::Request::get(&path).header("accept", "application/vnd.kubernetes.protobuf");
        let bytes = api.send(request.body(Vec::new()).unwrap()).unwrap().flatten().collect();
        api.delete(&path);
        Self { object, bytes }
    }

    /// Returns the original's UID and the UID that replaces it in copy `number`.
    fn uid(&self, number: usize) -> (String, String) {
        let uid = self.object["metadata"]["uid"].as_str().unwrap();
        (uid.to_owned(), format!("{}{number:012}", &uid[..24]))
    }

    /// Each text must be replaced by one of the same length, so that protobuf's length prefixes stay right.
    fn copy(&self, swaps: &[(String, String)]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for (old, new) in swaps {
            for start in memchr::memmem::find_iter(&self.bytes, old) {
                bytes[start..start + old.len()].copy_from_slice(new.as_bytes());
            }
        }
        bytes
    }
}

pub fn fill(plane: &mut Plane, nodes: usize) {
    eprintln!("filling a cluster with {nodes} nodes");
    let api = plane.api.clone();
    for number in 0..NAMESPACES {
        api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": shapes::namespace(number)}}));
    }
    let machines: Vec<_> = (0..NODE_SHAPES).map(|shape| Original::make(&api, &shapes::node(shape))).collect();
    let app = |shape| {
        let deployment = Original::make(&api, &shapes::deployment(shape));
        let replica_set = Original::make(&api, &shapes::replica_set(shape, &deployment.object));
        let pod = Original::make(&api, &shapes::pod(shape, &replica_set.object));
        [deployment, replica_set, pod]
    };
    let apps: Vec<_> = (0..APP_SHAPES).map(app).collect();

    plane.stop_api_server();
    let mut store = Store::of(plane);
    for number in 0..nodes {
        let (shape, original) = (number % NODE_SHAPES, &machines[number % NODE_SHAPES]);
        let identity = [shapes::node_name, shapes::instance_id, shapes::address].map(|of| (of(shape), of(number)));
        let bytes = original.copy(&[&identity[..], &[original.uid(number)]].concat());
        store.put(format!("minions/{}", shapes::node_name(number)), bytes);
        put_app(&mut store, &apps[number % APP_SHAPES], number, nodes);
    }
    restart(plane, store);
}

/// Adds agents, each with a Ready pod on every node.
pub fn add_agents(plane: &mut Plane, nodes: usize) {
    let api = plane.api.clone();
    let make = |number| {
        let wanted = shapes::agent(number, nodes);
        api.create(&wanted);
        let agent = api.patch(&format!("{}/status", path_of(&wanted)), &json!({"status": wanted["status"]}));
        (Original::make(&api, &shapes::agent_pod(&agent)), agent)
    };
    let agents: Vec<_> = (0..AGENTS).map(make).collect();
    plane.stop_api_server();
    let mut store = Store::of(plane);
    for (pod, agent) in &agents {
        let namespace = agent["metadata"]["namespace"].as_str().unwrap();
        for node in 0..nodes {
            let name = shapes::agent_pod_name(agent, node);
            let swaps = [
                (shapes::agent_pod_name(agent, 0), name.clone()),
                (shapes::node_name(0), shapes::node_name(node)),
                pod.uid(node),
            ];
            store.put(format!("pods/{namespace}/{name}"), pod.copy(&swaps));
        }
    }
    restart(plane, store);
}

fn restart(plane: &mut Plane, mut store: Store) {
    store.flush();
    plane.start_api_server();
    for plural in ["nodes", "pods"] {
        let cached = format!("/api/v1/{plural}?resourceVersion=0&fieldSelector=metadata.name=none");
        eventually("the server's cache is loaded", || plane.api.try_get(&cached).is_ok());
    }
}

fn put_app(store: &mut Store, [deployment, replica_set, pod]: &[Original; 3], app: usize, nodes: usize) {
    let (shape, namespace) = (app % APP_SHAPES, shapes::namespace(app));
    let names = [shapes::app_name, shapes::namespace].map(|of| (of(shape), of(app)));
    let swaps = [&names[..], &[deployment.uid(app), replica_set.uid(app)]].concat();
    store.put(format!("deployments/{namespace}/{}", shapes::app_name(app)), deployment.copy(&swaps));
    store.put(format!("replicasets/{namespace}/{}", shapes::replica_set_name(app)), replica_set.copy(&swaps));
    // One application in five is piled on three nodes.
    let node_count = if app.is_multiple_of(5) { 3 } else { REPLICAS };
    for replica in 0..REPLICAS {
        let (name, number) = (shapes::pod_name(app, replica), app * REPLICAS + replica);
        let pod_swaps = [
            (shapes::pod_name(shape, 0), name.clone()),
            (shapes::node_name(0), shapes::node_name((app + replica % node_count * 17) % nodes)),
            (shapes::address(0), shapes::address(10_000 + number)),
            pod.uid(number),
        ];
        store.put(format!("pods/{namespace}/{name}"), pod.copy(&[&swaps[..], &pod_swaps].concat()));
    }
}

/// Writes to etcd through its JSON gateway.
struct Store {
    gateway: Api,
    puts: Vec<Value>,
}

impl Store {
    fn of(plane: &Plane) -> Self {
        // etcd logs the address that it was given, in one of two spellings.
        let log = std::fs::read_to_string(plane.folder.join("etcd.log")).unwrap();
        let (_, rest) =
            log.split_once("advertise client URLs = ").or(log.split_once(r#"advertise-client-urls":[""#)).unwrap();
        let (url, config) = (rest.split(['"', '\n']).next(), plane.folder.join("etcd.kubeconfig"));
        std::fs::write(&config, objects::kubeconfig(json!({"server": url}), json!({})).to_string()).unwrap();
        Self { gateway: Api::new(&config), puts: Vec::new() }
    }

    fn put(&mut self, key: String, bytes: Vec<u8>) {
        let (key, value) = (BASE64_STANDARD.encode(format!("/registry/{key}")), BASE64_STANDARD.encode(bytes));
        self.puts.push(json!({"requestPut": {"key": key, "value": value}}));
        if self.puts.len() == PUTS_PER_TRANSACTION {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let transaction = json!({"success": std::mem::take(&mut self.puts)});
        self.gateway.try_call("POST", "/v3/kv/txn", "application/json", &transaction).unwrap();
    }
}
