//! orga-mail-read

mod attachments;
mod connections;
mod costs;
mod inbox;
mod quirks;
mod screening;
mod search;
mod show;
mod thread;
