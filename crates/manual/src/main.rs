//! `orga-manual` writes the command reference, and `orga-manual FOLDER` what packages install.

fn main() -> std::io::Result<()> {
    match std::env::args_os().nth(1) {
        Some(share) => orga_manual::install(share.as_ref()),
        None => orga_manual::write_reference(),
    }
}
