//! Sets `ORGA_RULES` to a hash of all that decides what the index keeps of a message, so that no
//! verdict outlives the rules that gave it.

use std::hash::{DefaultHasher, Hasher};

use walkdir::WalkDir;

const SOURCES: [&str; 5] = [
    "src",
    "../../common/extract-protocol",
    "../../formats",
    "../../workers",
    "../../../Cargo.lock",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        let files = WalkDir::new(source).sort_by_file_name().into_iter();
        for file in files.filter_entry(|one| one.file_name() != "tests") {
            let file = file?;
            if file.file_type().is_file() {
                hasher.write(&std::fs::read(file.path())?);
            }
        }
    }
    println!("cargo::rustc-env=ORGA_RULES={:016x}", hasher.finish());
    Ok(())
}
