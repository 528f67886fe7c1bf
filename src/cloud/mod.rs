//! Where instances come from: files, or Alibaba Cloud's ECS.

mod csv_rows;
pub mod demo;
pub mod ecs;
pub mod files;
mod own;
mod vendors;
