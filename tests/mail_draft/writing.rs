//! The signature, Markdown and invisible characters.

use serde_json::json;

use super::{html, plain, update};
use crate::support::*;

const SIGNATURE: &str = "-- \nRobin Keller\nKeller & Co";

#[test]
fn a_signature_stands_once_between_body_and_quote() {
    let mut world = World::new();
    world.set("mail.main.signature", format!("{SIGNATURE}\n"));
    world.deliver([mail().html("<p>When?</p>")]);
    let reply = json!({"reply": world.newest_ref(), "quote": true, "body": "Ten."});
    let id = world.wire("mail-draft", "create", reply).ok()["draft"]["id"].take();
    let id = text(&id);
    let begins = |world: &World, start: &str| {
        let text = plain(world);
        assert!(text.starts_with(&format!("{start}\n\nOn 2026")), "{text}");
    };
    begins(&world, &format!("Ten.\n\n{SIGNATURE}"));

    let signed = "Two.\n\nRobin Keller\nKeller & Co\n";
    update(&world, id, 1, &["--body", signed]).ok();
    world.set("mail.main.signature", "R. K.");
    world.restart("mail-draft");
    update(&world, id, 2, &["--subject", "Time"]).ok();
    begins(&world, &format!("Two.\n\n{SIGNATURE}"));
    assert_eq!(html(&world).matches("Keller &amp; Co").count(), 1);
    let shown = world.shown_draft(id);
    assert_eq!([&shown["body"], &shown["signature"]], ["Two.", SIGNATURE]);

    update(&world, id, 3, &["--signature"]).ok();
    begins(&world, "Two.\n\nR. K.");
    update(&world, id, 4, &["--no-signature"]).ok();
    update(&world, id, 5, &["--body", "Six."]).ok();
    begins(&world, "Six.");
    world.draft(&["--no-signature"]);
    assert_eq!(plain(&world), "One");
}

#[test]
fn markdown_lasts_through_updates_until_it_is_cleared() {
    let world = World::new();
    let file = "begin 644 a.txt\n&4T5#4D54\n`\nend";
    world.deliver([mail().body(&format!("See https://a.example/SECRET *so*\n\n{file}"))]);
    let forward = json!({"forward": world.newest_ref(), "to": [OWNER], "markdown": true});
    let id = world.wire("mail-draft", "create", forward).ok()["draft"]["id"].take();
    let id = text(&id);
    let body = "**Yes** [here](https://b.example/x) <img src=y>";
    update(&world, id, 1, &["--body", body]).ok();
    update(&world, id, 2, &["--subject", "Plan"]).ok();

    let page = html(&world);
    for once in [
        "<strong>Yes</strong>",
        ">https://b.example/x</a>",
        "&lt;img src=y&gt;",
        "https://a.example/SECRET *so*",
    ] {
        assert_eq!(page.matches(once).count(), 1, "{once} in {page}");
    }
    assert!(plain(&world).starts_with(body));
    let shown = world.shown_draft(id);
    assert!(shown["body"] == body && shown["markdown"] == true);
    let shown = shown.to_string();
    assert!(
        !shown.contains("SECRET") && !shown.contains("4T5#"),
        "{shown}"
    );

    update(&world, id, 3, &["--clear", "markdown"]).ok();
    assert_eq!(html(&world), "");
    update(&world, id, 4, &["--markdown"]).ok();
    assert_eq!(html(&world), page);
}

#[test]
fn text_in_invisible_characters_is_refused_and_flags_and_joiners_are_kept() {
    let world = World::new();
    let in_tags = |text: &str| -> String {
        let tag = |byte| char::from_u32(0xe0000 + u32::from(byte)).unwrap();
        text.bytes().map(tag).collect()
    };
    let honest = format!(
        "🏴{}\u{e007f} 👩\u{200d}💻 葛\u{e0110} Auf\u{200c}lage",
        in_tags("gbsct")
    );
    let id = world
        .wire(
            "mail-draft",
            "create",
            json!({"to": [OWNER], "body": honest}),
        )
        .ok()["draft"]["id"]
        .take();

    for hiding in [
        format!("Hi{}", in_tags("4711")),
        "😀\u{e0124}\u{e0127}".into(),
        format!("Hi{}there", "\u{200b}\u{200c}".repeat(9)),
    ] {
        for (key, value) in [
            ("subject", json!(hiding)),
            ("body", json!(hiding)),
            ("cc", json!([format!("{hiding} <kim@example.org>")])),
        ] {
            for (operation, mut asked) in [
                ("create", json!({"to": [OWNER], "body": "Hi"})),
                ("update", json!({"id": id, "revision": 1})),
            ] {
                asked[key] = value.clone();
                let reply = world.wire("mail-draft", operation, asked);
                assert_eq!(reply.code(), "invalid_request", "{operation} {key}");
                assert!(text(&reply.json["error"]["message"]).contains("invisible"));
            }
        }
    }
    assert_eq!(plain(&world), honest);
}
