//! `orga-mail-draft`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_client::mail_draft::CAPABILITY)
}
