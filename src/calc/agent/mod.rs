//! One agent as several DaemonSets: their sizes, their manifests, and the way there from what runs now.

pub mod amount;
pub mod canonical;
pub mod family;
pub mod fit;
pub mod goal;
pub mod grouping;
pub mod handover;
pub mod kubescape;
pub mod manifest;
pub mod marks;
pub mod names;
pub mod plan;
pub mod record;
pub mod report;
pub mod resize;
pub mod risks;
pub mod rollout;
pub mod settings;
pub mod sizing;
pub mod split;
pub mod status;
pub mod step;
pub mod templated;

#[cfg(test)]
mod split_tests;
