//! Signal names as journals spell them.

use nix::sys::signal::Signal;

/// `SIGTERM` for 15. A signal without a name gives its number.
pub fn signal_name(number: i32) -> String {
    Signal::try_from(number).map_or_else(|_| number.to_string(), |signal| signal.as_str().to_owned())
}

/// 15 for `SIGTERM`, `TERM` or `15`.
pub fn signal_number(name: &str) -> Option<i32> {
    let named = format!("SIG{}", name.to_ascii_uppercase().trim_start_matches("SIG")).parse::<Signal>();
    named.map(|signal| signal as i32).ok().or_else(|| name.parse::<u8>().ok().map(i32::from))
}
