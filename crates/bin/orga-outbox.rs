//! `orga-outbox`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::outbox::CAPABILITY)
}
