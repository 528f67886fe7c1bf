//! How the evictions are shared out, and what a plan records.

use super::*;

#[test]
fn the_planner_shares_out_the_evictions() {
    let both = || [replicas("api", "aaa"), web("aaaaaa")].concat();
    for (case, objects, options, expected) in [
        ("an even workload is left out", web("aabc"), OPTIONS, ""),
        (
            "unless it is asked for",
            web("aabc"),
            Options { report_even: true, ..OPTIONS },
            "web: it is already as even as it can be",
        ),
        ("it stops once it is even", web("aaa"), OPTIONS, "web-3 a>b|c, web-2 a>c"),
        (
            "the rate caps a workload",
            web("aaaa"),
            Options { rate: 0.25, ..OPTIONS },
            "web-4 a>b|c, web: --rate allows 1 eviction a run",
        ),
        (
            "the most skewed workload goes first",
            both(),
            Options { max_evictions: Some(1), ..OPTIONS },
            "api: --max-evictions 1 is reached, web-6 a>b|c, web: --max-evictions 1 is reached",
        ),
        (
            "of two equally skewed, the first goes first",
            [replicas("api", "aa"), web("aa")].concat(),
            Options { max_evictions: Some(1), ..OPTIONS },
            "api-2 a>b|c, web: --max-evictions 1 is reached",
        ),
        (
            "a later workload sees the earlier moves",
            [replicas("api", "aa"), web("aa")].concat(),
            OPTIONS,
            "api-2 a>b|c, web-2 a>c",
        ),
    ] {
        assert_eq!(outcome(&snapshot(nodes("abc"), &objects), &options), expected, "{case}");
    }
}

#[test]
fn a_plan_counts_the_replicas_before_and_after() {
    let plan = plans(&snapshot(nodes("abc"), &web("aaaa")), &Options { rate: 0.25, ..OPTIONS }).remove(0);
    assert_eq!(json!([plan.before, plan.after]), json!([{"a": 4}, {"a": 3, "b": 1}]));
    assert_eq!((plan.replicas, plan.usable_nodes, plan.empty_nodes), (4, 3, [2, 1]));
}

#[test]
fn the_rate_rounds_down_but_allows_one_eviction() {
    for (case, rate, replicas, expected) in [
        ("a whole share", 0.25, 8, 2),
        ("rounded down", 0.25, 11, 2),
        ("at least one", 0.01, 2, 1),
        ("a product that is inexact in floating point", 0.29, 100, 29),
    ] {
        assert_eq!(Options { rate, ..OPTIONS }.allowance(replicas), expected, "{case}");
    }
}
