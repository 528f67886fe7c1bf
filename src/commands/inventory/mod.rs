use anyhow::Result;

use super::{Outcome, Source};
use crate::cli::inventory::Command;

pub async fn run(command: Command, _source: &Source) -> Result<Outcome> {
    match command {}
}
