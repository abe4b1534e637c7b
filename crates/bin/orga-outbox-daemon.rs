//! `orga-outbox-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_outbox::Outbox>()
}
