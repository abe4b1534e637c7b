//! `orga-mail-draft`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::mail_draft::CAPABILITY)
}
