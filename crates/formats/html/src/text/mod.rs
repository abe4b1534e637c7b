//! Writes what is seen as text.
//!
//! The text is first written with control characters for marks, which cleaned text never has.
//! [`lines`] then turns its marks into line ends and prefixes, [`gaps`] its own into spaces, and
//! [`decoration`] its own into signs.

pub(crate) mod controls;
pub(crate) mod decoration;
mod gaps;
pub(crate) mod lines;
pub(crate) mod list;
pub(crate) mod symbols;
mod table;
pub(crate) mod writer;
