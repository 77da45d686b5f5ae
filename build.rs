//! Has the linker put the functions that `lastgasp run` uses side by side, so that it maps and faults in far fewer
//! pages. A stale or unused list costs memory, never correctness; `scripts/order-functions` makes it anew.

fn main() {
    println!("cargo::rerun-if-changed=src/run/hot-functions.ld");
    let variable = |name| std::env::var(name).unwrap_or_default();
    // GNU ld and lld read the script; a linker that the user chose, such as mold, may not.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let default_linker = variable("RUSTC_LINKER").is_empty()
        && !flags.contains("fuse-ld")
        && !flags.contains("linker")
        && !flags.contains("ld-path");
    if default_linker && variable("CARGO_CFG_TARGET_OS") == "linux" && variable("PROFILE") == "release" {
        println!("cargo::rustc-link-arg-bins=-T{}/src/run/hot-functions.ld", variable("CARGO_MANIFEST_DIR"));
    }
}
