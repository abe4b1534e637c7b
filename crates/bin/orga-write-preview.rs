//! `orga-write-preview`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::write_preview::CAPABILITY)
}
