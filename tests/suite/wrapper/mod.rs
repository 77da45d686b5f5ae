//! `lastgasp run`.

mod environment;
mod flags;
mod fleet;
mod harmless;
mod init;
mod nested;
mod overflow;
mod probe;
mod rescue;
mod scene;
mod secrets;
mod shipping;
mod stand_in;
mod terminal;
mod tls;
mod verdicts;
