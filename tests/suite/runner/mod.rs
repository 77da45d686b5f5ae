//! The Rust runner.
