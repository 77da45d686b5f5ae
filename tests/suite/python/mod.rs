//! The Python probe, on the programs in tests/python.

mod causes;
mod correct;
mod faulty;
mod limits;
mod loading;
mod servers;
mod service;
mod standalone;
mod unchanged;
