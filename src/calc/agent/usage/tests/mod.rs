mod causes;
mod closed_loop;
mod fleet;
mod kubelets;
mod laws;
mod pods;
mod rules;
mod world;
