//! Measures the screen on folders of labelled mail.
//!
//! `cargo run -p orga-screen --example score -- crates/formats/screen/tests/cases`

use std::error::Error;
use std::path::PathBuf;

#[path = "../tests/screen/labelled.rs"]
mod labelled;

fn main() -> Result<(), Box<dyn Error>> {
    let mut outcomes = Vec::new();
    for folder in std::env::args_os().skip(1).map(PathBuf::from) {
        outcomes.extend(labelled::screen_folder(&folder)?);
    }
    if outcomes.is_empty() {
        return Err("name one or more folders, each with a labels.json".into());
    }
    for outcome in &outcomes {
        if let Some(fault) = outcome.fault() {
            println!("{}: {fault}", outcome.file.display());
        }
    }
    for (kind, should_be_held) in [("mail that should be held", true), ("ordinary mail", false)] {
        let group: Vec<_> = outcomes
            .iter()
            .filter(|outcome| outcome.should_be_held() == should_be_held)
            .collect();
        let held = group.iter().filter(|outcome| outcome.is_held()).count();
        let percent = 100.0 * held as f64 / group.len().max(1) as f64;
        println!("{kind}: {held} of {} held ({percent:.1}%)", group.len());
    }
    let forged = outcomes
        .iter()
        .filter(|outcome| outcome.is_wrongly_verified())
        .count();
    println!("wrongly owner_verified: {forged}");
    Ok(())
}
