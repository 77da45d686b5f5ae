//! Signal names as journals spell them.

macro_rules! named {
    ($($(#[$platform:meta])? $signal:ident)*) => { &[$($(#[$platform])? (libc::$signal, stringify!($signal))),*] };
}

const SIGNALS: &[(i32, &str)] = named! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM
    SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGSYS
    #[cfg(target_os = "linux")] SIGSTKFLT
    #[cfg(target_os = "linux")] SIGPWR
};

/// `SIGTERM` for 15. A signal without a name gives its number.
pub fn signal_name(number: i32) -> String {
    SIGNALS
        .iter()
        .find(|(known, _)| *known == number)
        .map_or_else(|| number.to_string(), |(_, name)| (*name).to_owned())
}

/// 15 for `SIGTERM`, `TERM` or `15`.
pub fn signal_number(name: &str) -> Option<i32> {
    let full_name = format!("SIG{}", name.to_ascii_uppercase().trim_start_matches("SIG"));
    let named = SIGNALS.iter().find(|(_, known)| *known == full_name);
    named.map(|(number, _)| *number).or_else(|| name.parse::<u8>().ok().map(i32::from))
}
