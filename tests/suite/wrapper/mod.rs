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
mod stacks;
mod stand_in;
mod stop_signal;
mod systemd;
mod terminal;
mod tls;
mod unanswered;
mod verdicts;
