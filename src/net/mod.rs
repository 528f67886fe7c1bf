//! What every HTTP client here shares, whichever service it talks to.

pub mod client;
pub mod proxy;
pub mod retry;
