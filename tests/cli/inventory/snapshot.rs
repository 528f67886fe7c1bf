use crate::support::Sandbox;

#[test]
fn a_file_that_cannot_be_written_is_refused_first() {
    for (arguments, expected) in
        [("no/such/folder.json", "cannot write no/such"), (".", "is a folder"), ("s --include secrets", "never saved")]
    {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("snapshot --demo {arguments}")).exits(2).says(expected);
        assert_eq!(sandbox.path().read_dir().unwrap().count(), 0);
    }
}

mod live {
    use serde_json::json;

    use crate::support::objects::*;
    use crate::support::proxy::Fault;
    use crate::support::{Lab, eventually};

    #[test]
    fn it_gives_the_live_answers_and_none_of_the_passwords() {
        let lab = Lab::new();
        lab.api.create(&machine("a", "m5.large"));
        let mut template = pod_template("web", "100m", "1Mi");
        let secrets =
            json!({"env": [{"name": "PASSWORD", "value": "hunter2"}], "args": ["hunter2"], "command": ["hunter2"]});
        json_patch::merge(&mut template["spec"]["containers"][0], &secrets);
        lab.write("web.json", workload("Deployment", "web", template).to_string());
        lab.kubectl("apply -f web.json").ok();
        lab.kubectl("create secret generic s --from-literal a=hunter2").ok();
        eventually("it is ready", || lab.run("workloads").stdout.contains("1/1"));

        let pod = lab.pods()[0]["metadata"]["name"].as_str().unwrap().to_owned();
        lab.write("dump.yaml", lab.kubectl("get nodes,pods,deploy,rs -A -o yaml").ok().says("hunter2").stdout);
        for file in ["s.json", "s.yaml"] {
            lab.run(&format!("snapshot {file}")).ok();
            let text = std::fs::read_to_string(lab.path().join(file)).unwrap();
            assert!(text.contains("kubectl-nodeagent/masked") && !text.contains("hunter2") && !text.contains("Secret"));
            lab.kubectl(&format!("label --local -f {file} a=b -o name")).ok().says("deployment.apps/web");
        }
        for command in ["nodes", "containers -A", "workloads -A", &format!("find-controller {pod}")] {
            let live = lab.run(&format!("{command} -o json")).ok().stdout;
            for file in ["s.json", "s.yaml", "dump.yaml"] {
                let saved = lab.run(&format!("{command} -o json -n {} --snapshot {file}", lab.namespace)).ok();
                assert_eq!(
                    (saved.stdout.as_str(), saved.stderr.as_str()),
                    (live.as_str(), ""),
                    "{command} from {file}"
                );
            }
        }

        let failing = lab.behind(|request| {
            if request.uri().path().ends_with("/cronjobs") { Fault::Status(400, "no") } else { Fault::None }
        });
        let earlier = failing.write("s.json", "earlier");
        failing.run("snapshot s.json").exits(2).says("nothing was saved");
        assert_eq!(std::fs::read_to_string(earlier).unwrap(), "earlier");
        assert_eq!(failing.path().read_dir().unwrap().count(), 1);
    }
}
