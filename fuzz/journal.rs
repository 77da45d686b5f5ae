//! `scripts/fuzz` runs this.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lastgasp::fuzz(bytes));
