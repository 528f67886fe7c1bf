//! From a manifest or a template, nodes and rules to one DaemonSet for each group.

mod companions;
pub mod kubescape;
pub mod post_render;
pub mod render;
pub mod template;
pub mod tera;
#[cfg(test)]
mod tests;
