//! Picks a few containers' counters out of cAdvisor's text, which is megabytes for each node.
//!
//! The crates that parse Prometheus's text parse every sample, where we want one in a hundred, and some do not read
//! cAdvisor's timestamps. This passes over a line by its name.

use std::collections::BTreeMap;

use memchr::{memchr, memchr2};

use crate::calc::agent::usage::kubelets::Counters;

/// By namespace, pod and container. The container [`WHOLE_POD`] is the sum of the pod's, past and present.
pub type Containers = BTreeMap<[String; 3], Counters>;

pub const WHOLE_POD: &str = "";

type Field = fn(&mut Counters) -> &mut Option<f64>;
const CPU_TIME: &[u8] = b"container_cpu_usage_seconds_total";

fn field(series: &[u8]) -> Option<Field> {
    Some(match series {
        b"container_start_time_seconds" => |counters| &mut counters.started,
        CPU_TIME => |counters| &mut counters.cpu_time,
        b"container_cpu_cfs_periods_total" => |counters| &mut counters.cfs_periods,
        b"container_cpu_cfs_throttled_periods_total" => |counters| &mut counters.throttled_periods,
        b"container_pressure_memory_stalled_seconds_total" => |counters| &mut counters.memory_stalled_time,
        b"container_memory_working_set_bytes" => |counters| &mut counters.working_set,
        b"container_memory_usage_bytes" => |counters| &mut counters.usage,
        b"container_memory_max_usage_bytes" => |counters| &mut counters.max_usage,
        b"container_memory_cache" => |counters| &mut counters.cache,
        b"container_memory_total_active_file_bytes" => |counters| &mut counters.active_file,
        _ => return None,
    })
}

/// The labels that say whose a sample is. Their escapes are left as they are, since no name in Kubernetes has any.
#[derive(Default)]
struct Owner<'a> {
    namespace: &'a [u8],
    pod: &'a [u8],
    container: &'a [u8],
    /// The cgroup, which is another for each run of a container.
    id: &'a [u8],
}

/// Takes what follows the `{`. Also returns what follows the `}`.
fn labels(mut rest: &[u8]) -> Option<(Owner<'_>, &[u8])> {
    let mut owner = Owner::default();
    loop {
        rest = rest.strip_prefix(b",").unwrap_or(rest);
        if let Some(after) = rest.strip_prefix(b"}") {
            return Some((owner, after));
        }
        let start = memchr(b'"', rest)? + 1;
        let mut end = start + memchr2(b'"', b'\\', &rest[start..])?;
        while rest[end] == b'\\' {
            end += 2 + memchr2(b'"', b'\\', rest.get(end + 2..)?)?;
        }
        match &rest[..start - 1] {
            b"namespace=" => owner.namespace = &rest[start..end],
            b"pod=" => owner.pod = &rest[start..end],
            b"container=" => owner.container = &rest[start..end],
            b"id=" => owner.id = &rest[start..end],
            _ => {}
        }
        rest = &rest[end + 1..];
    }
}

pub struct Reader<'a> {
    /// The namespace and the name of each pod that is wanted.
    pods: &'a [(&'a str, &'a str)],
    /// By the pod's index, the container and the cgroup.
    runs: BTreeMap<(usize, Vec<u8>, Vec<u8>), Counters>,
}

impl<'a> Reader<'a> {
    pub fn new(pods: &'a [(&'a str, &'a str)]) -> Self {
        Self { pods, runs: BTreeMap::new() }
    }

    /// A line that is no sample of ours is passed over.
    pub fn add(&mut self, line: &[u8]) -> Option<()> {
        let (series, rest) = line.split_at(memchr(b'{', line)?);
        let (field, (owner, rest)) = (field(series)?, labels(&rest[1..])?);
        let is_owner =
            |(namespace, pod): &(&str, &str)| (pod.as_bytes(), namespace.as_bytes()) == (owner.pod, owner.namespace);
        let pod = self.pods.iter().position(is_owner)?;
        let container = if owner.container == b"POD" { WHOLE_POD.as_bytes() } else { owner.container };
        let mut numbers = str::from_utf8(rest).ok()?.split_ascii_whitespace().map(|text| text.parse::<f64>().ok());
        let value = numbers.next()?.filter(|value| value.is_finite() && *value >= 0.0)?;
        let counters = self.runs.entry((pod, container.to_vec(), owner.id.to_vec())).or_default();
        if series == CPU_TIME {
            // Under cgroup v1, there may be a sample for each core.
            *field(counters).get_or_insert(0.0) += value;
            counters.read_at = numbers.next().flatten().filter(|time| time.is_finite()).map(|time| time / 1e3);
        } else {
            *field(counters) = Some(value);
        }
        Some(())
    }

    /// The latest run of each container. One that has ended can be listed for a while.
    pub fn finish(self) -> Containers {
        let mut containers = Containers::new();
        for ((pod, container, _), counters) in self.runs {
            let (namespace, pod) = self.pods[pod];
            let key = [namespace.to_owned(), pod.to_owned(), String::from_utf8_lossy(&container).into_owned()];
            let latest = containers.entry(key).or_insert(counters);
            // The pod's sandbox has no name either, and holds less than the pod.
            let rank = |run: &Counters| if container.is_empty() { run.usage } else { run.started };
            if rank(&counters) > rank(latest) {
                *latest = counters;
            }
        }
        containers
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &[u8]) -> Containers {
        let mut reader = Reader::new(&[("ns", "agent")]);
        text.split_inclusive(|byte| *byte == b'\n').for_each(|line| _ = reader.add(line));
        reader.finish()
    }

    #[test]
    fn only_the_latest_run_of_a_wanted_container_counts() {
        let text = r#"# HELP container_memory_cache Bytes {of cache}.
container_cpu_usage_seconds_total{container="app",cpu="cpu00",id="/b",namespace="ns",pod="agent"} 1.5 1700000060000
container_cpu_usage_seconds_total{container="app",cpu="cpu01",id="/b",namespace="ns",pod="agent"} 2 1700000060000
container_cpu_usage_seconds_total{container="app",cpu="cpu00",id="/c",namespace="ns",pod="agent"} 99 1700000060000
container_memory_cache{container="app",id="/b",image="a\",pod=\"x\\",namespace="ns",pod="agent",} 1.048576e+06
container_memory_usage_bytes{container="",id="/pod",namespace="ns",pod="agent"} 7
container_memory_usage_bytes{container="",id="/pod/sandbox",namespace="ns",pod="agent"} 1
container_memory_cache{container="app",id="/b",namespace="other",pod="agent"} 7
container_memory_usage_bytes{container="app",id="/b",namespace="ns",pod="agent"} NaN
container_memory_usage_bytes_more{container="app",id="/b",namespace="ns",pod="agent"} 7
container_start_time_seconds{container="app",id="/b",namespace="ns",pod="agent"} 1.7e+09
container_start_time_seconds{container="app",id="/c",namespace="ns",pod="agent"} 1.6e+09
"#;
        let (started, read_at) = (Some(1.7e9), Some(1.7e9 + 60.0));
        let counters =
            Counters { started, read_at, cpu_time: Some(3.5), cache: Some(1_048_576.0), ..Counters::default() };
        let expected = [("app", counters), (WHOLE_POD, Counters { usage: Some(7.0), ..Counters::default() })];
        let expected = expected.map(|(container, counters)| (["ns", "agent", container].map(String::from), counters));
        assert_eq!(read(text.as_bytes()), expected.into());
    }

    proptest! {
        #![proptest_config(crate::fixtures::seeded(2000))]
        #[test]
        fn labels_that_name_no_wanted_pod_give_nothing(labels in r#"[a="\\,{} 1]{0,20}"#) {
            let line = ["container_memory_cache{", &labels].concat();
            prop_assert!(read(line.as_bytes()).is_empty());
        }
    }
}
