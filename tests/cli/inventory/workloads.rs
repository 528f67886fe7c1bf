mod live {
    use serde_json::{Value, json};

    use super::super::container;
    use crate::support::objects::*;
    use crate::support::{Lab, eventually};

    #[test]
    fn every_kind_asks_for_what_its_pods_really_get() {
        let lab = Lab::new();
        lab.api.create(&node("a", "16", "64Gi"));
        let rule = json!({"type": "Container", "default": {"cpu": "1"}, "defaultRequest": {"cpu": "70m"}, "max": {"memory": "1Gi"}});
        lab.create(
            &json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "r"}, "spec": {"limits": [rule]}}),
        );
        let containers = [container("bare", json!({})), container("capped", json!({"limits": {"cpu": "200m"}}))];
        let template = |app| pod_template(app, "0", "0").with(json!({"spec": {"containers": containers}}));
        let job = |app| json!({"parallelism": 2, "template": template(app).with(json!({"spec": {"restartPolicy": "Never"}}))});
        let object = |version, kind, name, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec});
        lab.create(&workload("Deployment", "deploy", template("deploy")).with(json!({"spec": {"replicas": 3}})));
        for (kind, name) in [("StatefulSet", "sts"), ("DaemonSet", "ds"), ("ReplicaSet", "rs")] {
            lab.create(&workload(kind, name, template(name)));
        }
        lab.create(&object("v1", "ReplicationController", "rc", json!({"template": template("rc")})));
        lab.create(&object("batch/v1", "Job", "job", job("job")));
        lab.create(&object(
            "batch/v1",
            "CronJob",
            "cj",
            json!({"schedule": "0 0 31 2 *", "jobTemplate": {"spec": job("cj")}}),
        ));
        let listed = || lab.run("workloads -o json").ok().items();
        eventually("all are ready", || {
            listed().iter().all(|row| row["ready"].is_null() || row["ready"] != 0 && row["ready"] == row["replicas"])
        });

        let rows = listed();
        let replicas: Value = rows.iter().map(|row| (row["name"].as_str().unwrap(), row["replicas"].clone())).collect();
        assert_eq!(replicas, json!({"cj": 2, "ds": 1, "deploy": 3, "job": 2, "rs": 1, "rc": 1, "sts": 1}));
        let real = &lab.run("nodes -o json").ok().items()[0];
        for (field, resource) in [("requests", "cpu"), ("requests", "memory"), ("limits", "cpu"), ("limits", "memory")]
        {
            let running = rows.iter().filter(|row| row["kind"] != "CronJob");
            let total: i64 = running.map(|row| row["total"][field][resource].as_i64().unwrap()).sum();
            assert_eq!(total, real[field][resource], "{field}.{resource}");
        }
        assert!(rows.iter().all(|row| row["perPod"]["requests"]["cpu"] == 270 && row["defaulted"] == true));
        assert_eq!(lab.run("workloads --include-owned -o json").ok().items().len(), 8);
        assert_eq!(lab.run("workloads --kind rs -l app=deploy -o json").ok().items().len(), 1);
    }
}
