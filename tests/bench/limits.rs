//! How soon a call that is past a limit gets its `too_large`, and what that costs the daemon.

use std::time::Instant;

use serde_json::{Value, json};

use crate::measure::{ROUND_TRIP, RUNS, median_of};
use crate::support::calls::Reply;
use crate::support::*;
use crate::world_without_index;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub fn run() {
    println!("\n| Just past the limit on | Milliseconds | Daemon | Peak MiB |\n|---|---|---|---|");
    for (daemon, limit) in [
        ("mail-read", 256 * KIB),
        ("write-preview", 2 * MIB),
        ("mail-draft", 40 * MIB),
    ] {
        let line = format!("{}\n", " ".repeat(limit + 1));
        row("a request line", daemon, &world_without_index(), |world| {
            let mut connection = world.connect(daemon);
            connection.send(&line);
            connection.reply()
        });
    }

    let recipients = (0..100).map(|n| format!("p{n}@b.example"));
    for (title, field, value) in [
        ("a body", "body", "x".repeat(MIB + 1).into()),
        ("a subject", "subject", "x".repeat(501).into()),
        ("recipients", "cc", recipients.collect()),
    ] {
        let mut draft = json!({"to": [OWNER], "body": "Hi"});
        draft[field] = value;
        on_the_wire(title, "mail-draft", "create", &draft);
    }
    let one = json!({"refs": ["m"], "max_chars": 100_001});
    on_the_wire("--max-chars", "mail-read", "show", &one);
    on_the_wire("refs", "mail-read", "show", &json!({"refs": vec!["m"; 21]}));
    on_the_wire("--limit", "mail-read", "search", &json!({"limit": 201}));
    for (title, end, limit) in [("--limit", "2001", 5001), ("a window", "2026", 1)] {
        let window = json!({"start": "2000-01-01", "end": format!("{end}-01-01"), "limit": limit});
        on_the_wire(title, "calendar", "events", &window);
    }
    attachments();
}

fn attachments() {
    let world = world_without_index();
    let path = world.write("scan.bin", vec![0xA5; 25 * MIB + 1]);
    let create = ["create", "--to", OWNER, "--body", "Hi", "--attach", &path];
    row("a draft's attachments", "mail-draft", &world, |world| {
        world.call("mail-draft", &create)
    });

    // Only its download tells the size of an attachment to the byte.
    for (title, size) in [
        ("an attachment, by a byte", 50 * MIB + 1),
        ("an attachment, by 1 KiB", 50 * MIB + KIB),
    ] {
        world.deliver([mail().attach("scan.jpg", "image/jpeg", vec![0xA5; size])]);
        let reference = world.newest_ref();
        world.imap().delay(ROUND_TRIP);
        let save = ["attachment", &reference, "2", "--output", "scan.jpg"];
        row(title, "mail-read", &world, |world| {
            world.call("mail-read", &save)
        });
    }
}

fn on_the_wire(title: &str, daemon: &str, operation: &str, arguments: &Value) {
    row(title, daemon, &world_without_index(), |world| {
        world.wire(daemon, operation, arguments.clone())
    });
}

fn row(title: &str, daemon: &str, world: &World, ask: impl Fn(&World) -> Reply) {
    world.ok(daemon, &["status"]);
    let milliseconds = median_of(RUNS, |_| {
        let began = Instant::now();
        assert_eq!(ask(world).code(), "too_large", "{title}");
        began.elapsed().as_secs_f64() * 1000.0
    });
    let peak = world.peak_memory_mib(daemon);
    println!("| {title} | {milliseconds:.1} | {daemon} | {peak} |");
}
