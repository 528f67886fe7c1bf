//! Where instances come from: files, or Alibaba Cloud's ECS.

mod csv_rows;
pub mod demo;
pub mod ecs;
pub mod files;
mod plain_list;
mod vendors;
