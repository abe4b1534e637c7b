//! Every road to the agent leads through the screen. The screen's own rules are tested in its crate.

use serde_json::{Value, json};

use crate::support::assistant::INJECTION;
use crate::support::*;

fn hostile() -> Mail {
    mail()
        .from("MARMOT <marmot@stranger.example>")
        .subject("MARMOT")
        .header("Message-ID", "<MARMOT@stranger.example>")
        .body(INJECTION)
        .attach("MARMOT.txt", "text/plain", "MARMOT")
}

#[test]
fn held_mail_gives_no_text_by_any_road() {
    let world = World::new();
    world.deliver([hostile().arrived("2026-09-01T07:00:00Z")]);
    let reference = world.newest_ref();
    let held = json!([{
        "ref": reference, "date": "2026-09-01T09:00:00+02:00", "disposition": "quarantine",
        "reasons": ["prompt_injection_pattern"], "sender_domain": "stranger.example",
    }]);

    for road in [
        &["search"][..],
        &["search", "--all-folders"],
        &["inbox"],
        &["show", &reference],
        &["thread", &reference],
    ] {
        assert_eq!(world.ok("mail-read", road)["messages"], held, "{road:?}");
    }
    for (name, road) in [
        ("mail-read", &["attachment", &reference, "2"][..]),
        ("mail-read", &["attachment", &reference, "9"]),
        (
            "mail-read",
            &["attachment", &reference, "2", "--output", "saved"],
        ),
        (
            "mail-draft",
            &["create", "--reply", &reference, "--body", "Hi"],
        ),
        (
            "mail-draft",
            &["create", "--forward", &reference, "--to", OWNER],
        ),
    ] {
        let refused = world.call(name, road);
        assert!(
            refused.code() == "denied" && !refused.line.contains("MARMOT"),
            "{road:?}"
        );
    }
}

#[test]
fn a_search_gives_no_withheld_word_away() {
    let world = World::new();
    let hidden =
        mail().html("<p>Sale</p><p hidden>marmot</p><a href='https://a.example/marmot'>Shop</a>");
    world.deliver([hostile(), hidden, mail().subject("A marmot"), hostile()]);

    for field in ["--text", "--subject"] {
        let page = world.ok("mail-read", &["search", field, "marmot", "--limit", "1"]);
        assert_eq!(each(&page["messages"], "subject"), ["A marmot"]);
        assert_eq!(page["next_cursor"], Value::Null);
    }
    assert!(world.search(&["--from", "marmot"]).is_empty());
    assert!(world.search(&["--has-attachment"]).is_empty());
    assert_eq!(world.search(&["--from", "stranger.example"]).len(), 2);
}

#[test]
fn a_summary_and_show_judge_what_lies_past_the_first_bytes() {
    let world = World::new();
    world.deliver([mail().body(&format!("{}{INJECTION}", "All is well.\n".repeat(30_000)))]);

    assert_eq!(world.search(&[])[0]["disposition"], "quarantine");
    assert_eq!(world.newest()["disposition"], "quarantine");
    assert!(world.search(&["--text", "well"]).is_empty());
    assert_eq!(list(&world.ok("mail-read", &["held"])["messages"]).len(), 1);
}

#[test]
fn a_dangerous_attachment_is_seen_wherever_it_is() {
    let world = World::new();
    let message = mail()
        .attach("a.png", "image/png", vec![0; 500_000])
        .attach("a.exe", "application/octet-stream", "MZ");
    world.deliver([message]);
    assert_eq!(
        world.search(&[])[0]["reasons"],
        json!(["dangerous_attachment"])
    );
}

#[test]
fn a_form_is_seen_behind_many_parts_and_an_unread_page_is_owned_up_to() {
    let world = World::new();
    let form = "<form action='https://a.example/'><input type=password></form>";
    let large = mail().attach("a.png", "image/png", vec![0; 150_000]);
    let notes = (0..1500).fold(large, |message, n| {
        message.attach(&format!("{n}.txt"), "text/plain", "Hi")
    });
    world.deliver([notes.attach("a.html", "text/html", form)]);
    assert_eq!(world.newest()["reasons"], json!(["dangerous_attachment"]));

    world.deliver([mail().attach("a.html", "text/html", " ".repeat(600_000) + form)]);
    assert_eq!(world.newest()["truncated"], true);
    assert_eq!(
        world.error("mail-read", &["attachment", &world.newest_ref(), "2"]),
        "denied"
    );
}

#[test]
fn mail_nested_too_deep_is_held() {
    let world = World::new();
    for (levels, padding) in [(40, 0), (40, 200_000), (95, 200_000)] {
        let nested: String = (0..levels)
            .map(|n| format!("Content-Type: multipart/mixed; boundary=b{n}x\r\n\r\n--b{n}x\r\n"))
            .collect();
        world.deliver([format!(
            "From: a@partner.example\r\n{nested}\r\nHi{}",
            "\r\n".repeat(padding)
        )]);
        assert_eq!(
            world.newest()["reasons"],
            json!(["message_processing_failed"])
        );
    }
}

#[test]
fn an_owner_sees_what_is_held_and_releases_one_message() {
    let world = World::new();
    world.deliver([hostile(), mail(), hostile().subject("Look \u{202e}here")]);
    let reference = world.newest_ref();
    let all = each(&world.ok("mail-read", &["inbox"])["messages"], "ref");
    world.wire("mail-read", "ack", json!({"refs": all})).ok();

    let held = world.ok("mail-read", &["held"])["messages"].take();
    assert_eq!(each(&held, "subject"), [r"Look \u{202e}here", "MARMOT"]);
    world.ok("mail-read", &["release", &reference]);
    world.restart("mail-read");

    assert_eq!(world.newest()["text"], INJECTION);
    assert_eq!(
        world.newest()["reasons"],
        json!(["prompt_injection_pattern"])
    );
    assert_eq!(
        each(&world.ok("mail-read", &["inbox"])["messages"], "ref"),
        [&*reference]
    );
    assert_eq!(
        each(&world.ok("mail-read", &["held"])["messages"], "subject"),
        ["MARMOT"]
    );
}

#[test]
fn an_agent_neither_lists_nor_releases_held_mail() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    world.deliver([hostile()]);
    assert_eq!(
        world.call_as(AGENT, "mail-read", &["held"]).code(),
        "denied"
    );
    assert_eq!(
        world
            .call_as(AGENT, "mail-read", &["release", &world.newest_ref()])
            .code(),
        "denied"
    );
    assert_eq!(world.newest()["disposition"], "quarantine");
}

#[test]
fn flag_mode_reports_and_holds_nothing() {
    let mut world = World::new();
    world.set("screening.mode", "flag");
    world.deliver([hostile()]);
    let shown = world.newest();
    assert_eq!(
        (text(&shown["text"]), &shown["reasons"]),
        (INJECTION, &json!(["prompt_injection_pattern"]))
    );
}

#[test]
fn the_owner_is_verified_by_the_provider_and_never_in_sent() {
    let world = World::new();
    let own = mail().from(OWNER).to("dana@partner.example");
    let unproven = own.clone().without("Authentication-Results");
    world.deliver([unproven.clone().body("Other words."), own.clone()]);
    world.deliver_to("Sent", [unproven, own]);

    let inbox = world.search(&[]);
    assert_eq!(
        (&inbox[0]["owner_verified"], &inbox[0]["to"]),
        (&json!(true), &json!(["dana@partner.example"]))
    );
    assert_eq!(inbox[1]["disposition"], "quarantine");
    for sent in world.search(&["--folder", "Sent"]) {
        assert_eq!(
            (&sent["subject"], &sent["owner_verified"]),
            (&json!("Hello"), &Value::Null)
        );
    }
}
