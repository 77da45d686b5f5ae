//! The Node preload, which records a shutdown from inside an unmodified app.

mod bundle;

pub use bundle::source;
