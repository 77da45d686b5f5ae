//! The `lastgasp` command.

fn main() {}
