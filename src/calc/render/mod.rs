//! From manifests or a template, nodes and rules to one DaemonSet for each group. [`agents::render`] is the way in.

pub mod agents;
mod companions;
pub mod container;
pub mod post_render;
pub mod split;
pub mod template;
pub mod tera;
#[cfg(test)]
mod tests;
