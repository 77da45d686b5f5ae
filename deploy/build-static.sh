#!/bin/sh
# Builds lastgasp with no shared libraries, and lays out the image's files in the directory given.
set -eu
root=$(realpath -m "${1:?usage: build-static.sh DIRECTORY}")
cd "$(dirname "$0")/.."

# Naming the target keeps the flag away from build scripts and macros, which cannot be static.
target=$(rustc --print host-tuple)
RUSTFLAGS="-C target-feature=+crt-static" "${CARGO:-cargo}" build --locked --release --bin lastgasp --target "$target"

install -D "${CARGO_TARGET_DIR:-target}/$target/release/lastgasp" "$root/lastgasp"
install -d -m 1777 "$root/tmp"
