//! The mail daemons' peaks with the most that the limits allow, each from a fresh start.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::pdf::pdf_of;
use crate::support::*;

const MIB: usize = 1 << 20;
const LINE: &str = "The proofs came back from the printer this morning, and look right to me.\n";
const PARAGRAPH: &str = "<p>The proofs came back from the printer, and look right to me.</p>\n";
const ANCHOR: &str = "<li><a href=\"https://print.example/1\">Proof</a>\n";
const ROW: &str = "4711,2026-09-01,paid,12.50,https://print.example/orders/4711\n";
const RECORD: &str = r#"{"id":4711,"name":"Proofs","url":"https://print.example/1"},"#;
const EVENT: &str = "BEGIN:VEVENT\nDTSTART:20260901T100000Z\nSUMMARY:Proofs\nEND:VEVENT\n";

pub fn run() {
    println!("\n| | Daemon | Peak MiB |\n|---|---|---|");
    row(
        "Save, show and update a draft with 25 MiB attached",
        "mail-draft",
        |world| {
            let path = world.write("scan.bin", vec![0xA5; 25 * MIB]);
            let id = world.draft(&["--attach", &path]);
            world.shown_draft(&id);
            let update = ["update", "--id", &id, "--revision", "1", "--body", "Two"];
            world.ok("mail-draft", &update);
        },
    );
    for daemon in ["mail-read", "mail-draft"] {
        row("Forward a mail with 25 MiB attached", daemon, |world| {
            world.deliver([mail().attach("scan.jpg", "image/jpeg", vec![0xA5; 25 * MIB])]);
            world.draft(&["--forward", &world.newest_ref()]);
        });
    }
    row("Save an attachment of 50 MiB", "mail-read", |world| {
        world.deliver([mail().attach("scan.jpg", "image/jpeg", vec![0xA5; 50 * MIB])]);
        let save = [
            "attachment",
            &world.newest_ref(),
            "2",
            "--output",
            "scan.jpg",
        ];
        world.ok("mail-read", &save);
    });
    for (what, media_type, content) in readable() {
        row(&format!("Read {what}"), "mail-read", |world| {
            world.deliver([mail().attach("attached", media_type, &content)]);
            world.ok("mail-read", &["attachment", &world.newest_ref(), "2"]);
        });
    }
    row(
        "Show a mail with an overlong BODYSTRUCTURE",
        "mail-read",
        |world| {
            let name = format!("{}.jpg", "x".repeat(500));
            let attach = |mail: Mail, _| mail.attach(&name, "image/jpeg", [0xA5; 20_000]);
            world.deliver([(0..1500).fold(mail(), attach)]);
            world.ok("mail-read", &["show", &world.newest_ref()]);
        },
    );
    row("Show a mail with 40 pages of 1 MiB", "mail-read", |world| {
        let page = repeated(PARAGRAPH, 1);
        let attach = |mail: Mail, _| mail.attach("page.html", "text/html", &page);
        world.deliver([(0..40).fold(mail(), attach)]);
        world.ok("mail-read", &["show", &world.newest_ref()]);
    });
    for size in [1, 4, 16] {
        row(
            &format!("Show a body of {size} MiB"),
            "mail-read",
            |world| {
                world.deliver([mail().body(&repeated(LINE, size))]);
                world.ok("mail-read", &["show", &world.newest_ref()]);
            },
        );
    }
}

/// Each kind of attachment that has text, with its type, and longer than what is read of it.
fn readable() -> Vec<(&'static str, &'static str, Vec<u8>)> {
    let long = |piece| repeated(piece, 20);
    // "Привет, мир.", which takes twice the bytes once it is decoded.
    let cyrillic = |start: &str| {
        let line = [
            start.as_bytes(),
            b"\xCF\xF0\xE8\xE2\xE5\xF2, \xEC\xE8\xF0.\n",
        ]
        .concat();
        line.repeat(20 * MIB / line.len())
    };
    // "你好，世界。"
    let chinese = b"\xC4\xE3\xBA\xC3\xA3\xAC\xCA\xC0\xBD\xE7\xA1\xA3\n".repeat(MIB);
    let invitation = format!("BEGIN:VCALENDAR\n{}END:VCALENDAR\n", long(EVENT));
    let header = b"Content-Type: text/html; charset=windows-1251\n\n";
    let sheet = format!("({}) ' ", LINE.trim()).repeat(45);
    let plain = |what, text: String| (what, "text/plain", text.into());
    let page = |what, text: String| (what, "text/html", text.into());
    vec![
        plain("text", long(LINE)),
        plain("text full of signs", long("Send it. Now pay. Urgent. ")),
        plain("text with loose accents", long("Gru\u{308}ße an alle.\n")),
        plain("base64 of text", BASE64_STANDARD.encode(long(LINE))),
        plain("JSON on one line", long(RECORD)),
        plain("CSV with links", long(ROW)),
        page("HTML", long(PARAGRAPH)),
        page("HTML with links", long(ANCHOR)),
        page("HTML of deep lists", "<ul>".repeat(9) + &long("<li>x")),
        ("iCalendar", "text/calendar", invitation.into()),
        ("mail", "message/global", mail().body(&long(LINE)).bytes()),
        (
            "text in Windows-1251",
            "text/plain; charset=windows-1251",
            cyrillic(""),
        ),
        (
            "iCalendar in Windows-1251",
            "text/calendar; charset=windows-1251",
            cyrillic("SUMMARY:"),
        ),
        (
            "mail in Windows-1251",
            "message/global",
            [header, &cyrillic("<p>")[..]].concat(),
        ),
        ("text in GBK", "text/plain; charset=gbk", chinese),
        (
            "PDF",
            "application/pdf",
            pdf_of(&[&*sheet; 1500], "").into(),
        ),
    ]
}

fn repeated(piece: &str, mib: usize) -> String {
    piece.repeat(mib * MIB / piece.len())
}

/// Twice, so that memory which is freed and not used again shows.
fn row(title: &str, daemon: &str, job: impl Fn(&World)) {
    let world = crate::world_without_index();
    job(&world);
    let _ = std::fs::remove_file(world.path("scan.jpg"));
    job(&world);
    println!("| {title} | {daemon} | {} |", world.peak_memory_mib(daemon));
}
