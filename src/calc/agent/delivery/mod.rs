//! The ways in which sizes reach an agent's pods. [`method`] lists them.
//!
//! To add a method:
//!
//! 1. Put the code that makes its objects in a new folder, beside [`split`] and [`policy`].
//! 2. Add a case to `Delivery` and to `Method`, in [`method`]. If users choose it with `--via`, add one to `Via`.
//! 3. Follow the compiler. The match that matters most is in `plan/draft.rs`, where the method says what it writes and
//!    what size a new pod then gets.
//! 4. If it needs a new kind of write, add an `Operation`. The compiler then asks for its text, its dry run and its
//!    request.
//! 5. If it leaves objects of its own in the cluster, add them to `AgentState`, as `Policies` is. The compiler cannot
//!    know of those: `stored_rules` and `status` must read them, and the other methods must delete them in
//!    `plan/draft.rs`.
//! 6. Add it to `src/simulation/tests/hazards.rs`, which takes every hazard through every command and method.
//!
//! The gate judges pod sizes, so a new method gets the checks of room, quota and limits.

pub mod agents;
pub mod container;
pub mod found;
pub mod in_place;
pub mod merging;
pub mod method;
pub mod patch;
pub mod policy;
pub mod split;
pub mod sync_waves;
pub mod values;
