//! The one gate. It decides what the user is told before a change, what needs their consent, and what is refused.
//!
//! [`sizes`], [`quota`] and [`admission`] judge each pod's size before and after, whatever the command or method.
//! [`objects`] and [`policy`] judge what is written, and [`unknown`] what the user may not read.

mod admission;
mod judge;
pub mod objects;
mod policy;
mod quota;
mod sizes;
mod unknown;

pub use judge::Gate;
