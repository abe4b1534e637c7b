//! As much of CSS as decides what text is seen, and what it means.

mod matching;
pub(crate) mod property;
mod selector;
pub(crate) mod sheet;
pub(crate) mod variables;
