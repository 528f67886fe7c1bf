//! The one HTTP retry policy: which answers are worth another attempt, how long to pause, and when to give up.

use std::time::Duration;

use http::HeaderMap;
use http::header::RETRY_AFTER;
use tokio::time::{Instant, sleep};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// Up to this much is added to each pause, so that requests which were throttled together do not return together.
const MAX_JITTER_MILLIS: u64 = 100;
const MAX_RETRIES: u32 = 5;
/// A server that sends `Retry-After` expects to recover, so it gets more attempts, as in client-go.
const MAX_RETRIES_WITH_RETRY_AFTER: u32 = 10;
const MAX_TOTAL_TIME: Duration = Duration::from_secs(45);

/// Whether a failed request should be sent again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Retry {
    Never,
    WithBackoff,
    /// The server asked for this pause with `Retry-After`.
    After(Duration),
}

impl Retry {
    pub fn with_backoff_if(condition: bool) -> Self {
        if condition { Self::WithBackoff } else { Self::Never }
    }

    /// Judges an answer by its status. After a 429 the server has done nothing. After a 5xx it may have done
    /// the work, so only an idempotent request is sent again.
    pub fn for_status(status: u16, retry_after: Option<Duration>, is_idempotent: bool) -> Self {
        let is_safe = status == 429 || is_idempotent && matches!(status, 500 | 502..=504);
        match retry_after {
            Some(pause) if is_safe => Self::After(pause),
            _ => Self::with_backoff_if(is_safe),
        }
    }

    /// The pause before the next attempt, or `None` if there is to be none.
    fn pause(self, retries_so_far: u32) -> Option<Duration> {
        match self {
            Self::WithBackoff if retries_so_far < MAX_RETRIES => Some(FIRST_PAUSE * 2u32.pow(retries_so_far)),
            Self::After(pause) if retries_so_far < MAX_RETRIES_WITH_RETRY_AFTER => Some(pause.max(FIRST_PAUSE)),
            _ => None,
        }
    }
}

/// The `Retry-After` header of an answer, if it is given in seconds.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds: u32 = headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}

/// Counts the retries of one request.
pub struct Retries {
    so_far: u32,
    deadline: Instant,
}

impl Retries {
    /// Call this before the first attempt. `timeout` can only shorten the time allowed for retries.
    pub fn start(timeout: Option<Duration>) -> Self {
        Self { so_far: 0, deadline: Instant::now() + timeout.unwrap_or(MAX_TOTAL_TIME).min(MAX_TOTAL_TIME) }
    }

    /// Pauses and returns true if the request should be sent again. Otherwise it returns false at once.
    pub async fn pause(&mut self, retry: Retry) -> bool {
        let Some(pause) = retry.pause(self.so_far) else { return false };
        if Instant::now() + pause >= self.deadline {
            return false;
        }
        sleep(pause + Duration::from_millis(fastrand::u64(..MAX_JITTER_MILLIS))).await;
        self.so_far += 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_retried_only_where_that_is_safe_and_may_help() {
        let asked = Duration::from_secs(3);
        for (status, retry_after, is_idempotent, expected) in [
            (429, None, false, Retry::WithBackoff),
            (429, Some(asked), false, Retry::After(asked)),
            (503, Some(asked), true, Retry::After(asked)),
            (503, Some(asked), false, Retry::Never),
            (500, None, true, Retry::WithBackoff),
            (501, None, true, Retry::Never),
            (403, Some(asked), true, Retry::Never),
        ] {
            assert_eq!(Retry::for_status(status, retry_after, is_idempotent), expected, "{status} {is_idempotent}");
        }
    }

    #[test]
    fn pauses_double_and_end() {
        let pauses = |retry: Retry| (0..).map_while(|n| retry.pause(n)).map(|p| p.as_millis()).collect::<Vec<_>>();
        assert_eq!(pauses(Retry::WithBackoff), [200, 400, 800, 1600, 3200]);
        assert_eq!(pauses(Retry::After(Duration::ZERO)), [200; 10]);
        assert_eq!(pauses(Retry::Never), [0; 0]);
    }
}
