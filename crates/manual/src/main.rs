//! Writes the part of the manual that comes from the definitions. `cargo xtask docs` runs it.
//!
//! It never has words of its own about an operation, so the reference cannot drift from the code.

mod reference;

use std::path::{Path, PathBuf};

fn reference_path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/commands.md")
}

fn main() -> std::io::Result<()> {
    std::fs::write(reference_path(), reference::page())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_command_reference_is_not_stale() {
        let committed = std::fs::read_to_string(super::reference_path()).unwrap();
        assert!(
            committed == super::reference::page(),
            "run `cargo xtask docs`"
        );
    }
}
