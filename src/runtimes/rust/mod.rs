//! Rust, whose facts come from the runner in this crate.

mod advice;

use super::{Runtime, Sees, UNKNOWN};

pub static RUNTIME: Runtime = Runtime {
    id: "rust",
    name: "Rust",
    // A runner's phases are in the order that its author chose.
    sees: Sees { order_of_hooks: false, unmarked_cleanup: false },
    launchers: &["cargo"],
    advice: advice::ADVICE,
    ..UNKNOWN
};
