//! Questions about an indexed mailbox, each checked against the mail that was generated.

use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::corpus::{Corpus, Kind, LONG_THREAD, Message, TWO_WORDS};
use crate::index::{self, COMMON_WORD, search_for};
use crate::job::{Job, PAGE, arrivals};
use crate::measure::{ROUND_TRIP, RUNS, median_of};
use crate::support::*;
use crate::table::Table;

/// Nearly every longer message has all its words, and none has them in this order.
const ABSENT_PHRASE: &str = "that you have to be in the";
const LIST: &str = "envelope list --output json --page-size 20";

pub fn run(messages: usize, drafts: usize) {
    let (world, corpus) = &index::fill(messages);
    index::beside_notmuch(world, corpus);
    let summaries = world.call("mail-read", &["search"]).line.len();
    world.imap().delay(ROUND_TRIP);

    let table = &mut Table::begin(world);
    show(table, world, corpus);
    search_inbox(table, world, corpus);
    search_everywhere(table, world, corpus);
    thread_and_people(table, world, corpus);
    inbox_and_held(table, world, corpus);
    new_mail(table, world);
    crate::drafts::rows(table, world, drafts);
    let [read, draft] = ["mail-read", "mail-draft"].map(|name| world.peak_memory_mib(name));
    table.row(world, "A rare word, first after a restart", |run| {
        search_for(corpus, &corpus.rare_words[run]).after(|| world.restart("mail-read"))
    });
    let restart = median_of(RUNS, |_| {
        let began = Instant::now();
        world.restart("mail-read");
        began.elapsed().as_secs_f64() * 1000.0
    });
    println!("\nThat restart itself takes {restart:.0} ms, until the socket is there.");
    println!("Before it, mail-read has peaked at {read} MiB and mail-draft at {draft} MiB.");
    println!("Twenty summaries take {summaries} bytes.");
}

fn show(table: &mut Table, world: &World, corpus: &Corpus) {
    let limit = (PAGE * (RUNS + 1)).to_string();
    let refs = each(&world.search(&["--limit", &limit]).into(), "ref");
    let newest = Vec::from_iter(refs.iter().map(text).zip(corpus.inbox()));
    for (title, count) in [("Show one", 1), ("Show 20", PAGE)] {
        table.row(world, title, |run| {
            showing(&newest[count * run..count * (run + 1)])
        });
    }
}

fn showing<'a>(messages: &[(&str, &'a Message)]) -> Job<'a> {
    let (refs, messages): (Vec<_>, Vec<_>) = messages.iter().copied().unzip();
    let uids = Vec::from_iter(messages.iter().map(|message| message.uid.to_string())).join(" ");
    Job::finding(&format!("mail-read show {}", refs.join(" ")), messages)
        .beside("himalaya", &format!("message read --preview {uids}"))
        .beside("python", &format!("show {uids}"))
}

fn search_inbox(table: &mut Table, world: &World, corpus: &Corpus) {
    table.row(world, "Newest 20", |_| {
        Job::finding("mail-read search", corpus.inbox())
            .beside("himalaya", LIST)
            .beside("python", "newest")
    });
    let from = |address: &str| {
        let hits = corpus.inbox().filter(|one| one.from.address == address);
        Job::finding(&format!("mail-read search --from {address}"), hits)
            .beside("himalaya", &format!("{LIST} from {address}"))
            .beside("python", &format!("sender {address}"))
    };
    table.row(world, "By sender", |run| from(&corpus.people[run].address));
    table.row(world, "By a sender who never wrote", |run| {
        from(&format!("nobody{run}@partner.example"))
    });
}

fn search_everywhere(table: &mut Table, world: &World, corpus: &Corpus) {
    table.row(world, "All folders: a rare word", |run| {
        search_for(corpus, &corpus.rare_words[run])
    });
    for (title, term) in [
        ("All folders: a common word", COMMON_WORD),
        ("All folders: `--text transfer`", "transfer"),
        ("All folders: a phrase that is nowhere", ABSENT_PHRASE),
    ] {
        table.row(world, title, |_| search_for(corpus, term));
    }
    table.row(world, "All folders: `--words`", |_| {
        let has_both = |one: &&Message| TWO_WORDS.iter().all(|word| one.says_or_attaches(word));
        let hits = corpus.all().filter(has_both);
        Job::finding("mail-read search --all-folders --words", hits).argument(&TWO_WORDS.join(" "))
    });
    let last = |kind| (corpus.all()).filter(move |one| one.ends_conversation && one.kind == kind);
    table.row(world, "All folders: `--needs-reply`", |_| {
        Job::finding(
            "mail-read search --all-folders --needs-reply",
            last(Kind::Letter),
        )
    });
    table.row(world, "All folders: `--awaiting-reply`", |_| {
        Job::finding("mail-read search --awaiting-reply", last(Kind::Sent))
    });
    table.row(world, "All folders: `--unread`", |_| {
        let hits = corpus.all().filter(|one| one.is_unread);
        Job::finding("mail-read search --all-folders --unread", hits)
    });
}

fn thread_and_people(table: &mut Table, world: &World, corpus: &Corpus) {
    let members = world.search(&["--all-folders", "--subject", LONG_THREAD]);
    table.row(world, "A thread of 30", |run| {
        let thread = (corpus.all().rev()).filter(|one| one.subject.ends_with(LONG_THREAD));
        let line = format!("mail-read thread {}", text(&members[run]["ref"]));
        Job::finding_up_to(200, &line, thread)
    });
    table.row(world, "`people`", |run| {
        let person = &corpus.people[run];
        let shown = || corpus.all().filter(|one| !one.is_held);
        let sent = shown().filter(|one| one.to == *person).count();
        let received = shown().filter(|one| one.from == *person).count();
        let expected = json!([person.address, sent, received]);
        let check = move |reply: &serde_json::Value| {
            let best = &reply["people"][0];
            assert_eq!(
                json!([best["address"], best["sent"], best["received"]]),
                expected
            );
        };
        Job::new("mail-read people", check).argument(&person.name)
    });
}

fn inbox_and_held(table: &mut Table, world: &World, corpus: &Corpus) {
    table.row(world, "`inbox`", |_| {
        Job::finding(
            "mail-read inbox",
            corpus.inbox().rev().filter(|one| one.is_unread),
        )
    });
    let since = Timestamp::now() - SignedDuration::from_hours(30 * 24);
    table.row(world, "`held`", |_| {
        let held = (corpus.all()).filter(|one| one.is_held && one.arrived >= since);
        let expected = Vec::from_iter(held.map(|one| one.arrived).take(PAGE));
        Job::new(&format!("mail-read held --since {since}"), move |reply| {
            assert_eq!(arrivals(reply), expected);
        })
    });
}

fn new_mail(table: &mut Table, world: &World) {
    table.row(
        world,
        "All folders: a word, first after its delivery",
        |run| {
            let word = format!("newcomer{run}");
            let line = format!("mail-read search --all-folders --text {word}");
            let note = mail().subject(&word);
            Job::new(&line, move |reply| {
                assert_eq!(each(&reply["messages"], "subject"), [&*word])
            })
            .after(move || drop(world.deliver([note.clone()])))
        },
    );

    let photo = mail().attach("photo.jpg", "image/jpeg", vec![0xA5; 20 << 20]);
    let uid = world.deliver([photo])[0];
    let line = format!("mail-read show {}", world.newest_ref());
    index::wait_until_complete(world);
    table.row(world, "Show, 20 MB attached", |_| {
        Job::new(&line, |reply| {
            assert_eq!(
                each(&reply["messages"][0]["attachments"], "name"),
                ["photo.jpg"]
            );
        })
        .beside("himalaya", &format!("message read --preview {uid}"))
        .beside("python", &format!("show {uid}"))
    });
}
