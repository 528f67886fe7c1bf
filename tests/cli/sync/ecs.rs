//! `--provider alibaba`, always with the endpoint of a server on loopback.

use serde_json::{Value, json};

use super::ecs_server::{self, Ecs, KEY_ID, SECRET, TOKEN, error};
use super::machines::*;
use crate::support::objects::With;
use crate::support::{Run, Sandbox};

const KEY: [(&str, &str); 3] = [
    ("ALIBABA_CLOUD_ACCESS_KEY_ID", KEY_ID),
    ("ALIBABA_CLOUD_ACCESS_KEY_SECRET", SECRET),
    ("ALIBABA_CLOUD_SECURITY_TOKEN", TOKEN),
];
const OFFLINE: &str = "--snapshot cluster.json";

fn node(number: usize, ready: &str) -> Value {
    aws_node(number, ready).with(json!({"spec": {"providerID": format!("cn-beijing.i-{number}")}}))
}

fn sandbox(nodes: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_list("cluster.json", nodes);
    sandbox
}

#[track_caller]
fn sync(sandbox: &Sandbox, ecs: &Ecs, flags: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = sandbox.command(&format!("sync-nodes --provider alibaba --endpoint {} {flags}", ecs.url));
    Run::of(command.envs(variables.iter().copied())).never_says(KEY_ID).never_says(SECRET).never_says(TOKEN)
}

#[test]
fn ids_are_asked_for_fifty_at_a_time_in_their_own_region_and_every_page_is_read() {
    let mut nodes: Vec<_> = (1..=120).map(|number| node(number, "True")).collect();
    nodes.push(node(121, "True").with(json!({"spec": {"providerID": "alicloud://cn-wuhan.i-121"}})));
    let mut instances: Vec<_> = (1..=122).map(aliyun).collect();
    instances[120]["RegionId"] = "cn-wuhan".into();
    let ecs = ecs_server::start(instances, |_| None);
    let run = sync(&sandbox(&nodes), &ecs, &format!("{OFFLINE} -o json"), &KEY).ok();
    assert_eq!(run.items().iter().filter(|item| item["action"] == "update").count(), 121);
    assert_eq!(run.json()["unjoined"][0]["instance"], "i-122");

    let calls = ecs.calls.lock().unwrap();
    let first_pages = calls.iter().filter(|call| call.contains_key("InstanceIds") && !call.contains_key("NextToken"));
    let mut batches: Vec<_> =
        first_pages.map(|call| (call["RegionId"].as_str(), call["InstanceIds"].split(',').count())).collect();
    batches.sort_unstable();
    assert_eq!(batches, [("cn-beijing", 20), ("cn-beijing", 50), ("cn-beijing", 50), ("cn-wuhan", 1)]);
}

#[test]
fn throttling_and_passing_faults_are_waited_out() {
    let faults = [(400, error("Throttling.User")), (503, "<html>".into()), (200, r#"{"Instances": {"#.into())];
    let ecs = ecs_server::start(vec![aliyun(1)], move |call| faults.get(call).cloned());
    sync(&sandbox(&[node(1, "True")]), &ecs, OFFLINE, &KEY).ok().says("1 to update");
}

#[test]
fn endless_throttling_ends_after_five_retries() {
    let ecs = ecs_server::start(Vec::new(), |_| Some((429, error("Throttling"))));
    sync(&sandbox(&[node(1, "True")]), &ecs, OFFLINE, &KEY).exits(2).says("ECS answered Throttling (request R-1)");
    assert_eq!(ecs.calls.lock().unwrap().len(), 6);
}

#[test]
fn a_bad_answer_is_an_error_that_shows_no_secret() {
    for (status, body, message) in [
        (403, error("Forbidden.RAM"), "allow the key ecs:DescribeInstances"),
        (400, error(TOKEN), "ECS answered 400 Bad Request"),
        (400, format!("<p>{TOKEN}</p>"), "ECS answered 400 Bad Request"),
        (200, error("Odd"), "is no list of instances"),
        (200, json!({"Instances": {"Instance": []}, "NextToken": "again"}).to_string(), "has no last page"),
    ] {
        let ecs = ecs_server::start(Vec::new(), move |_| Some((status, body.clone())));
        sync(&sandbox(&[node(1, "True")]), &ecs, OFFLINE, &KEY).exits(2).says("instances of cn-beijing").says(message);
    }
}

#[test]
fn the_key_comes_from_the_variables_or_a_profile() {
    let (sandbox, ecs) = (sandbox(&[new_node(1)]), ecs_server::start(vec![aliyun(1)], |_| None));
    sync(&sandbox, &ecs, OFFLINE, &[]).exits(2).says("no credentials for Alibaba Cloud");
    let good = json!({"name": "good", "mode": "AK", "access_key_id": KEY_ID, "access_key_secret": SECRET, "region_id": "cn-beijing"});
    let profiles = [
        good.clone().with(json!({"name": "sts", "mode": "StsToken", "sts_token": TOKEN})),
        good.clone().with(json!({"name": "wrong", "access_key_secret": "another"})),
        good.clone().with(json!({"name": "role", "mode": "RamRoleArn"})),
        good,
    ];
    let config = json!({"current": "good", "profiles": profiles}).to_string();
    sandbox.write(".aliyun/config.json", &config);
    let older = [
        ("ALICLOUD_ACCESS_KEY_ID", KEY_ID),
        ("ALICLOUD_ACCESS_KEY_SECRET", SECRET),
        ("ALICLOUD_REGION_ID", "cn-beijing"),
    ];
    for (flags, variables, code, text) in [
        ("", &[][..], 0, "1 to update"),
        ("--profile sts", &[], 0, "1 to update"),
        ("", &older, 0, "1 to update"),
        ("--region cn-beijing", &KEY, 0, "1 to update"),
        ("", &KEY, 2, "pass --region"),
        ("--region a.example/", &KEY, 2, "is not a region"),
        ("", &KEY[..1], 2, "needs both its ID and its secret"),
        ("--profile wrong", &KEY, 2, "SignatureDoesNotMatch"),
        ("", &[("ALIBABA_CLOUD_PROFILE", "role")], 2, "has the mode RamRoleArn"),
        ("--profile other", &[], 2, "has no profile \"other\""),
    ] {
        sync(&sandbox, &ecs, &format!("{OFFLINE} {flags}"), variables).exits(code).says(text);
    }
    sandbox.write(".aliyun/config.json", &config[..config.len() - 9]);
    sync(&sandbox, &ecs, OFFLINE, &[]).exits(2).says("is not valid JSON at line 1");
}

mod live {
    use super::*;

    #[test]
    fn nodes_are_initialized_and_pruned_and_a_second_run_writes_nothing() {
        let lab = lab_with(&[new_node(1), node(2, "True"), node(3, "Unknown")]);
        let ecs = ecs_server::start(vec![aliyun(1), aliyun(2)], |_| None);
        sync(&lab, &ecs, "--prune --yes", &KEY).ok().says("node/node-1 initialized").says("node/node-3 deleted");
        assert_eq!(lab.api.get(&node_path(1))["spec"], json!({"providerID": "cn-beijing.i-1"}));
        assert_eq!(names(&lab), ["node-1", "node-2"]);
        writes_nothing(&lab, || sync(&lab, &ecs, "--prune --yes", &KEY).ok().says("2 in sync"));
    }

    #[test]
    fn a_node_that_uses_an_ipv6_or_a_secondary_address_is_initialized() {
        let cases = [(1, "10.0.0.1,fd00::1"), (2, "fd00::2"), (3, "10.0.1.3")];
        let node = |(number, ips): (usize, &str)| {
            let annotations = json!({"alpha.kubernetes.io/provided-node-ip": ips});
            let provider_id = (number == 3).then_some("cn-beijing.i-3");
            new_node(number).with(json!({
                "metadata": {"annotations": annotations}, "spec": {"providerID": provider_id}, "status": {"addresses": []},
            }))
        };
        // Without a cluster tag, an instance is found only by its ID or its address.
        let instance = |(number, _)| {
            aliyun(number).with(json!({"Tags": {"Tag": []}, "NetworkInterfaces": {"NetworkInterface": [{
                "Type": "Primary",
                "Ipv6Sets": {"Ipv6Set": [{"Ipv6Address": format!("fd00::{number}")}]},
                "PrivateIpSets": {"PrivateIpSet": [{"PrivateIpAddress": format!("10.0.1.{number}"), "Primary": false}]},
            }]}}))
        };
        let (lab, ecs) = (lab_with(&cases.map(node)), ecs_server::start(cases.map(instance).into(), |_| None));
        sync(&lab, &ecs, "--yes", &KEY).ok();
        for (number, ips) in cases {
            let addresses = lab.api.get(&node_path(number))["status"]["addresses"].take();
            let internal = addresses.as_array().unwrap().iter().filter(|entry| entry["type"] == "InternalIP");
            let internal: Vec<_> = internal.filter_map(|entry| entry["address"].as_str()).collect();
            assert_eq!((internal.join(","), is_uninitialized(&lab, number)), (ips.into(), false));
        }
        writes_nothing(&lab, || sync(&lab, &ecs, "--yes", &KEY).ok().says("3 in sync"));
    }

    #[test]
    fn a_lookup_that_is_empty_or_fails_at_any_point_deletes_nothing() {
        let lab = lab_with(&[node(1, "Unknown"), node(2, "Unknown"), node(3, "True")]);
        let flags = "--prune --max-deletes 9 --yes";
        let empty = ecs_server::start(Vec::new(), |_| None);
        writes_nothing(&lab, || sync(&lab, &empty, flags, &KEY).exits(2).says("without ecs:DescribeInstances"));
        // One call by ID and two pages by tag make the plan; the same three check it before the deletion.
        for failing in 0..6 {
            let fault = move |call| (call == failing).then(|| (403, error("InvalidSecurityToken.Expired")));
            let ecs = ecs_server::start((3..40).map(aliyun).collect(), fault);
            sync(&lab, &ecs, flags, &KEY).exits(2).says("get a new security token");
            assert_eq!(names(&lab).len(), 3, "call {failing}");
        }
    }
}
