//! `orga-mailbox-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_mailbox::Mailbox>()
}
