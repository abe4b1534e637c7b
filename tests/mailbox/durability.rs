//! What the daemon has confirmed is there after it was killed.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::*;

/// `None` if the daemon is down, or died before it answered.
fn ask(world: &World, operation: &str, arguments: Value) -> Option<Value> {
    let mut stream = UnixStream::connect(world.socket(MAILBOX)).ok()?;
    let request = json!({"v": 1, "op": operation, "args": arguments});
    stream.write_all(format!("{request}\n").as_bytes()).ok()?;
    let line = BufReader::new(stream).lines().next()?.ok()?;
    let reply: Value = line.parse().ok()?;
    assert_eq!(reply["ok"], true, "{reply}");
    Some(reply)
}

fn all_ids(world: &World, mut filter: Value) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    loop {
        let page = world.wire(MAILBOX, "query", filter.clone()).ok();
        for message in list(&page["messages"]) {
            assert_eq!(
                text(&message["body"]),
                text(&message["subject"]).repeat(500)
            );
            assert!(ids.insert(text(&message["id"]).to_owned()));
        }
        match page.get("next_cursor") {
            Some(cursor) => filter["cursor"] = cursor.clone(),
            None => return ids,
        }
    }
}

#[test]
fn no_confirmed_message_or_receipt_is_lost_when_the_daemon_is_killed_under_load() {
    let world = world();
    let reader = format!("{}@reader", me(&world));
    let (sent, read) = (Mutex::new(BTreeSet::new()), Mutex::new(BTreeSet::new()));
    let is_over = AtomicBool::new(false);
    let rounds = || (0..).take_while(|_| !is_over.load(Ordering::Relaxed));

    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for subject in rounds().map(|n: u64| (n % 1000).to_string()) {
                    let message =
                        json!({"to": "all", "subject": subject, "body": subject.repeat(500)});
                    match ask(&world, "send", message) {
                        Some(reply) => {
                            assert!(sent.lock().unwrap().insert(text(&reply["id"]).to_owned()));
                        }
                        None => thread::yield_now(),
                    }
                }
            });
        }
        scope.spawn(|| {
            let check = |_| ask(&world, "check", json!({"as": reader, "limit": 2}));
            for reply in rounds().filter_map(check) {
                for id in each(&reply["messages"], "id") {
                    assert!(read.lock().unwrap().insert(text(&id).to_owned()), "twice");
                }
            }
        });
        // Searches have a connection of their own, which takes turns with each commit.
        scope.spawn(|| {
            for _ in rounds() {
                ask(&world, "query", json!({"from": "nobody"}));
            }
        });
        let killing = scope.spawn(|| {
            for kill in 1..=10 {
                eventually("more are sent", || sent.lock().unwrap().len() >= kill * 50);
                world.restart(MAILBOX);
            }
        });
        let killed = killing.join();
        is_over.store(true, Ordering::Relaxed);
        killed.unwrap();
    });

    let (sent, read) = (sent.into_inner().unwrap(), read.into_inner().unwrap());
    assert!(sent.is_subset(&all_ids(&world, json!({}))));
    let unread = all_ids(&world, json!({"as": reader, "unread": true}));
    assert!(!read.is_empty() && read.is_disjoint(&unread));
    assert_eq!(
        world.ok(MAILBOX, &["unread", "--as", &reader])["count"],
        unread.len()
    );
}
