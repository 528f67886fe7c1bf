//! The commands that size an agent and look after it.

pub mod apply;
mod ask;
mod batch;
mod change;
mod diff;
pub mod fit;
mod groups;
pub mod history;
pub mod input;
mod make_room;
mod measure;
pub mod named;
pub mod node_autoscalers;
pub mod observe;
mod planning;
pub mod policies;
pub mod post_render;
mod put_back;
pub mod read;
mod remove;
mod render;
mod report;
pub mod resize;
mod restart;
mod revert;
pub mod set_resources;
pub mod show;
mod status;
mod undo;
mod watching;

use anyhow::Result;

use crate::cli::agent::Command;
use crate::outcome::Outcome;
use crate::source::Source;

pub async fn run(command: Command, source: &Source) -> Result<Outcome> {
    match command {
        Command::Groups(args) => groups::run(&args, source).await,
        Command::Render(args) => render::run(&args, source).await,
        Command::PostRender(args) => post_render::run(&args, source).await,
        Command::Diff(args) if args.wanted.batch.is_given() => batch::diff(&args, source).await,
        Command::Apply(args) if args.wanted.batch.is_given() => batch::apply(&args, source).await,
        Command::Undo(args) if args.batch.is_given() => batch::undo(&args, source).await,
        Command::Undo(args) => undo::run(&args, source).await,
        Command::Diff(args) => diff::run(&args, source).await,
        Command::Apply(args) => apply::run(&args, source).await,
        Command::Status(args) => status::run(&args, source).await,
        Command::Restart(args) => restart::run(&args, source).await,
        Command::Revert(args) => revert::run(&args, source).await,
        Command::Remove(args) => remove::run(&args, source).await,
        Command::Resize(args) => resize::run(&args, source).await,
    }
}
