mod live {
    use std::sync::mpsc;

    use crate::support::objects::*;
    use crate::support::plane::Options;
    use crate::support::proxy::Fault;
    use crate::support::{Lab, eventually};

    type MakeFault = fn() -> Fault;

    #[test]
    fn a_list_of_pods_is_whole_or_an_error() {
        let lab = Lab::new();
        lab.api.create(&node("a", "1", "1Gi"));
        for name in ["p", "q", "r"] {
            lab.create(&pod(name, "a", "100m", "1Mi"));
        }
        let failing = |times: usize, fault: MakeFault| {
            let mut faults = std::iter::repeat_with(fault).take(times);
            lab.behind(move |request| {
                if request.uri().path().ends_with("/pods") { faults.next().unwrap_or(Fault::None) } else { Fault::None }
            })
        };
        let transient: [MakeFault; 4] = [
            || Fault::ResetMidBody,
            || Fault::Throttle,
            || Fault::Status(503, "busy"),
            || Fault::Status(410, "expired"),
        ];
        for fault in transient {
            assert_eq!(failing(1, fault).run("nodes -o json").ok().items()[0]["requests"]["cpu"], 300);
        }
        let lasting: [(MakeFault, &str); 3] = [
            (|| Fault::ResetMidBody, "broke"),
            (|| Fault::Stall, "timed out"),
            (|| Fault::Status(410, "expired"), "expired"),
        ];
        for (fault, expected) in lasting {
            assert_eq!(failing(usize::MAX, fault).run("nodes --request-timeout 3s").exits(2).says(expected).stdout, "");
        }
    }

    #[test]
    fn a_long_list_counts_each_pod_once_whichever_way_it_comes() {
        let lab = Lab::dedicated(&Options { api_only: true, ..Options::default() });
        lab.api.create(&node("a", "1", "1Gi"));
        for number in 0..210 {
            lab.create(&pod(&format!("p{number}"), "a", "1m", "1Mi"));
        }
        eventually("the cache has caught up", || lab.api.list("/api/v1/pods?resourceVersion=0").len() == 210);
        let expired = || Fault::Status(410, "expired");
        for (expected, mut faults) in [
            ("first cache", vec![]),
            ("first cache next", vec![Fault::None, Fault::ResetMidBody]),
            (
                "first cache next first cache next",
                vec![Fault::None, Fault::Throttle, expired(), Fault::None, Fault::Throttle],
            ),
        ] {
            let (log, requests) = mpsc::channel();
            faults.reverse();
            let faulty = lab.behind(move |request| {
                let uri = request.uri().to_string();
                if !uri.contains("/pods?") {
                    return Fault::None;
                }
                let step = if uri.contains("resourceVersion=0") {
                    "cache"
                } else if uri.contains("continue=") {
                    "next"
                } else {
                    "first"
                };
                log.send(step).unwrap();
                faults.pop().unwrap_or(Fault::None)
            });
            assert_eq!(faulty.run("nodes -o json").ok().items()[0]["requests"]["cpu"], 210);
            assert_eq!(requests.try_iter().collect::<Vec<_>>().join(" "), expected);
        }
    }
}
