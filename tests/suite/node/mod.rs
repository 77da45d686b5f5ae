//! The Node probe, the findings and `lastgasp check`, on real programs.

mod awaits;
mod cases;
mod check;
mod check_work;
mod correct;
mod counts;
mod faulty;
mod incident;
mod limits;
mod outside;
pub mod rehearsal;
mod standalone;
mod stores;
mod supervised;
mod unchanged;
