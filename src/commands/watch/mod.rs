use anyhow::Result;

use super::{Outcome, Source};
use crate::cli::watch::Command;

pub async fn run(command: Command, _source: &Source) -> Result<Outcome> {
    match command {}
}
