//! Seeded mixes of commands, kills, nodes that join, leave and die, and failing pods, on a real control plane.
//! `simulation::tests::promise` runs many more seeds in memory.

mod live {
    use std::thread;
    use std::time::Duration;

    use fastrand::Rng;

    use super::super::killing::{expire_lease, run_until_write};
    use super::super::*;

    const BUDGET: usize = 3;
    const COMMANDS: usize = 6;

    /// Accidents happen only to two extra nodes, so that each outage on the others is a run's doing.
    struct Accidents<'a> {
        lab: &'a Lab,
        random: Rng,
        nodes: Vec<String>,
        joined: usize,
    }

    impl Accidents<'_> {
        fn have_one(&mut self) {
            let node = self.random.choice(&self.nodes).cloned();
            match (node, self.random.usize(..6)) {
                (Some(node), 0) => self.lab.kill_node(&node),
                (Some(node), 1) => self.lab.fail_every_pod_on(&node),
                (Some(node), 2) => self.lab.repair_node(&node),
                (Some(node), choice) if choice == 3 || self.nodes.len() == 2 => {
                    self.nodes.retain(|other| *other != node);
                    self.lab.delete_node(&node);
                }
                _ => {
                    let instance_type = self.random.choice(MACHINES).unwrap().0;
                    self.joined += 1;
                    self.nodes.push(format!("{instance_type}-extra{}", self.joined));
                    self.lab.api.create(&machine(self.nodes.last().unwrap(), instance_type));
                }
            }
        }
    }

    fn run_a_command(lab: &Lab, random: &mut Rng) {
        let image = random.choice(["1", "2", "3", "broken"]).unwrap();
        lab.save_agent(&with_max_unavailable(agent(image), BUDGET));
        let commands = [
            "apply -f agent.json --preset kubescape --force",
            "apply -f agent.json --preset kubescape --force --prune",
            "apply daemonset/agent --preset kubescape --force",
            "apply daemonset/agent --preset kubescape --force --group-by kubernetes.io/os",
            "revert agent",
            "restart agent",
        ];
        let command = format!("{} --yes --timeout 4s", random.choice(commands).unwrap());
        let cut = random.bool().then(|| random.usize(1..25));
        println!("{command}, with the image {image}, killed at {cut:?}");
        if let Some(cut) = cut {
            if run_until_write(lab, &command, cut).is_none() {
                expire_lease(lab);
            }
            return;
        }
        let run = lab.run(&command);
        println!("{run}");
        // A run that finds the handover of a killed one can refuse too, and then says what that one has left.
        let has_changed = run.stderr.contains("agent now has") && !run.stderr.contains("nothing was changed");
        let has_refused = run.code == 2 && !has_changed;
        if run.code == 0 {
            lab.assert_tidy();
        } else if !has_refused {
            run.exits(2).says("a new node gets an agent");
            lab.assert_covered();
        }
    }

    fn play(seed: u64) {
        let lab = Lab::running(&with_max_unavailable(agent("1"), BUDGET));
        let mut accidents = Accidents { lab: &lab, random: Rng::with_seed(seed), nodes: Vec::new(), joined: 0 };
        let mut random = accidents.random.fork();
        lab.assert_within_budget(BUDGET, || {
            thread::scope(|scope| {
                let commands = scope.spawn(|| (0..COMMANDS).for_each(|_| run_a_command(&lab, &mut random)));
                while !commands.is_finished() {
                    accidents.have_one();
                    thread::sleep(Duration::from_millis(1500));
                }
            });
            accidents.nodes.iter().for_each(|node| lab.delete_node(node));
            lab.kubectl("delete pods --field-selector spec.nodeName= --force").ok();
            lab.save_agent(&with_max_unavailable(agent("good"), BUDGET));
            lab.run("apply -f agent.json --preset kubescape --keep-rules=false --yes --force --prune").ok();
            lab.assert_sizes(6, size_of_type);
            lab.run("revert agent --yes").ok();
        });
        assert_eq!((lab.daemon_set_names(), lab.pods_with_image("good")), (vec!["agent".to_owned()], 6));
        lab.assert_tidy();
    }

    #[test]
    fn the_promise_holds_for_a_few_seeds() {
        for seed in 1..=3 {
            println!("seed {seed}");
            play(seed);
        }
    }
}
