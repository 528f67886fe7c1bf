//! `-o values`, with the real Helm.

mod live {
    use super::super::*;
    use crate::support::plane::program;

    const DAEMON_SET: &str = r#"apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata:
      labels: {app: agent}
      annotations: {random: "{{ randAlpha 8 }}"}
    spec:
      containers:
      - name: app
        image: registry.example/agent:{{ required "give a tag" .Values.tag }}
        resources: {{ toJson (.Values.agents.main.resources | default .Values.global.resources) }}
      - name: proxy
        image: registry.example/proxy:1
        resources: {{ PROXY }}
{{- if .Values.loop }}{{ range .Values.password }}{{ end }}{{ end }}
{{- if .Values.legacy.resources }}{{ fail "legacy.resources is gone" }}{{ end }}
"#;
    const OPERATOR: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  template: {spec: {containers: [{name: operator, resources: {{ toJson .Values.operator.resources }} }]}}
"#;
    const VALUES: &str =
        "global: {resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 1Gi, ephemeral-storage: 1Gi}}}
agents: {main: {resources: {}}, side.car: {proxyResources: {requests: {cpu: 300m, memory: 300Mi}}}, odd: {}}
operator: {resources: {}}
legacy: {resources: {}}
rbac: {resources: [pods]}
";
    const NESTED: &str = r#"toJson (index .Values.agents "side.car").proxyResources"#;

    /// A saved cluster in which the chart's two containers have usage.
    struct Charted {
        setup: Setup,
        helm: String,
    }

    impl Charted {
        fn new(helm: &str) -> Self {
            let charted = Self { setup: Setup::new(), helm: program(helm) };
            let Setup { sandbox, prometheus } = &charted.setup;
            sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: logs, version: 1.0.0}");
            sandbox.write("chart/values.yaml", VALUES);
            sandbox.write("chart/templates/operator.yaml", OPERATOR);
            sandbox.write("mine.yaml", "\u{feff}tag: 1\r\npassword: hunter2\r\n");
            charted.size_proxy_by(NESTED);
            let running = charted.render("").with(json!({"metadata": {"namespace": "default"}}));
            let nodes = placements().map(|(node, instance_type, ..)| machine(&node, instance_type));
            sandbox.write_list("cluster.json", &Vec::from_iter(nodes.chain([running])));
            write_history(prometheus, "default", &[]);
            for (node, _, pod, _) in placements() {
                let labels = [("namespace", "default"), ("pod", &pod), ("container", "proxy"), ("node", &node)];
                prometheus.write_usage(&labels, TWO_DAYS, |_| (10.0, 20.0));
            }
            charted
        }

        fn size_proxy_by(&self, expression: &str) {
            self.setup.sandbox.write("chart/templates/agent.yaml", DAEMON_SET.replace("PROXY", expression));
        }

        fn helm(&self, arguments: &str) -> Run {
            Run::of(&mut self.setup.sandbox.program(&self.helm, arguments)).ok()
        }

        fn render(&self, flags: &str) -> Value {
            let rendered = self.helm(&format!("template agent chart -s templates/agent.yaml --set tag=1 {flags}"));
            serde_saphyr::from_str(&rendered.stdout).unwrap()
        }

        fn values(&self, flags: &str) -> Run {
            let url = &self.setup.prometheus.url;
            let command = format!("recommend --snapshot cluster.json --window 2d --prometheus {url} -o values {flags}");
            Run::of(self.setup.sandbox.command(&command).env("HELM_BIN", &self.helm)).never_says("hunter2")
        }
    }

    #[test]
    fn nested_keys_of_two_containers_are_found_with_either_helm() {
        for helm in ["helm3", "helm4"] {
            let charted = Charted::new(helm);
            let run = charted.values("--chart chart --values mine.yaml").ok();
            let run = run.says("agents.main.resources for app, agents.side\\.car.proxyResources for proxy");
            charted.setup.sandbox.write("sizes.yaml", &run.stdout);
            let containers = charted.render("-f sizes.yaml")["spec"]["template"]["spec"]["containers"].take();
            let limits = json!({"memory": "1Gi", "ephemeral-storage": "1Gi"});
            assert_eq!(
                containers[0]["resources"],
                json!({"requests": {"cpu": "110m", "memory": "198Mi"}, "limits": limits})
            );
            assert_eq!(containers[1]["resources"], json!({"requests": {"cpu": "11m", "memory": "22Mi"}}));

            charted.helm("package chart");
            assert_eq!(charted.values("agent --chart logs-1.0.0.tgz --values mine.yaml").ok().stdout, run.stdout);
        }
    }

    #[test]
    fn a_container_without_a_key_of_its_own_is_named() {
        let charted = Charted::new("helm3");
        let run = |proxy: &str, flags: &str| {
            charted.size_proxy_by(proxy);
            charted.values(&format!("--chart chart --values mine.yaml {flags}"))
        };
        run("toJson dict", "").exits(2).says("no key for the resources of the container proxy").says("main:");
        run("toJson .Values.agents.odd.size", "").exits(2).says("--values-key proxy=PATH");
        run("toJson .Values.agents.odd.size", "--values-key proxy=agents.odd.size").ok().says("size:");
        run(NESTED, "--values-key proxy=agents.wrong").exits(2).says("does not give").never_says("main:");
        run(NESTED, "--values-key porxy=a").exits(2).says("they are app, proxy");
        run("toJson .Values.resources", "").ok().says("resources for proxy");
        run("toJson .Values.agents.main.resources", "").exits(2).says("has one key, agents.main.resources");
        run("toJson .Values.operator.resources", "")
            .exits(2)
            .says("would also size the container operator")
            .never_says("main:");
        let confirmed = "--values-key app=agents.main.resources --values-key proxy=operator.resources";
        run("toJson .Values.operator.resources", confirmed).ok().says("Warning: these values would also size");

        let custom = "apiVersion: x.example/v1\nkind: Scraper\nmetadata: {name: s}\nspec: {resources: {{ toJson .Values.agents.main.resources }} }";
        charted.setup.sandbox.write("chart/templates/custom.yaml", custom);
        run(NESTED, "").exits(2).says("would also size the container spec of scraper");

        charted.setup.sandbox.write("loop.yaml", "loop: true");
        charted.setup.sandbox.write("broken.yaml", "a: [\n");
        for (flags, message) in [
            ("--chart chart", "give a tag"),
            ("--chart chart --values mine.yaml --values loop.yaml", "MASKED"),
            ("--chart chart --values broken.yaml", "broken.yaml"),
            ("--chart mine.yaml", "not the archive of a chart"),
            ("--chart ./missing", "helm cannot read the chart ./missing"),
            ("", "--chart"),
        ] {
            assert_eq!(charted.values(flags).exits(2).says(message).stdout, "");
        }
    }
}
