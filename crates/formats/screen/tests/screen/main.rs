//! The screen, tested through its public interface.

mod codes;
mod decoding;
mod html;
mod injection;
mod labelled;
mod links;
mod long;
mod lures;
mod mime;
mod original;
mod properties;
mod sender;
mod support;
mod text;
mod voices;

#[test]
fn every_labelled_case_gets_its_verdict() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let outcomes = labelled::screen_folder(&folder).unwrap();
    let faults: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| Some((&outcome.file, outcome.fault()?)))
        .collect();
    assert!(!outcomes.is_empty() && faults.is_empty(), "{faults:#?}");
}
