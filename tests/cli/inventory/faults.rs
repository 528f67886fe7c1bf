mod live {
    use crate::support::Lab;
    use crate::support::objects::*;
    use crate::support::proxy::Fault;

    #[test]
    fn a_list_of_pods_is_whole_or_an_error() {
        let lab = Lab::new();
        lab.api.create(&node("a", "1", "1Gi"));
        for name in ["p", "q", "r"] {
            lab.create(&pod(name, "a", "100m", "1Mi"));
        }
        let failing = |times: usize, fault: fn() -> Fault| {
            let mut faults = std::iter::repeat_with(fault).take(times);
            lab.behind(move |request| match request.uri().path().ends_with("/pods") {
                true => faults.next().unwrap_or(Fault::None),
                false => Fault::None,
            })
        };
        let passing: [fn() -> Fault; 4] = [
            || Fault::ResetMidBody,
            || Fault::Throttle,
            || Fault::Status(503, "busy"),
            || Fault::Status(410, "expired"),
        ];
        for fault in passing {
            assert_eq!(failing(1, fault).run("nodes -o json").ok().items()[0]["requests"]["cpu"], 300);
        }
        let lasting: [(fn() -> Fault, &str); 3] = [
            (|| Fault::ResetMidBody, "broke"),
            (|| Fault::Stall, "timed out"),
            (|| Fault::Status(410, "expired"), "expired"),
        ];
        for (fault, expected) in lasting {
            assert_eq!(failing(usize::MAX, fault).run("nodes --request-timeout 3s").exits(2).says(expected).stdout, "");
        }
    }

    #[test]
    fn a_list_that_expires_between_pages_starts_afresh() {
        let lab = Lab::new();
        let account = |number: usize| serde_json::json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": format!("s{number}")}});
        (0..501).for_each(|number| drop(lab.create(&account(number))));
        let mut expired = Some(Fault::Status(410, "expired"));
        let expiring = lab.behind(move |request| {
            expired.take_if(|_| request.uri().to_string().contains("continue=")).unwrap_or(Fault::None)
        });
        let saved = expiring.run(&format!("snapshot -n {} --include serviceaccounts", lab.namespace)).ok().items();
        assert_eq!(saved.iter().filter(|object| object["kind"] == "ServiceAccount").count(), 501);
    }
}
