//! Real services, stopped idle and busy, under `run` and `check`. The report must count what their clients saw.

mod apps;
mod proxies;
mod service;
mod stores;
