mod fleet;
mod laws;
mod pods;
mod rules;
