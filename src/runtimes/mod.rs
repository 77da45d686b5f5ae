//! What differs from one language's runtime to the next.

#[cfg(feature = "cli")]
pub mod node;
