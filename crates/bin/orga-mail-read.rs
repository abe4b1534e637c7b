//! `orga-mail-read`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_api::mail_read::CAPABILITY)
}
