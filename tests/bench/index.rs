//! Filling the index on loopback, and searching it there, beside notmuch.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::corpus::{Corpus, Kind};
use crate::job::{Job, PAGE, Runs, arrivals};
use crate::measure::{Cost, peer, timed};
use crate::support::*;

pub const COMMON_WORD: &str = "please";
/// Asking more often would take time from the indexing.
const POLL: Duration = Duration::from_millis(100);
/// An index that gains no message in this time is stuck.
const PATIENCE: Duration = Duration::from_secs(120);

/// A world with this many messages, once mail-read has indexed them. It begins a table.
pub fn fill(count: usize) -> (World, Corpus) {
    let mut world = crate::world();
    world.set("mail.main.index_megabytes_per_day", 100_000);
    let mut corpus = Corpus::deliver(&world, count);

    let began = Instant::now();
    assert_eq!(wait_until_complete(&world), count);
    let seconds = began.elapsed().as_secs_f64();
    let (peak, traffic) = (world.peak_memory_mib("mail-read"), world.imap().traffic());
    let files = fs::read_dir(world.state("mail-read")).unwrap().flatten();
    let bytes = files
        .filter(|file| file.file_name().to_string_lossy().starts_with("index-"))
        .map(|file| bytes_in(&file.path()))
        .sum();
    println!(
        "Indexing them fetches {} MB in {} round trips, and mail-read peaks at {peak} MiB.",
        traffic.received / 1_000_000,
        traffic.round_trips
    );
    println!("The screen holds {}.", mark_held(&world, &mut corpus));
    println!("\n| Indexing | Seconds | Mails a second | Bytes a mail |\n|---|---|---|---|");
    row("Orga", count, seconds, bytes);
    (world, corpus)
}

/// Starts mail-read if need be, and gives the number of messages in its index.
pub fn wait_until_complete(world: &World) -> usize {
    let (mut indexed, mut grew) = (0, Instant::now());
    loop {
        let status = world.wire("mail-read", "status", json!({})).ok();
        let index = &status["accounts"][0]["index"];
        let messages = index["messages"].as_u64().unwrap_or_default() as usize;
        if index["complete"] == true {
            return messages;
        }
        if messages > indexed {
            (indexed, grew) = (messages, Instant::now());
        }
        assert!(grew.elapsed() < PATIENCE, "the index is stuck: {status}");
        thread::sleep(POLL);
    }
}

/// Notes which messages the screen holds, and says how many.
fn mark_held(world: &World, corpus: &mut Corpus) -> String {
    let (mut held, mut asked) = (Vec::new(), json!({"since": "2000-01-01", "limit": 200}));
    loop {
        let mut page = world.wire("mail-read", "held", asked.clone()).ok();
        held.extend(arrivals(&page));
        asked["cursor"] = page["next_cursor"].take();
        if asked["cursor"].is_null() {
            break;
        }
    }
    for message in &mut corpus.messages {
        message.is_held = held.contains(&message.arrived);
    }
    let codes = || corpus.all().filter(|one| one.kind == Kind::SignInCode);
    assert!(codes().all(|code| code.is_held));
    format!(
        "{}, of which {} are sign-in codes",
        held.len(),
        codes().count()
    )
}

/// Goes on with the table of [`fill`]. notmuch reads the server's own files.
pub fn beside_notmuch(world: &World, corpus: &Corpus) {
    let Some(new) = notmuch(world, &["new", "--quiet"]) else {
        return println!("| notmuch | not installed | | |");
    };
    let database = world.path("notmuch");
    fs::create_dir(&database).unwrap();
    let config = format!(
        "[database]\npath={database}\nmail_root={}\n\
         [new]\nignore=/dovecot/;subscriptions\n[maildir]\nsynchronize_flags=false\n",
        world.mailbox("main").maildir().display()
    );
    world.write("notmuch.ini", config);
    let (milliseconds, _) = timed(new);
    let (_, indexed) = timed(notmuch(world, &["count"]).unwrap());
    let count = corpus.messages.len();
    assert_eq!(indexed.trim(), count.to_string());
    row(
        "notmuch",
        count,
        milliseconds / 1000.0,
        bytes_in(database.as_ref()),
    );

    println!("\n| Milliseconds to search, with no delay | Orga | notmuch |\n|---|---|---|");
    search_row(world, "A rare word", |run| {
        let word = &corpus.rare_words[run];
        search_for(corpus, word).beside("notmuch", &format!("search --limit={PAGE} {word}"))
    });
    search_row(world, "A common word", |_| {
        let search = format!("search --limit={PAGE} {COMMON_WORD}");
        search_for(corpus, COMMON_WORD).beside("notmuch", &search)
    });
}

pub fn search_for<'a>(corpus: &'a Corpus, term: &'a str) -> Job<'a> {
    Job::finding("mail-read search --all-folders --text", corpus.saying(term)).argument(term)
}

fn row(name: &str, count: usize, seconds: f64, bytes: u64) {
    let (rate, bytes) = (count as f64 / seconds, bytes / count as u64);
    println!("| {name} | {seconds:.1} | {rate:.0} | {bytes} |");
}

fn search_row<'a>(world: &World, title: &str, job: impl Fn(usize) -> Job<'a>) {
    let runs = Runs::of(job);
    let show = |cost: Cost| format!("{:.1}", cost.milliseconds);
    let ours = runs.cost(world).map_or("failed".to_owned(), show);
    let theirs = runs.cell(world, "notmuch", |words| notmuch(world, words), show);
    println!("| {title} | {ours} | {theirs} |");
}

fn notmuch(world: &World, arguments: &[&str]) -> Option<Command> {
    let mut command = peer(world, "notmuch", arguments)?;
    command.env("NOTMUCH_CONFIG", world.path("notmuch.ini"));
    Some(command)
}

/// The bytes of a file, or of all that is below a folder.
fn bytes_in(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_in(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}
