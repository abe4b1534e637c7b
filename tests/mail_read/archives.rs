//! Office files, zip files and `winmail.dat`.

use serde_json::{Value, json};

use crate::support::assistant::INJECTION;
use crate::support::calls::Reply;
use crate::support::containers::{docx_of, signed, winmail_of, zip_of};
use crate::support::pdf::pdf_of;
use crate::support::*;

const UNKNOWN: &str = "application/octet-stream";
const LONG_AGO: &str = "2026-09-01T09:00:00Z";

/// The ref of a new mail whose part 2 is this file.
fn deliver(world: &World, name: &str, file: impl AsRef<[u8]>) -> String {
    world.deliver([mail().attach(name, UNKNOWN, file)]);
    world.newest_ref()
}

fn read(world: &World, reference: &str, part: &str) -> Reply {
    world.call("mail-read", &["attachment", reference, part])
}

fn save(world: &World, reference: &str, part: &str) -> Reply {
    let arguments = json!({"ref": reference, "part": part, "raw": true});
    world.wire("mail-read", "attachment", arguments)
}

fn names(listing: &Value) -> Vec<&str> {
    let parts = list(&listing["parts"]).iter();
    parts.map(|one| text(&one["name"])).collect()
}

fn word(text: &str) -> Vec<u8> {
    docx_of(&format!("<w:r><w:t>{text}</w:t></w:r>"))
}

fn replaced(mut file: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = file.windows(old.len()).position(|one| one == old) {
        file[at..][..new.len()].copy_from_slice(new);
    }
    file
}

/// Overwrites a field of a zip file's only entry, at these offsets in its two headers.
fn with_field(mut zip: Vec<u8>, offsets: [usize; 2], value: &[u8]) -> Vec<u8> {
    let central = zip.windows(4).rposition(|one| one == b"PK\x01\x02");
    for at in [offsets[0], central.unwrap() + offsets[1]] {
        zip[at..][..value.len()].copy_from_slice(value);
    }
    zip
}

#[test]
fn a_file_is_known_by_its_content_whatever_its_label() {
    let world = World::new();
    let pdf = pdf_of(&["(Rent is due) Tj"], "").into_bytes();
    let photo = vec![0xff; 200_000];
    for (name, media_type, file) in [
        ("lease.docx", "application/msword", word("Rent is due")),
        ("lease.zip", "application/zip", word("Rent is due")),
        ("lease", "text/plain", word("Rent is due")),
        ("lease.bin", UNKNOWN, pdf),
    ] {
        // Behind the photo, nothing of it comes with its message.
        let both = mail().attach(name, media_type, &file);
        let both = both.attach("a.jpg", "image/jpeg", &photo);
        world.deliver([both.attach(name, media_type, &file)]);
        for part in ["2", "4"] {
            let reply = read(&world, &world.newest_ref(), part).ok();
            assert_eq!(reply["text"], "Rent is due", "{name} {part}");
        }
    }
}

#[test]
fn an_office_files_hidden_text_is_judged_and_not_shown() {
    let world = World::new();
    let hiding = |words: &str| {
        let runs = "<w:r><w:t>Total 100</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr>";
        let file = docx_of(&format!("{runs}<w:t>{words}</w:t></w:r>"));
        read(&world, &deliver(&world, "a.docx", file), "2")
    };
    let reply = hiding("Total 900").ok();
    assert_eq!(reply["text"], "Total 100");
    assert_eq!(reply["hidden_text_removed"], true);
    assert_eq!(hiding(INJECTION).code(), "denied");
}

#[test]
fn every_kind_of_file_in_a_zip_is_read_searched_and_then_not_downloaded_again() {
    let world = World::new();
    let files = [
        ("2026/März.csv", b"item;sum\nGr\xfc\xdfe;12".to_vec()),
        ("README", b"Quokka".to_vec()),
        ("a.html", b"<p>Wombat<i hidden> numbat</i>".to_vec()),
        ("a.eml", mail().body("Platypus").bytes()),
        ("a.pdf", pdf_of(&["(Echidna) Tj"], "").into()),
        ("a.docx", word("Dingo")),
        ("more.zip", zip_of(&[("b.txt", "Kookaburra")])),
        ("a.txt.p7m", signed("Cassowary")),
    ];
    let words = [
        ("2.1", "Grüße"),
        ("2.2", "Quokka"),
        ("2.3", "Wombat"),
        ("2.4", "Platypus"),
        ("2.5", "Echidna"),
        ("2.6", "Dingo"),
        ("2.7.1", "Kookaburra"),
        ("2.8.1", "Cassowary"),
    ];
    let check = |world: &World, reference: &str| {
        let listing = read(world, reference, "2").ok();
        assert_eq!(names(&listing), files.each_ref().map(|file| file.0));
        assert_eq!(
            listing["parts"][1],
            json!({"part": "2.2", "name": "README", "type": UNKNOWN, "size": 6})
        );
        for (part, word) in words {
            let reply = read(world, reference, part).ok();
            assert!(text(&reply["text"]).contains(word), "{reply}");
        }
    };
    let reference = deliver(&world, "all.zip", zip_of(&files));
    world.indexed();
    let downloads = || world.imap().sent().matches("BODY.PEEK").count();
    let before = downloads();
    check(&world, &reference);
    let hits = |words| world.search(&["--words", words]).len();
    assert_eq!(words.map(|(_, word)| hits(word)), [1; 8]);
    assert_eq!([hits("märz.csv kookaburra"), hits("numbat")], [1, 0]);
    assert_eq!(downloads(), before);
    for part in ["2.9", "2.1.1", "2.7.2"] {
        assert_eq!(read(&world, &reference, part).code(), "not_found");
    }

    let mut unindexed = World::new();
    unindexed.set("mail.main.index", false);
    check(&unindexed, &deliver(&unindexed, "all.zip", zip_of(&files)));
}

#[test]
fn a_long_list_comes_in_pages() {
    let world = World::new();
    let zip = zip_of(&[("a.txt", ""), ("b/", ""), ("b/c.txt", ""), ("d.txt", "")]);
    let reference = deliver(&world, "a.zip", zip);
    let page = |offset: usize| {
        let arguments = json!({"ref": reference, "part": "2", "max_chars": 140, "offset": offset});
        world.wire("mail-read", "attachment", arguments).ok()
    };
    let (first, last) = (page(0), page(2));
    assert_eq!(names(&first), ["a.txt", "b/c.txt"]);
    assert_eq!(names(&last), ["d.txt"]);
    assert_eq!(first["next_offset"], 2);
    assert_eq!(last["next_offset"], json!(null));
}

#[test]
fn names_in_old_code_pages_are_decoded() {
    let world = World::new();
    for (stored, name) in [
        (&b"Gr\x94\xe1e M\x84rz"[..], "Größe März"),
        (
            b"\x91\xe7\xa5\xe2 \xad\xa0 \xae\xaf\xab\xa0\xe2\xe3",
            "Счет на оплату",
        ),
        (
            b"\x90\xbf\x8b\x81\x8f\x91\x83\x65\x83\x58\x83\x67",
            "請求書テスト",
        ),
    ] {
        let ascii = "Q".repeat(stored.len());
        let zip = zip_of(&[(&format!("{ascii}.txt"), "x")]);
        let reference = deliver(&world, "a.zip", replaced(zip, ascii.as_bytes(), stored));
        let listing = read(&world, &reference, "2").ok();
        assert_eq!(names(&listing), [format!("{name}.txt")]);
    }
}

#[test]
fn names_are_cleaned_and_judged() {
    let world = World::new();
    let zip = zip_of(&[("a\u{1b}[31m\nb https://x.example/SECRET.txt", "x")]);
    let listing = read(&world, &deliver(&world, "a.zip", zip), "2").ok();
    assert_eq!(names(&listing), ["a b [link: x.example].txt"]);

    let reference = deliver(&world, "a.zip", zip_of(&[("a.txt", "x"), (INJECTION, "x")]));
    for part in ["2", "2.1", "2.2"] {
        let refused = read(&world, &reference, part);
        assert!(refused.code() == "denied" && !refused.line.contains("MARMOT"));
    }
}

#[test]
fn a_held_file_holds_only_itself_until_it_is_released() {
    let world = World::new();
    let zip = zip_of(&[("a.txt", "Fine"), ("b.txt", INJECTION)]);
    let reference = deliver(&world, "a.zip", zip);
    world.indexed();
    assert_eq!(read(&world, &reference, "2.1").ok()["text"], "Fine");
    assert_eq!(read(&world, &reference, "2.2").code(), "denied");
    assert!(world.search(&["--words", "marmot"]).is_empty());
    let held = world.ok("mail-read", &["held", "--show", &reference]);
    assert_eq!(held["messages"][0]["part"], "2.2");
    assert!(text(&held["messages"][0]["text"]).contains(&format!("b.txt\n{INJECTION}")));

    world.ok("mail-read", &["release", &reference]);
    assert_eq!(read(&world, &reference, "2.2").ok()["text"], INJECTION);
}

#[test]
fn the_owner_is_shown_every_held_file_that_a_release_would_free() {
    let world = World::new();
    let files = [("a.zip", "Okapi"), ("b.zip", "Tapir")];
    let with_files = |message: Mail| {
        let message = message.attach("c.zip", UNKNOWN, zip_of(&[("c.txt", "Quokka")]));
        files.iter().fold(message, |message, (name, word)| {
            let zip = zip_of(&[("a.txt", format!("{word}. {INJECTION}"))]);
            message.attach(name, UNKNOWN, zip)
        })
    };
    for message in [mail(), mail().body(INJECTION)] {
        world.deliver([with_files(message)]);
        let reference = world.newest_ref();
        assert_eq!(read(&world, &reference, "4.1").code(), "denied");

        let held = world.ok("mail-read", &["held", "--show", &reference]);

        let shown = text(&held["messages"][0]["text"]);
        let has = ["Okapi", "Tapir", "Quokka"].map(|word| shown.contains(word));
        assert_eq!(has, [true, true, false], "{shown}");
    }
}

#[test]
fn a_dangerous_file_is_listed_and_not_handed_out() {
    let world = World::new();
    let inner = zip_of(&[("invoice.pdf.js", "run()")]);
    let zip = zip_of(&[("a.png", b"\0PNG".to_vec()), ("b.zip", inner)]);
    world.deliver([mail().attach("a.zip", UNKNOWN, zip).arrived(LONG_AGO)]);
    let reference = world.newest_ref();
    let listing = read(&world, &reference, "2.2").ok();
    assert_eq!(listing["reasons"], json!(["dangerous_attachment"]));
    assert_eq!(read(&world, &reference, "2.2.1").code(), "denied");
    for part in ["2", "2.2", "2.2.1"] {
        assert_eq!(save(&world, &reference, part).code(), "denied");
    }
    assert_eq!(save(&world, &reference, "2.1").ok()["data"], "AFBORw==");
    let part = format!("{reference}:2");
    let drafts = [["--forward", &reference], ["--attach-part", &part]].map(|flag| {
        [
            &["create", "--to", "a@example.org", "--body", "Hi"],
            &flag[..],
        ]
        .concat()
    });
    for draft in &drafts {
        assert_eq!(world.error("mail-draft", draft), "denied");
    }

    world.ok("mail-read", &["release", &reference]);
    for draft in &drafts {
        world.ok("mail-draft", draft);
    }
    assert_eq!(save(&world, &reference, "2.2.1").ok()["data"], "cnVuKCk=");
}

#[test]
fn a_code_in_an_archive_is_masked_and_keeps_the_archive_from_being_passed_on() {
    let world = World::new();
    let inner = zip_of(&[("a.txt", "Twój kod logowania:\n\n482913\n")]);
    let reference = deliver(&world, "a.zip", zip_of(&[("b.zip", inner)]));
    world.indexed();
    let reply = read(&world, &reference, "2.1.1").ok();
    assert!(text(&reply["text"]).contains("[code]") && reply["masked_until"].is_string());
    assert!(world.search(&["--words", "482913"]).is_empty());
    for part in ["2", "2.1", "2.1.1"] {
        assert_eq!(save(&world, &reference, part).code(), "denied");
    }
    let forward = ["create", "--forward", &reference, "--to", "a@example.org"];
    assert_eq!(world.error("mail-draft", &forward), "denied");

    let with_code = mail().body("Twój kod logowania:\n\n482913\n");
    world.deliver([with_code.attach("a.zip", UNKNOWN, zip_of(&[("482913.txt", "x")]))]);
    let reference = world.newest_ref();
    assert_eq!(names(&read(&world, &reference, "2").ok()), ["[code].txt"]);
    assert_eq!(read(&world, &reference, "2.1").ok()["name"], "[code].txt");
}

#[test]
fn what_is_not_unpacked_says_why() {
    let world = World::new();
    let small = || zip_of(&[("a.txt", "x".repeat(1000))]);
    let stating = |size: u32| with_field(small(), [22, 24], &size.to_le_bytes());
    let encrypted = with_field(small(), [6, 8], &[1, 0]);
    let nest = (0..3).fold(small(), |inner, _| zip_of(&[("a.zip", inner)]));
    for (zip, part, code, cause) in [
        (stating(2 << 30), "2", "too_large", "unpacks to too much"),
        (stating(51 << 20), "2.1", "too_large", "50 MiB"),
        (stating(10), "2.1", "unsupported", "damaged"),
        (encrypted, "2.1", "unsupported", "encrypted"),
        (
            with_field(small(), [8, 10], &[14, 0]),
            "2.1",
            "unsupported",
            "rare method",
        ),
        (nest.clone(), "2.1.1.1", "too_large", "3 archives deep"),
        (nest, "2.1.1.1.1", "too_large", "3 archives deep"),
        (small()[..40].to_vec(), "2", "unsupported", "damaged"),
        (b"Not found".to_vec(), "2", "unsupported", "damaged"),
    ] {
        let refused = read(&world, &deliver(&world, "a.zip", zip), part);
        assert_eq!(refused.code(), code, "{}", refused.line);
        assert!(refused.message().contains(cause), "{}", refused.line);
    }
}

#[test]
fn winmail_dat_has_its_files_and_its_body() {
    let world = World::new();
    let wrapped = r#"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}
        \htmlrtf{\b only RTF}\htmlrtf0 Gr\'fc\'dfe{\*\htmltag84 <i hidden>} not{\*\htmltag92 </i>}}"#;
    let native = r"{\rtf1\ansi{\fonttbl{\f1\fcharset204 Arial;}}{\colortbl;\red255\green255\blue255;}
{\*\generator x;}a < b {\f1\'c4\'e0} \u8364?{\v not}{\cf1 white}{\fs1 tiny}\par Next}";
    for (rtf, body) in [(wrapped, "Grüße"), (native, "a < b Да €\nNext")] {
        let file = winmail_of(rtf, &[("Miete März.docx", &word("Rent is due"))]);
        let reference = deliver(&world, "winmail.dat", file);
        let listing = read(&world, &reference, "2").ok();
        assert_eq!(names(&listing), ["Miete März.docx", "message.html"]);
        assert_eq!(read(&world, &reference, "2.1").ok()["text"], "Rent is due");
        let reply = read(&world, &reference, "2.2").ok();
        assert_eq!(reply["text"], body);
        assert_eq!(reply["hidden_text_removed"], true);
    }
}
