//! Removes, escapes and folds the characters that can mislead a reader.

mod fold;
mod invisible;
mod lines;
mod link;
mod smuggling;

pub use fold::{fold, fold_into};
pub use invisible::{
    NON_JOINER, as_read, clean, clean_keeping_nbsp, escape_invisible, escape_invisible_in_lines,
};
pub use lines::{plain_line, shorten, tidy};
pub use link::may_be_link;
pub use smuggling::{excess_invisible, mirrored, overridden, smuggled};
