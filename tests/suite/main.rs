//! Tests on real processes, real signals and the real Prometheus. One binary, so that it links once.

mod support;

mod commands;

mod deploy;

mod node;

mod runner;

mod page;

mod hub;

mod wrapper;
