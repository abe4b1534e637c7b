//! `orga-mail-read`

fn main() -> std::process::ExitCode {
    orga_client::main(&orga_client::mail_read::CAPABILITY)
}
