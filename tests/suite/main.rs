//! Tests on real processes, real signals and the real Prometheus. One binary, so that it links once.

mod causes;
mod commands;
mod compiled;
mod deploy;
mod go;
mod hub;
mod jvm;
mod layers;
mod manual;
mod node;
mod page;
mod python;
mod reports;
mod runner;
mod services;
mod support;
mod wrapper;
