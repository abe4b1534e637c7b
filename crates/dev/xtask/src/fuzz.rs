//! The fuzz targets in `tests/fuzz`, which is a workspace of its own.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::{build_folder, cargo, debian, root, run, version_of};

/// Each target, and the folders under `crates` whose tests it starts from.
const TARGETS: [(&str, &[&str]); 5] = [
    ("html", &["formats/html", "formats/screen/tests/screen"]),
    ("ical", &["formats/ical/tests"]),
    ("imap", &["backends/imap"]),
    ("links", &["formats/screen/tests/screen"]),
    (
        "mime",
        &["formats/mime/tests", "formats/screen/tests/cases"],
    ),
];

/// Checks that the targets are formatted and compile.
pub(crate) fn lint() -> io::Result<()> {
    run(&mut in_workspace("fmt --check")?)?;
    let mut clippy = in_workspace("clippy --no-default-features -- --deny warnings")?;
    run(clippy.env("CARGO_TARGET_DIR", build_folder()?))
}

/// Runs one target until it fails or the time is up. What it learns stays in the build folder.
pub(crate) fn fuzz(target: &OsStr, seconds: &OsStr) -> io::Result<()> {
    let (name, sources) =
        (TARGETS.into_iter().find(|(name, _)| target == *name)).ok_or_else(|| {
            let names = TARGETS.map(|(name, _)| name).join(", ");
            io::Error::other(format!("the fuzz targets are {names}"))
        })?;
    version_of(&mut cargo("fuzz"))
        .ok_or_else(|| io::Error::other("fuzzing takes `cargo install --locked cargo-fuzz`"))?;
    let folder = build_folder()?.join("fuzz");
    let corpus = folder.join("corpus").join(name);
    fs::create_dir_all(&corpus)?;
    let mut seeds = Vec::new();
    for source in sources {
        collect_seeds(&root().join("crates").join(source), &mut seeds)?;
    }
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed)?;
    }
    // Stable Rust has no sanitizer, and none of the code under test is unsafe.
    run(in_workspace(
        "fuzz run --fuzz-dir . --sanitizer none --debug-assertions --release --codegen-units 16",
    )?
    .env("CARGO_TARGET_DIR", &folder)
    .arg(name)
    .arg(corpus)
    .args(["--", "-max_len=8192", "-timeout=10"])
    .arg(format!("-max_total_time={}", seconds.display())))
}

/// Cargo in the targets' workspace, with the versions that the product has locked.
fn in_workspace(arguments: &str) -> io::Result<Command> {
    let folder = root().join("tests/fuzz");
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let mut command = cargo(arguments);
    command.current_dir(folder);
    Ok(command)
}

/// Adds each mail and calendar under `path`, and the string literals of each Rust file.
fn collect_seeds(path: &Path, seeds: &mut Vec<Vec<u8>>) -> io::Result<()> {
    match path.extension().and_then(OsStr::to_str) {
        Some("eml" | "ics") => seeds.push(fs::read(path)?),
        Some("rs") => seeds.extend(literals(&fs::read_to_string(path)?)),
        _ if path.is_dir() => {
            for entry in debian::entries(path)? {
                collect_seeds(&entry, seeds)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// What is between the first and the last quote of each line, which is near enough for a seed.
fn literals(source: &str) -> impl Iterator<Item = Vec<u8>> {
    source.lines().filter_map(|line| {
        let (text, _) = line.split_once('"')?.1.rsplit_once('"')?;
        let text = (text.replace("\\r", "\r").replace("\\n", "\n")).replace("\\\"", "\"");
        Some(text.into())
    })
}
