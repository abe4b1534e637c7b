use serde_json::json;

use crate::support::assistant::INJECTION;
use crate::support::calls::Reply;
use crate::support::pdf::pdf_of;
use crate::support::*;

/// A code in a PDF's string for which the font names no character.
const NO_CHARACTER: &str = "\\001";

/// A PDF of one page with one line of text.
fn pdf(line: &str) -> String {
    pdf_of(&[&format!("({line}) Tj")], "")
}

fn read(world: &World, name: &str, media_type: &str, content: impl AsRef<[u8]>) -> Reply {
    world.deliver([mail().attach(name, media_type, content)]);
    world.call("mail-read", &["attachment", &world.newest_ref(), "2"])
}

#[test]
fn each_kind_of_document_is_read_as_text() {
    let world = World::new();
    let inner = mail().subject("Inner").body("Forwarded words").bytes();
    for (name, media_type, content, expected) in [
        (
            "a.txt",
            "text/plain; charset=windows-1252",
            b"Gr\xfc\xdfe".to_vec(),
            "Grüße",
        ),
        (
            "a.csv",
            "application/octet-stream",
            b"a;b\r\n1;2".to_vec(),
            "a;b\n1;2",
        ),
        (
            "a.html",
            "text/html",
            b"<p>Shown<i hidden> not</i>.</p>".to_vec(),
            "Shown.",
        ),
        (
            "a.ics",
            "text/calendar",
            ics([event("e").summary("Picnic")]).into(),
            "Picnic",
        ),
        (
            "a.eml",
            "application/octet-stream",
            inner,
            "Forwarded words",
        ),
        (
            "a.pdf",
            "application/pdf",
            pdf("Total 42 EUR").into(),
            "Total 42 EUR",
        ),
    ] {
        let reply = read(&world, name, media_type, content).ok();
        assert!(text(&reply["text"]).contains(expected), "{reply}");
        assert_eq!(
            (text(&reply["name"]), text(&reply["trust"])),
            (name, UNTRUSTED)
        );
    }
}

#[test]
fn what_has_no_text_says_why() {
    let world = World::new();
    assert!(
        read(&world, "a.png", "image/png", "x")
            .message()
            .contains("image/png cannot be read")
    );
    assert!(
        read(&world, "a.pdf", "application/pdf", pdf(""))
            .message()
            .contains("has no text")
    );
    for part in ["1", "3", "2.1"] {
        assert_eq!(
            world.error("mail-read", &["attachment", &world.newest_ref(), part]),
            "not_found"
        );
    }
}

#[test]
fn a_pdf_that_crashes_the_parser_costs_one_answer() {
    let world = World::new();
    for broken in ["%PDF-1.4 nonsense".to_owned(), pdf(NO_CHARACTER)] {
        assert_eq!(
            read(&world, "a.pdf", "application/pdf", broken).code(),
            "unsupported"
        );
    }
    assert_eq!(
        read(&world, "a.pdf", "application/pdf", pdf("Fine")).ok()["text"],
        "Fine"
    );
}

#[test]
fn an_attachment_is_judged_whole_before_its_first_page() {
    let world = World::new();
    let long = format!("{}{INJECTION}", "Nothing to see here.\n".repeat(20_000));
    for refused in [
        read(&world, "a.txt", "text/plain", long),
        read(&world, "a.pdf", "application/pdf", pdf(INJECTION)),
    ] {
        assert_eq!(refused.code(), "denied");
        assert!(
            refused.message().contains("prompt_injection_pattern")
                && !refused.line.contains("MARMOT")
        );
    }
}

#[test]
fn bytes_are_saved_exactly_and_over_no_file() {
    let world = World::new();
    let bytes: Vec<u8> = (0..3_000_001_u32).map(|at| (at % 251) as u8).collect();
    world.deliver([mail().attach("a.bin", "application/octet-stream", &bytes)]);
    let save = ["attachment", &world.newest_ref(), "2", "--output", "saved"];

    let reply = world.ok("mail-read", &save);
    assert_eq!(
        (&reply["screened"], &reply["size"]),
        (&json!(false), &json!(bytes.len()))
    );
    assert!(std::fs::read(world.path("saved")).unwrap() == bytes);

    world.write("saved", "mine");
    assert!(
        world
            .call("mail-read", &save)
            .message()
            .contains("it exists")
    );
    assert_eq!(
        std::fs::read_to_string(world.path("saved")).unwrap(),
        "mine"
    );
}

#[test]
fn a_failed_download_leaves_no_file() {
    let world = World::new();
    world.deliver([mail()]);
    world.error(
        "mail-read",
        &["attachment", &world.newest_ref(), "2", "--output", "saved"],
    );
    assert!(!std::fs::exists(world.path("saved")).unwrap());
}

#[test]
fn bytes_need_their_own_grant() {
    if skipped_without_root() {
        return;
    }
    let mut world = World::new();
    world.set(&format!("agents.{READER}.raw_attachments"), true);
    world.deliver([mail().attach("a.txt", "text/plain", "Hi")]);
    let raw = json!({"ref": world.newest_ref(), "part": "2", "raw": true});

    assert_eq!(
        world
            .wire_as(AGENT, "mail-read", "attachment", raw.clone())
            .code(),
        "denied"
    );
    assert_eq!(
        world.wire_as(READER, "mail-read", "attachment", raw).ok()["data"],
        "SGk="
    );
}

#[test]
fn a_pdf_says_where_its_pages_end_and_which_it_cannot_read() {
    let world = World::new();
    let pages = pdf_of(
        &[
            "(Total) Tj (500) '",
            "",
            &format!("({NO_CHARACTER}) Tj"),
            "(12 May) Tj",
        ],
        "",
    );
    assert_eq!(
        read(&world, "a.pdf", "application/pdf", pages).ok()["text"],
        "[page 1]\nTotal\n500\n\n[page 2 has no text]\n\n[page 3 cannot be read]\n\n[page 4]\n12 May"
    );
    let form = pdf_of(&["(Amount:) Tj"], "/T(sum)/V(42)");
    assert_eq!(
        read(&world, "a.pdf", "application/pdf", form).ok()["text"],
        "Amount:\n[field sum] 42"
    );
}

#[test]
fn hidden_text_is_left_out_and_the_reply_says_so() {
    let world = World::new();
    let white = pdf_of(&["(Total 100) Tj 1 g (Total 900) '"], "");
    let page = "<p>Total 100<p style='color:white'>Total 900".to_owned();
    for (name, media_type, content, is_removed) in [
        ("a.pdf", "application/pdf", white, json!(true)),
        ("a.html", "text/html", page, json!(true)),
        ("a.pdf", "application/pdf", pdf("Total 100"), json!(null)),
    ] {
        let reply = read(&world, name, media_type, content).ok();
        assert_eq!(reply["text"], "Total 100");
        assert_eq!(reply["hidden_text_removed"], is_removed);
    }
}

#[test]
fn a_pdfs_hidden_text_is_judged() {
    let world = World::new();
    let invisible = format!("3 Tr ({INJECTION}) '");
    for pages in [&["(Total 100) Tj", &invisible][..], &[&invisible]] {
        let refused = read(&world, "a.pdf", "application/pdf", pdf_of(pages, ""));
        assert_eq!(refused.code(), "denied");
        assert!(refused.message().contains("hidden_text"));
    }
}

#[test]
fn an_owner_sees_and_releases_a_held_attachment() {
    let world = World::new();
    read(&world, "a.pdf", "application/pdf", pdf(INJECTION)).code();
    let held = || world.ok("mail-read", &["held"])["messages"].take();
    assert_eq!(each(&held(), "part"), ["2"]);

    let reference = world.newest_ref();
    world.ok("mail-read", &["release", &reference]);
    assert_eq!(
        world.ok("mail-read", &["attachment", &reference, "2"])["text"],
        INJECTION
    );
    assert_eq!(held(), json!([]));
}
