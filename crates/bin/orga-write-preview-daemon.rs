//! `orga-write-preview-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_write_preview::WritePreview>()
}
