//! What is generated from the definitions: the command reference, manual pages and completions.
//!
//! It never has words of its own about an operation, so none of this can drift from the code.

mod completions;
mod man;
mod page;
mod reference;

use std::path::{Path, PathBuf};
use std::{fs, io};

fn reference_path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/commands.md")
}

/// Writes `docs/commands.md`.
pub fn write_reference() -> io::Result<()> {
    fs::write(reference_path(), reference::page())
}

/// Writes the manual pages and the completions of an add-on, or else of the core, laid out as
/// below `/usr/share`.
pub fn install(share: &Path, add_on: Option<&str>) -> io::Result<()> {
    let add_on_of = |path: &str| {
        let mut names = orga_api::ADD_ONS.iter().map(|one| one.name);
        names.find(|name| path.contains(&format!("orga-{name}")))
    };
    let pages = man::pages().into_iter().map(page::Page::into_file);
    let files = pages.chain(completions::files());
    for (path, content) in files.filter(|(path, _)| add_on_of(path) == add_on) {
        let path = share.join(path);
        fs::create_dir_all(path.parent().unwrap_or(share))?;
        fs::write(path, content)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
