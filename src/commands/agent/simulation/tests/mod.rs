//! Seeded runs of the real commands. The world checks the budget at every tick, and these check how each run ends.

mod checks;
mod promise;
mod sizes;
