//! The `lastgasp` command.

fn main() -> std::process::ExitCode {
    lastgasp::command_line()
}
