//! A PDF's text, apart from what its reader does not see. The parser may panic or loop on a
//! stranger's file, so only `orga-extract` calls it.

mod canvas;
mod fields;
mod layout;
mod pages;
mod visibility;

pub use pages::{Text, read};
