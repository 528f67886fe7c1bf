#[test]
fn it_needs_a_cluster() {
    crate::support::Sandbox::new().run("doctor --demo").exits(2).says("doctor needs a live cluster");
}

mod live {
    use serde_json::json;

    use super::super::user_with;
    use crate::support::Lab;

    #[test]
    fn each_missing_permission_is_named() {
        let lab = Lab::new();
        lab.run("doctor").ok().says("Server:      v1.").says("User:        admin").never_says(" no ");

        let list = |resources| json!([{"verbs": ["list"], "apiGroups": [""], "resources": resources}]);
        let user = user_with(&lab, list(["pods"]), list(["nodes"]));
        lab.run(&format!("doctor {user}")).exits(1).says("list pods cluster-wide").says("create pods/eviction");
        lab.run(&format!("doctor containers {user}"))
            .ok()
            .says("mostly")
            .says("list jobs.batch (for root controllers)");
        lab.run(&format!("doctor containers -A {user}")).exits(1);
        let verdict = &lab.run(&format!("doctor nodes -o json {user}")).exits(1).items()[0];
        let missing = json!({"scope": "cluster", "verb": "list", "group": "", "resource": "pods", "onlyFor": null});
        assert_eq!((&verdict["allowed"], &verdict["missing"][0]), (&json!(false), &missing));
    }
}
