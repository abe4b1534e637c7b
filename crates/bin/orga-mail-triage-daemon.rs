//! `orga-mail-triage-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_mail_triage::MailTriage>()
}
