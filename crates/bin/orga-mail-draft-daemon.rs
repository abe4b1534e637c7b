//! `orga-mail-draft-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_mail_draft::MailDraft>()
}
