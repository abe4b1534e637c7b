//! `orga-calendar`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_client::calendar::CAPABILITY)
}
