//! `sync-nodes`.

mod ecs;
mod ecs_server;
mod files;
mod machines;
mod plan;
mod prune;
mod update;
mod watching;
