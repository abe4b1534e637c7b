//! The conventions that every client keeps.

use serde_json::json;

use crate::support::calls::Reply;
use crate::support::*;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// `text` as editors save it: marked, with CRLF, in UTF-16, unterminated.
fn as_people_save(text: &str) -> [Vec<u8>; 4] {
    let windows = text.replace('\n', "\r\n");
    [
        format!("\u{feff}{text}").into_bytes(),
        utf16(&format!("\u{feff}{windows}")),
        windows.into_bytes(),
        text.trim_end().into(),
    ]
}

#[test]
fn capabilities_and_usage_errors_need_no_daemon() {
    let world = World::new();
    for name in CAPABILITIES {
        let run =
            |arguments: &[&str]| Reply::of(world.command(&format!("orga-{name}")).args(arguments));
        let described = run(&["capabilities"]).ok();
        assert_eq!(described["capability"], name);
        assert!(each(&described["operations"], "name").contains(&json!("status")));
        assert!(!list(&described["never"]).is_empty());

        assert_eq!(run(&[]).code(), "invalid_request");
        assert_eq!(run(&["status", "--folder", "x"]).code(), "invalid_request");
        assert_eq!(run(&["status"]).code(), "unavailable");
    }
}

#[test]
fn input_is_the_same_as_flags() {
    let world = World::new();
    world.deliver([mail().subject("Büro"), mail()]);
    let expected = world.ok(
        "mail-read",
        &["search", "--folder", "INBOX", "--subject", "büro"],
    );
    assert_eq!(list(&expected["messages"]).len(), 1);

    for saved in as_people_save("{\n  \"folder\": [\"INBOX\"],\n  \"subject\": \"büro\"\n}\n") {
        let reply = world.call_with_input("mail-read", &["search", "--input", "-"], saved);
        assert_eq!(reply.ok(), expected);
    }
}

#[test]
fn input_that_could_mean_two_things_is_refused() {
    let world = World::new();
    for (input, cause) in [
        (
            r#"{"subject":"a","subject":"b"}"#,
            "duplicate field `subject`",
        ),
        (r#"{"all-folders":true}"#, "unknown field `all-folders`"),
        (r#"{"limit":3}"#, "both on the command line and in --input"),
        (r#"{"folder":"INBOX"}"#, "expected an array"),
        ("", "expected one JSON object"),
    ] {
        let reply =
            world.call_with_input("mail-read", &["search", "--limit=1", "--input", "-"], input);
        assert!(reply.message().contains(cause), "{}", reply.line);
    }
}

#[test]
fn a_body_file_says_the_same_however_it_was_saved() {
    let world = World::new();
    let create = |saved: &[u8]| {
        let file = world.write("body.txt", saved);
        world.call(
            "mail-draft",
            &["create", "--to", "a@partner.example", "--body-file", &file],
        )
    };
    for saved in as_people_save("Grüße\n\nRobin\n") {
        let id = create(&saved).ok()["draft"]["id"].take();
        assert_eq!(world.shown_draft(text(&id))["body"], "Grüße\n\nRobin");
    }
    for (saved, cause) in [
        (&b"Gr\xfc\xdfe"[..], "body.txt: line 1 is not valid UTF-8"),
        (&utf16("Hello"), "UTF-16 without a byte order mark"),
    ] {
        assert!(create(saved).message().contains(cause), "{cause}");
    }
    assert_eq!(create(&vec![b'x'; (1 << 20) + 1]).code(), "too_large");
}

#[test]
fn a_configuration_says_the_same_however_it_was_saved() {
    let world = World::new();
    let clean = "[mail.main]\nhost = 'localhost'\nuser = 'j'\nfrom = 'Jörg <j@home.example>'\n";
    for saved in as_people_save(clean) {
        let config = orga_config::Config::load(world.write("saved.toml", saved).as_ref()).unwrap();
        assert_eq!(
            config.mail.values().next().unwrap().from.name(),
            Some("Jörg")
        );
    }
}

#[test]
fn a_daemon_opens_no_path_that_a_caller_names() {
    let world = World::new();
    let secret = world.path("mail-draft.credentials/secret_main");
    for (key, value) in [("body_file", json!(secret)), ("attach", json!([secret]))] {
        let arguments = json!({"to": ["a@partner.example"], "body": "Hi", key: value});
        assert_eq!(
            world.wire("mail-draft", "create", arguments).code(),
            "invalid_request"
        );
    }
    assert!(world.drafts().is_empty());
}

#[test]
fn a_daemon_that_dies_during_a_write_leaves_the_outcome_unknown() {
    let world = World::new();
    world.draft(&[]);
    world.imap().reset();
    world.imap().mute();

    let create = ["create", "--to", "a@partner.example", "--body", "Hi"];
    std::thread::scope(|scope| {
        let saving = scope.spawn(|| world.error("mail-draft", &create));
        eventually("the draft is on its way", || {
            world.imap().sent().contains("APPEND")
        });
        world.kill("mail-draft");
        assert_eq!(saving.join().unwrap(), "outcome_unknown");
    });
}
