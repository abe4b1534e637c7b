//! Debian packages, unpacked into a folder rather than installed.
//!
//! No maintainer script runs, so no user is added and no service starts.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{programs, run};

/// Unpacks `packages` into `tree`, with every dependency that the system lacks.
pub fn unpack(packages: &[&str], tree: &Path) -> io::Result<()> {
    let apt_get =
        programs::find("apt-get").map_err(|_| io::Error::other("this system has no apt-get"))?;
    let state = programs::cache().join("apt");
    let archives = state.join("archives");
    remove(&archives)?;
    for folder in ["lists/partial", "archives/partial"] {
        fs::create_dir_all(state.join(folder))?;
    }
    let settings = state.join("apt.conf");
    fs::write(&settings, private_settings(&state))?;
    let apt = |arguments: &[&str]| {
        run(Command::new(&apt_get)
            .arg("-qqc")
            .arg(&settings)
            .args(arguments))
    };

    // One broken source fails this, though Debian's own lists came. The next step will tell.
    let _ = apt(&["update"]);
    let download = [
        "install",
        "--download-only",
        "--reinstall",
        "--no-install-recommends",
    ];
    apt(&[&download, packages].concat())?;
    for archive in entries(&archives)? {
        if archive.extension().is_some_and(|end| end == "deb") {
            run(Command::new("dpkg-deb")
                .arg("--extract")
                .arg(archive)
                .arg(tree))?;
        }
    }
    remove(&archives)
}

/// The system's sources, with lists of our own: its lists may be missing, and only root can fetch
/// them. Its hooks are for those lists too.
fn private_settings(state: &Path) -> String {
    let state = state.display();
    format!(
        "\
Dir::State::lists \"{state}/lists\";
Dir::Cache \"{state}\";
Dir::Cache::archives \"archives\";
Debug::NoLocking true;
Acquire::Languages none;
#clear APT::Update;
"
    )
}

/// What is in a folder.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// Removes a folder, if it is there.
pub fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
    } else {
        Ok(())
    }
}
