#[derive(clap::Subcommand)]
pub enum Command {}
