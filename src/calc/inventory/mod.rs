//! What runs where, and how full it is.

pub mod mask;
