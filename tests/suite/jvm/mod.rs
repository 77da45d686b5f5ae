//! The JVM's agent and thread dumps, on real JVMs.

mod agent;
mod causes;
mod dumps;
mod harmless;
mod libraries;
mod loading;
mod rig;
mod standalone;
