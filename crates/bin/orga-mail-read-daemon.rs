//! `orga-mail-read-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_mail_read::MailRead>()
}
