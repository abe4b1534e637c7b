//! `orga-write-preview`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_client::write_preview::CAPABILITY)
}
