//! What a kubelet serves at /metrics/cadvisor.

use std::fmt::Write;

/// A container, or with an empty name a whole pod.
#[derive(Clone)]
pub struct Cgroup {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub hours: f64,
    /// The average since its start.
    pub millicores: f64,
    /// In MiB: what it holds now, the page cache beside that, and the peak of both together.
    pub held: f64,
    pub cache: f64,
    pub peak: f64,
}

/// The series that say nothing about a size, and how many samples each has for a cgroup.
const OTHERS: &str = "blkio_device_usage_total:4 cpu_load_average_10s cpu_load_d_average_10s cpu_system_seconds_total \
    cpu_user_seconds_total cpu_cfs_throttled_seconds_total file_descriptors fs_inodes_free fs_inodes_total fs_io_current \
    fs_io_time_seconds_total fs_limit_bytes fs_reads_bytes_total:2 fs_reads_total:2 fs_usage_bytes fs_writes_bytes_total:2 \
    fs_writes_total:2 last_seen memory_failcnt memory_failures_total:4 memory_kernel_usage memory_mapped_file memory_rss \
    memory_swap memory_total_inactive_file_bytes oom_events_total pressure_cpu_stalled_seconds_total \
    pressure_cpu_waiting_seconds_total pressure_io_stalled_seconds_total pressure_io_waiting_seconds_total \
    pressure_memory_waiting_seconds_total processes sockets spec_cpu_period spec_cpu_shares spec_memory_limit_bytes \
    spec_memory_reservation_limit_bytes spec_memory_swap_limit_bytes tasks_state:5 threads threads_max ulimits_soft";

pub fn text(cgroups: &[Cgroup]) -> String {
    const MI: f64 = 1_048_576.0;
    let now = jiff::Timestamp::now();
    type Value<'a> = &'a dyn Fn(&Cgroup) -> f64;
    let sizes: [(&str, Value); 10] = [
        ("cpu_cfs_periods_total", &|own| own.hours * 36_000.0),
        ("cpu_cfs_throttled_periods_total", &|_| 0.0),
        ("cpu_usage_seconds_total", &|own| own.millicores * own.hours * 3.6),
        ("memory_cache", &|own| own.cache * MI),
        ("memory_max_usage_bytes", &|own| own.peak * MI),
        ("memory_total_active_file_bytes", &|own| own.cache * MI),
        ("memory_usage_bytes", &|own| (own.held + own.cache) * MI),
        ("memory_working_set_bytes", &|own| (own.held + own.cache) * MI),
        ("pressure_memory_stalled_seconds_total", &|_| 0.0),
        ("start_time_seconds", &|own| now.as_second() as f64 - own.hours * 3600.0),
    ];
    let others = OTHERS.split_whitespace().map(|series| series.split_once(':').unwrap_or((series, "1")));
    let others = others.map(|(series, samples)| (series, samples.parse().unwrap(), &(|_: &Cgroup| 1.0) as Value));
    let mut text = String::new();
    for (series, samples, value) in sizes.into_iter().map(|(series, value)| (series, 1, value)).chain(others) {
        writeln!(text, "# HELP container_{series} A series.\n# TYPE container_{series} gauge").unwrap();
        for (index, own) in cgroups.iter().enumerate().flat_map(|cgroup| std::iter::repeat_n(cgroup, samples)) {
            let Cgroup { namespace, pod, container, .. } = own;
            writeln!(
                text,
                "container_{series}{{container=\"{container}\",id=\"/kubepods.slice/kubepods-burstable.slice/kubepods-\
                 burstable-pod{index:036}.slice/cri-containerd-{index:064}.scope\",image=\"registry.example/app:1\",\
                 name=\"{index:064}\",namespace=\"{namespace}\",pod=\"{pod}\"}} {:e} {}",
                value(own),
                now.as_second() * 1000
            )
            .unwrap();
        }
    }
    text
}
