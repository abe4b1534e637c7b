//! `orga-manual` writes the command reference, and `orga-manual FOLDER [ADD-ON]` what a package
//! installs.

fn main() -> std::io::Result<()> {
    match std::env::args_os().nth(1) {
        Some(share) => orga_manual::install(share.as_ref(), std::env::args().nth(2).as_deref()),
        None => orga_manual::write_reference(),
    }
}
