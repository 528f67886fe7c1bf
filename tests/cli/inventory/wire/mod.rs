//! Compares protobuf with JSON. The decoder's unit tests compare every field of the recordings beside this file.
//! Run this test with RECORD_WIRE=1 to record them again.

mod live {
    use serde_json::{Value, json};

    use crate::support::api::{collection_of, path_of};
    use crate::support::plane::Options;
    use crate::support::{Lab, eventually};

    #[test]
    fn protobuf_and_json_give_the_same_answers() {
        let lab = Lab::dedicated(&Options { api_only: true, ..Options::default() });
        for object in serde_saphyr::from_multiple::<Value>(include_str!("objects.yaml")).unwrap() {
            eventually("the object is admitted", || {
                lab.api.try_call("POST", &collection_of(&object), "application/json", &object).is_ok()
            });
            if object["kind"] == "Pod" {
                lab.api.patch(&format!("{}/status", path_of(&object)), &json!({"status": object["status"]}));
            }
        }
        lab.kubectl("delete pod full -n default --wait=false").ok();

        for plural in ["nodes", "pods"] {
            for (ending, accept) in [("json", "application/json"), ("pb", "application/vnd.kubernetes.protobuf")] {
                let request = http::Request::get(format!("/api/v1/{plural}")).header("accept", accept);
                let body = lab.api.send(request.body(Vec::new()).unwrap()).unwrap().collect::<Vec<_>>().concat();
                lab.write(&format!("raw/{plural}.{ending}"), &body);
                if std::env::var_os("RECORD_WIRE").is_some() {
                    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/inventory/wire");
                    std::fs::write(format!("{folder}/{plural}.{ending}"), body).unwrap();
                }
            }
        }
        for (command, count) in [("nodes -o json", 2), ("containers -A -o json", 3)] {
            let from_protobuf = lab.run(command).ok().items();
            assert_eq!(from_protobuf.len(), count);
            assert_eq!(from_protobuf, lab.run(&format!("{command} --snapshot raw")).ok().items());
        }
    }
}
