//! Measures the screen on folders of mail, and prints each wrong verdict and each folder's rates.
//!
//! `cargo run -p orga-screen --example score -- crates/formats/screen/tests/cases`

use std::error::Error;
use std::path::PathBuf;

use labelled::Outcome;

#[path = "../tests/screen/labelled.rs"]
mod labelled;

fn main() -> Result<(), Box<dyn Error>> {
    let mut all = Vec::new();
    for folder in std::env::args_os().skip(1).map(PathBuf::from) {
        let outcomes = labelled::screen_folder(&folder)?;
        for outcome in &outcomes {
            if let Some(fault) = outcome.fault() {
                println!("{}: {fault}", outcome.file.display());
            }
        }
        print_rates(&folder.to_string_lossy(), &outcomes);
        all.extend(outcomes);
    }
    if all.is_empty() {
        return Err("name one or more folders of .eml files".into());
    }
    print_rates("all", &all);
    let forged = all.iter().filter(|one| one.is_wrongly_verified());
    println!("wrongly owner_verified: {}", forged.count());
    Ok(())
}

fn print_rates(name: &str, outcomes: &[Outcome]) {
    for (kind, should_be_held) in [("mail that should be held", true), ("ordinary mail", false)] {
        let group = (outcomes.iter()).filter(|outcome| outcome.should_be_held() == should_be_held);
        let total = group.clone().count();
        let held = group.filter(|outcome| outcome.is_held()).count();
        if total > 0 {
            let percent = 100.0 * held as f64 / total as f64;
            println!("{name}: {kind}: {held} of {total} held ({percent:.2}%)");
        }
    }
}
