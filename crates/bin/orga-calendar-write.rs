//! `orga-calendar-write`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::calendar_write::CAPABILITY)
}
