//! What every HTTP client here shares, whichever service it talks to.

pub mod certificate;
pub mod client;
mod connector;
pub mod proxy;
pub mod retry;
pub mod signing;
pub mod tls;
pub mod tls_failure;
pub mod url;
