//! `orga-mailbox`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::mailbox::CAPABILITY)
}
