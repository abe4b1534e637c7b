//! Mail, beside himalaya and Python's imaplib.

use serde_json::json;

use crate::measure::{Cost, ROUND_TRIP, RUNS, cell, peer, program, python};
use crate::support::*;

const SENDERS: usize = 200;
const SENTENCES: [&str; 4] = [
    "The proofs came back from the printer this morning, and the colours look right to me. ",
    "Could we move our meeting to Thursday afternoon, since the train is late again? ",
    "I have put the figures for the last quarter in the usual place. ",
    "Thank you for the quick answer, and give my regards to the others.\n\n",
];

/// One in ten is an HTML newsletter of 30 KB. The others are letters of 1.5 KB.
fn message(number: usize) -> Mail {
    let sentences = || SENTENCES.iter().cycle().skip(number % SENTENCES.len());
    let message = mail()
        .from(&sender(number / 3))
        .subject(&format!("Note {number}"));
    if !number.is_multiple_of(10) {
        return message.body(&sentences().take(20).copied().collect::<String>());
    }
    let row = |text: &&str| {
        format!(
            "<tr><td style=\"padding:12px 24px;font:16px/24px Arial,sans-serif;color:#333333\">\n\
             <p style=\"margin:0 0 8px\">{text}</p><a href=\"https://news.example/c/{number}?id=4f9a1c\" \
             style=\"color:#0066cc;text-decoration:none\">Read on</a></td></tr>\n"
        )
    };
    message.html(&format!(
        "<table>{}</table>",
        sentences().take(100).map(row).collect::<String>()
    ))
}

fn sender(number: usize) -> String {
    format!("s{:03}@partner.example", number % SENDERS)
}

pub fn run(messages: usize, drafts: usize) {
    let world = crate::world();
    let photo = mail().attach("photo.jpg", "image/jpeg", vec![0xA5; 20 << 20]);
    let photo_uid = world.deliver([photo])[0].to_string();
    let photo_ref = world.newest_ref();
    let uids = world.deliver((1..messages).map(message));
    let newest = each(&world.search(&["--limit", "200"]).into(), "ref");
    let refs: Vec<_> = newest.iter().map(text).collect();
    for _ in 0..drafts {
        world
            .wire("mail-draft", "create", json!({"to": [OWNER], "body": "Hi"}))
            .ok();
    }
    write_himalaya_config(&world);
    world.imap().delay(ROUND_TRIP);

    println!(
        "\n{messages} messages and {drafts} drafts. Milliseconds (round trips), and how many times Orga's.\n"
    );
    println!("| | Orga | KB fetched | himalaya | Python |\n|---|---|---|---|---|");
    let uid = |run: usize| uids[uids.len() - 1 - run].to_string();
    let draft = format!("From: {OWNER}\r\nTo: {OWNER}\r\nSubject: Plan\r\n\r\nHi");
    row(&world, "Newest 20", |_| {
        [
            "mail-read search".into(),
            "envelope list --page-size 20".into(),
            "newest".into(),
        ]
    });
    row(&world, "Search by sender", |run| {
        [
            format!("mail-read search --from {}", sender(run)),
            format!("envelope list --page-size 20 from {}", sender(run)),
            format!("sender {}", sender(run)),
        ]
    });
    row(&world, "Show", |run| {
        [
            format!("mail-read show {}", refs[run]),
            format!("message read --preview {}", uid(run)),
            format!("show {}", uid(run)),
        ]
    });
    row(&world, "Show 20", |run| {
        let twenty = 20 * run..20 * (run + 1);
        let uids = twenty.clone().map(uid).collect::<Vec<_>>().join(" ");
        [
            format!("mail-read show {}", refs[twenty].join(" ")),
            format!("message read --preview {uids}"),
            format!("show {uids}"),
        ]
    });
    row(&world, "Show, 20 MB attached", |_| {
        [
            format!("mail-read show {photo_ref}"),
            format!("message read --preview {photo_uid}"),
            format!("show {photo_uid}"),
        ]
    });
    only_ours(&world, "Search by a sender who never wrote", |run| {
        format!("mail-read search --from nobody{run}@partner.example")
    });
    only_ours(&world, "A thread of one", |run| {
        format!("mail-read thread {}", refs[run])
    });
    only_ours(&world, "The inbox, all unread", |_| {
        "mail-read inbox".into()
    });
    world.write("draft.eml", &draft);
    row(&world, "Save a draft", |_| {
        [
            format!("mail-draft create --to {OWNER} --subject Plan --body Hi"),
            format!("message save --folder {DRAFTS}"),
            "draft".into(),
        ]
    });
    only_ours(&world, "List the drafts", |_| "mail-draft list".into());
    let id = world.draft(&[]);
    only_ours(&world, "Update a draft", |run| {
        format!(
            "mail-draft update --id {id} --revision {} --body Two",
            run + 1
        )
    });
    without_literal_plus();

    let summaries = world.call("mail-read", &["search"]).line.len();
    let [read, draft] = ["mail-read", "mail-draft"].map(|name| world.peak_memory_mib(name));
    println!(
        "\nTwenty summaries take {summaries} bytes. After all this, mail-read has peaked at {read} MiB and mail-draft at {draft} MiB."
    );
}

const _: () = assert!(
    20 * (RUNS + 1) <= 200,
    "each run shows twenty messages of its own"
);

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn ours(world: &World, line: impl Fn(usize) -> String) -> Cost {
    Cost::of(world.imap(), |run| {
        let line = line(run);
        let (name, arguments) = line.split_once(' ').unwrap();
        program(world, &format!("orga-{name}"), &words(arguments))
    })
}

fn only_ours(world: &World, title: &str, line: impl Fn(usize) -> String) {
    let cost = ours(world, line);
    println!("| {title} | {cost} | {} | | |", cost.received / 1000);
}

/// `lines` gives a run's arguments for Orga, himalaya and Python.
fn row(world: &World, title: &str, lines: impl Fn(usize) -> [String; 3]) {
    let (tap, cost) = (world.imap(), ours(world, |run| lines(run)[0].clone()));
    let himalaya = cell(tap, &cost, |run| {
        let mut command = peer(world, "himalaya", &words(&lines(run)[1]))?;
        command.env("HIMALAYA_CONFIG", world.path("himalaya.toml"));
        if let Ok(draft) = std::fs::File::open(world.path("draft.eml")) {
            command.stdin(draft);
        }
        Some(command)
    });
    let python = cell(tap, &cost, |run| {
        python(world, tap.port(), &words(&lines(run)[2]))
    });
    println!(
        "| {title} | {cost} | {} | {himalaya} | {python} |",
        cost.received / 1000
    );
}

fn without_literal_plus() {
    let mut world = crate::world();
    world.dovecot_options.capabilities = Some("IMAP4rev1 UIDPLUS".into());
    world.draft(&[]);
    world.imap().delay(ROUND_TRIP);
    only_ours(&world, "Save a draft, without LITERAL+", |_| {
        format!("mail-draft create --to {OWNER} --body Hi")
    });
}

fn write_himalaya_config(world: &World) {
    let (port, password) = (world.imap().port(), json!(PASSWORD));
    let config = format!(
        "[accounts.main]\ndefault = true\nemail = '{OWNER}'\n\
         [accounts.main.backend]\ntype = 'imap'\nhost = 'localhost'\nport = {port}\nlogin = '{OWNER}'\n\
         encryption.type = 'tls'\nauth.type = 'password'\nauth.raw = {password}\n"
    );
    world.write("himalaya.toml", config);
}
