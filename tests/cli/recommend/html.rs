//! `-o html`.

use super::*;

#[test]
fn the_page_has_the_totals_of_the_data_and_loads_nothing() {
    let run = |format: &str| Sandbox::new().run(&format!("recommend --demo -o {format}")).ok();
    let cost = run("json").json()["total"]["cost"].take();
    let amounts = [format!("${:.2}", cost["saving"].as_f64().unwrap()), format!("${}", cost["endingKills"])];
    for format in ["html", "markdown"] {
        let report = run(format).says("DaemonSet sizes in the demo cluster").says("2026-01-08");
        report.says(&amounts[0]).says(&amounts[1]).says("406 in all").says("page cache");
    }
    let page = run("html").says("request 1Gi → 131Mi").says("limit recommended 3110Mi");
    assert_eq!(page.stdout.matches("Over time").count(), 4 * 2);
    let page = page.stdout.replace("href=\"#", "");
    for reference in ["href", "src=", "url(", "@import", "<script", "<link", "://"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn names_from_the_cluster_stay_text() {
    const HOSTILE: &str = "\"'><script>alert(1)</script>{{ 7 }}&amp;";
    let sandbox = Sandbox::new();
    let saved = sandbox.run("snapshot --demo --usage").ok().stdout;
    let quoted = Value::from(HOSTILE).to_string();
    let renamed =
        |saved: String, key| saved.replace(&format!(r#""{key}":"trace-relay""#), &format!(r#""{key}":{quoted}"#));
    let saved = ["name", "container"].into_iter().fold(saved, renamed);
    let names = ["batch-1", "m6i.24xlarge", "the demo's made-up history"];
    let saved = names.iter().fold(saved, |saved, name| saved.replace(&format!("\"{name}\""), &quoted));
    sandbox.write("<b>.json", saved);
    let page =
        sandbox.run("recommend -A --snapshot '<b>.json' -o html").ok().never_says("<script").never_says("<b>.json");
    assert!(page.stdout.matches("&lt;script&gt;alert(1)").count() >= 6, "{page}");
    page.says(" on &quot;&#39;&gt;&lt;script").says("{{ 7 }}&amp;amp;").says("the snapshot &lt;b&gt;.json");
}
