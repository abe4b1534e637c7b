//! orga-mail-read

mod archives;
mod attachments;
mod connections;
mod copies;
mod costs;
mod inbox;
mod index;
mod masks;
mod quirks;
mod screening;
mod search;
mod show;
mod signed;
mod thread;
mod worker;
