//! Turns a stranger's bytes into text to show, and a verdict.
//!
//! Mail is decoded (`mime`), rendered as a reader would see it (`html`, `body`), stripped of
//! invisible characters and link targets (`text`, `links`), and only then judged (`language`,
//! `judge`).
//! Held text cannot be reached through a [`Verdict`].
//!
//! This crate never does I/O, never depends on another Orga crate, and takes time linear in
//! the size of its input.

mod body;
mod document;
mod domain;
mod html;
mod judge;
mod language;
mod links;
mod message;
mod mime;
mod quotes;
mod reader;
mod screen;
mod text;
mod verdict;

pub use body::Attachment;
pub use document::{Document, MAX_DOCUMENT, readable_length, screen_attachment, screen_document};
pub use links::{Links, MEETING_HOSTS};
pub use message::{Identifiers, Message, MissingPart};
pub use mime::Entity;
pub use quotes::trim_quotes;
pub use screen::{Mail, screen_fields, screen_mail};
pub use text::{escape_invisible, escape_invisible_in_lines, plain_line, plain_text, preview};
pub use verdict::{Context, Disposition, Policy, Reason, Verdict};
