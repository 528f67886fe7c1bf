//! SIGTERM, SIGHUP and Ctrl-C. The first asks the command to stop after its current step; the second ends it.

use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Handle};
use tokio::sync::{oneshot, watch};
use tokio::time::{sleep, timeout};

use crate::outcome::Outcome;
use crate::output;

/// A main thread that answers nothing for this long is stuck writing to a pipe that nobody reads.
const LONGEST_BLOCK: Duration = Duration::from_secs(5);
/// After a second signal, the main thread gets this long to end its handlers and give its account.
const EXIT_DELAY: Duration = Duration::from_secs(1);

/// Unit tests leave signals to the test runner.
static LISTENING: AtomicBool = AtomicBool::new(cfg!(test));
static SIGNALS: LazyLock<watch::Sender<u8>> = LazyLock::new(|| watch::Sender::new(0));

/// The error of a run that has stopped because it was asked to.
#[derive(Debug)]
pub struct Stopped;

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stopped on request")
    }
}

impl std::error::Error for Stopped {}

/// Call this where it is safe to stop.
pub fn ensure_not_stopped() -> Result<(), Stopped> {
    if stop_requested() { Err(Stopped) } else { Ok(()) }
}

/// Whether to stop before the next step. Always false outside [`gracefully`].
pub fn stop_requested() -> bool {
    *SIGNALS.borrow() > 0
}

/// Ends once a stop is requested, to cut a wait short. Never ends outside [`gracefully`].
pub async fn stopping() {
    signalled(1).await;
}

async fn signalled(times: u8) {
    // The sender is never dropped.
    let _ = SIGNALS.subscribe().wait_for(|count| *count >= times).await;
}

/// Runs `work`, which ends by itself once a stop is requested.
pub async fn gracefully<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // Under `--watch`, each pass runs inside an outer call, which is listening already.
    if LISTENING.swap(true, Ordering::Relaxed) {
        return work.await;
    }
    listen().await.context("cannot listen for signals")?;
    let second_signal = async {
        stopping().await;
        sleep(Duration::from_millis(300)).await;
        output::note("Finishing the current step. Press Ctrl-C again to stop at once.");
        signalled(2).await;
    };
    tokio::select! {
        outcome = work => outcome,
        () = second_signal => anyhow::bail!("stopped in the middle of a step; run the command again to finish it"),
    }
}

/// Listens on a thread of its own, because a full pipe on standard output blocks the main one.
async fn listen() -> Result<()> {
    let (main, (ready, listening)) = (Handle::current(), oneshot::channel());
    std::thread::Builder::new().spawn(move || -> std::io::Result<()> {
        Builder::new_current_thread().enable_all().build()?.block_on(async {
            let mut next_signal = signals()?;
            let _ = ready.send(());
            next_signal().await;
            SIGNALS.send_replace(1);
            let blocked = async {
                while timeout(LONGEST_BLOCK, main.spawn(async {})).await.is_ok() {
                    sleep(Duration::from_millis(200)).await;
                }
            };
            tokio::select! {
                () = next_signal() => {}
                () = blocked => {}
            }
            SIGNALS.send_replace(2);
            sleep(EXIT_DELAY).await;
            std::process::exit(Outcome::Failed as i32)
        })
    })?;
    Ok(listening.await?)
}

#[cfg(unix)]
fn signals() -> std::io::Result<impl AsyncFnMut()> {
    use futures::future::OptionFuture;
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // SAFETY: signal(2) with SIG_IGN installs no handler. It returns what was set, which is SIG_IGN under nohup.
    let is_under_nohup = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    let mut hangup = if is_under_nohup { None } else { Some(signal(SignalKind::hangup())?) };
    Ok(async move || {
        // A terminal that closes may send SIGHUP twice, so only the first one counts.
        let mut hangup = hangup.take();
        tokio::select! {
            Some(_) = OptionFuture::from(hangup.as_mut().map(|hangup| hangup.recv())) => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> std::io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
