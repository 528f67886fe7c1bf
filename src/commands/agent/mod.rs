use anyhow::Result;

use super::{Outcome, Source};
use crate::cli::agent::Command;

pub async fn run(command: Command, _source: &Source) -> Result<Outcome> {
    match command {}
}
