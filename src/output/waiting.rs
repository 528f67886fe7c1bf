//! Shows that a slow server is being waited for.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::progress::Progress;

const FIRST_LINE: Duration = Duration::from_secs(5);
const BETWEEN_LINES: Duration = Duration::from_secs(20);

/// Shows that the work is under way: by a spinner on a terminal, and elsewhere by a line now and then.
pub async fn while_waiting_for<T>(what: &str, work: impl Future<Output = T>) -> T {
    waiting_for(what, std::io::stderr().is_terminal(), work).await
}

/// A program may ask something on the terminal, which a spinner would draw over.
pub async fn while_waiting_for_program<T>(what: &str, work: impl Future<Output = T>) -> T {
    waiting_for(what, false, work).await
}

async fn waiting_for<T>(what: &str, has_spinner: bool, work: impl Future<Output = T>) -> T {
    let show = async {
        let started = Instant::now();
        if has_spinner {
            let _spinner = Progress::spinner(format!("waiting for {what}")).await;
            return std::future::pending().await;
        }
        sleep(FIRST_LINE).await;
        loop {
            super::note(format!("Waiting for {what} ({}s).", started.elapsed().as_secs()));
            sleep(BETWEEN_LINES).await;
        }
    };
    tokio::select! {
        result = work => result,
        never = show => never,
    }
}
