//! Wall time, CPU time and peak memory of other programs.
//!
//! On Linux, a program's peak memory never reads lower than that of the benchmark which started it.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Figures {
    pub seconds: f64,
    cpu_seconds: f64,
    megabytes: f64,
}

/// Times the programs, and prints each time as a multiple of the first program's. After one round that warms the
/// caches, they take turns, so that a busy moment on the machine affects them all alike.
pub fn side_by_side(mut programs: Vec<(String, Command)>, rounds: usize) -> Vec<Figures> {
    let mut round = || programs.iter_mut().map(|(name, command)| run(name, command)).collect::<Vec<_>>();
    round();
    let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();
    let summary = |program: usize| {
        let sorted = |figure: fn(&Figures) -> f64| {
            let mut values: Vec<f64> = rounds.iter().map(|round| figure(&round[program])).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        Figures {
            seconds: sorted(|figures| figures.seconds)[rounds.len() / 2],
            cpu_seconds: sorted(|figures| figures.cpu_seconds)[rounds.len() / 2],
            megabytes: sorted(|figures| figures.megabytes)[rounds.len() - 1],
        }
    };
    let figures: Vec<Figures> = (0..programs.len()).map(summary).collect();
    println!();
    for ((name, _), Figures { seconds, cpu_seconds, megabytes }) in programs.iter().zip(&figures) {
        let ratio = seconds / figures[0].seconds;
        println!("  {name:<32.32} {seconds:>7.3} s {ratio:>6.2}x {cpu_seconds:>7.2} s CPU {megabytes:>6.0} MB");
    }
    figures
}

fn run(name: &str, command: &mut Command) -> Figures {
    let started = Instant::now();
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let (id, stderr) =
        spawned.map(|child| (child.id(), child.stderr)).unwrap_or_else(|error| panic!("{name}: {error}"));
    let (mut complaints, mut status) = (String::new(), 0);
    stderr.unwrap().read_to_string(&mut complaints).unwrap();
    // SAFETY: `rusage` is plain data, both pointers are valid for the call, and nothing else waits for the child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(id as libc::pid_t, &mut status, 0, &mut usage) > 0);
        usage
    };
    assert_eq!(status, 0, "{name} failed: {complaints}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Figures {
        seconds: started.elapsed().as_secs_f64(),
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        megabytes: usage.ru_maxrss as f64 * unit / 1e6,
    }
}
