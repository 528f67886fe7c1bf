//! `watch`. The tests of `--watch` are with the commands that take it.

mod answers;
mod floods;
mod gaps;
mod handlers;
mod printing;
