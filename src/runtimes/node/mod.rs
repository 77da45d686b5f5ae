//! The Node preload, which records a shutdown from inside an unmodified app.

mod bundle;
mod hazards;
mod install;

pub use bundle::source;
pub use hazards::LaunchTexts;
pub use install::{Installed, install};
