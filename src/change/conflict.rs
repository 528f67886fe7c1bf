//! The one retry after a conflict, which means that someone else wrote the object since we read it.

use anyhow::Result;

use crate::error::api::{ErrorKind, kind_of};

/// As many as client-go's `DefaultRetry` makes.
pub const DEFAULT_RETRIES: usize = 5;

/// Calls `attempt` again after each conflict, at most `retries` times, and returns its last result.
///
/// `attempt` is told whether it is a retry. It must then read the object again and check that the write is still
/// the one that the user agreed to.
pub async fn retry_on_conflict<T>(retries: usize, mut attempt: impl AsyncFnMut(bool) -> Result<T>) -> Result<T> {
    let mut result = attempt(false).await;
    for _ in 0..retries {
        match &result {
            Err(error) if kind_of(error) == Some(ErrorKind::Conflict) => result = attempt(true).await,
            _ => break,
        }
    }
    result
}
