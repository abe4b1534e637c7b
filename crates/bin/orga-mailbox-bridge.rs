//! `orga-mailbox-bridge`

fn main() -> std::process::ExitCode {
    orga_mailbox_bridge::main()
}
