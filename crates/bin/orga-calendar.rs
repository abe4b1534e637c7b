//! `orga-calendar`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::calendar::CAPABILITY)
}
