//! `orga-calendar-write`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_client::calendar_write::CAPABILITY)
}
