mod live {
    use crate::support::objects::*;
    use crate::support::proxy::Fault;
    use crate::support::{Lab, eventually};

    #[test]
    fn the_control_plane_runs_a_daemon_set() {
        for _ in 0..2 {
            let lab = Lab::new();
            lab.api.create(&machine("a", "m5.large"));
            lab.create(&workload("DaemonSet", "agent", pod_template("agent", "10m", "1Mi")));
            eventually("a pod is ready", || lab.pods().iter().any(is_ready));
            let proxied = lab.behind(|_| Fault::None);
            crate::support::Run::of(&mut proxied.program(crate::support::plane::PROGRAMS.join("kubectl"), "get pods"))
                .ok()
                .says("agent-");
        }
    }
}
