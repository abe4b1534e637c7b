//! `orga-mail-triage`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::mail_triage::CAPABILITY)
}
