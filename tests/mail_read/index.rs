//! The index: what it saves, what only it can answer, and that it never changes an answer.

mod costs;
mod filling;
mod paging;
mod people;
mod replies;
mod screening;
mod seeded;
mod storage;
mod terms;
mod twins;

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::*;

/// What a server advertises that cannot say what has changed.
const NO_CONDSTORE: &str = "IMAP4rev1 UIDPLUS";
const BUDGET: &str = "mail.main.index_megabytes_per_day";
const KIM: &str = "Kim Ito <kim@other.example>";
const NONE: [&str; 0] = [];

/// A world with this one setting changed.
fn world_with(key: &str, value: impl Into<Value>) -> World {
    let mut world = World::new();
    world.set(key, value);
    world
}

/// Mail whose subject is its number, and whose text has `note-NUMBER-` and about `bytes` more.
fn notes(numbers: std::ops::Range<usize>, bytes: usize) -> impl Iterator<Item = Mail> {
    let filler = "The garden needs rain.\n".repeat(bytes / 24);
    numbers.map(move |number| {
        let body = format!("This is note-{number}- of many.\n{filler}");
        mail().subject(&number.to_string()).body(&body)
    })
}

/// What `status` says of the first account's index.
fn progress(world: &World) -> Value {
    world.wire("mail-read", "status", json!({})).ok()["accounts"][0]["index"].take()
}

/// The index's files, of every account.
fn files(world: &World) -> Vec<PathBuf> {
    let entries = fs::read_dir(world.state("mail-read")).unwrap();
    let entries = entries.map(Result::unwrap);
    let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("index-"));
    ours.map(|entry| entry.path()).collect()
}

/// Does what the owner's mail app would to one message, such as `+FLAGS (\Seen)`.
fn store(world: &World, folder: &str, uid: u32, change: &str) {
    let mut app = world.mail_app();
    app.select(folder).unwrap();
    app.run(&format!("UID STORE {uid} {change}")).unwrap();
}

/// The parts of messages that the server has sent.
struct Downloads(Arc<Mutex<Vec<String>>>);

impl Downloads {
    fn from_now(world: &World) -> Self {
        let parts = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&parts);
        world.imap().rewrite_text(move |reply| {
            if reply.contains("BODY[") {
                shared.lock().unwrap().push(reply.clone());
            }
            reply
        });
        Self(parts)
    }

    /// How many of them have this text.
    fn with(&self, text: &str) -> usize {
        let parts = self.0.lock().unwrap();
        parts.iter().filter(|part| part.contains(text)).count()
    }

    fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }
}
