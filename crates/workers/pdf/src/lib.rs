//! A PDF's text, apart from what its reader does not see. The parser may panic or loop on a
//! stranger's file, so only `orga-extract` calls it.

mod annotations;
mod bidi;
mod canvas;
mod fields;
mod gaps;
mod layout;
mod line;
mod pages;
mod signs;
mod strikes;
mod table;
mod visibility;

pub use pages::{Text, read};
