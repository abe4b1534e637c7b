//! Whom the owner writes to: `people`, `known` and `new_recipients`.

use serde_json::{Value, json};

use super::{BUDGET, KIM, world_with};
use crate::mail_read::copies::{ALL, own, with_labels};
use crate::support::*;

const NEW: &str = "new@other.example";

/// Each as `ADDRESS SENT RECEIVED`.
fn counts(world: &World, term: &str) -> Vec<String> {
    let people = world.ok("mail-read", &["people", term])["people"].take();
    let line = |one: &Value| {
        let [sent, received] = ["sent", "received"].map(|key| one[key].as_u64().unwrap_or(0));
        format!("{} {sent} {received}", text(&one["address"]))
    };
    list(&people).iter().map(line).collect()
}

/// A mail that claims to be the owner's, as Gmail may file it under Sent.
fn forged(to: &str) -> Mail {
    let results = format!("{AUTHSERV_ID}; dmarc=none header.from=home.example");
    own("Forged")
        .to(to)
        .header("Authentication-Results", &results)
}

#[test]
fn those_whom_the_owner_writes_to_most_come_first() {
    let world = World::new();
    let on = |day: u32, message: Mail| message.arrived(&format!("2026-09-0{day}T10:00:00Z"));
    let (jo, shop) = ("Jörg Müller <jo@other.example>", "shop@other.example");
    world.deliver((1..6).map(|day| on(day, mail().from(shop))));
    world.deliver([1, 2].map(|day| on(day, mail().from(jo))));
    world.deliver_to(
        "Archive",
        [on(3, mail().from(KIM).header("Cc", "sam@other.example"))],
    );
    let sent = [
        own("A").to(KIM),
        own("B").to(jo).header("Cc", "KIM@Other.example"),
    ];
    world.deliver_to("Sent", sent.map(|message| on(4, message)));
    world.deliver_to("Junk", [mail().from("spam@other.example")]);
    world.deliver_to(DRAFTS, [own("Unsent").to(NEW)]);
    world.indexed();

    let expected = [
        "kim@other.example 2 1",
        "jo@other.example 1 2",
        "shop@other.example 0 5",
        "sam@other.example 0 0",
    ];
    assert_eq!(counts(&world, "@other"), expected);
    assert_eq!(counts(&world, "MÜLL"), [expected[1]]);
    assert_eq!(counts(&world, "robin"), [""; 0]);
    assert_eq!(counts(&world, "%"), [""; 0]);
    let kim = json!({
        "name": "Kim Ito", "address": "kim@other.example", "sent": 2, "received": 1,
        "last": "2026-09-04T12:00:00+02:00",
    });
    assert_eq!(
        world.ok("mail-read", &["people", "ito"])["people"],
        json!([kim])
    );

    world.mail_app().remove("Sent", 1).unwrap();
    world.mail_app().run("DELETE Archive").unwrap();
    assert_eq!(counts(&world, "kim"), ["kim@other.example 1 0"]);
    assert_eq!(counts(&world, "sam"), [""; 0]);
}

#[test]
fn a_message_under_many_labels_counts_once_and_a_draft_not_at_all() {
    let world = with_labels(World::new());
    for (folder, message) in [
        ("INBOX", mail().from(KIM)),
        ("Sent", own("Sent").to(KIM)),
        (DRAFTS, own("Unsent").to(NEW).header("Cc", KIM)),
    ] {
        world.deliver_to(folder, [message.clone()]);
        world.deliver_to(ALL, [message]);
    }
    world.indexed();
    assert_eq!(counts(&world, "@other"), ["kim@other.example 1 1"]);
}

#[test]
fn a_sender_is_known_if_the_owner_wrote_to_them_and_no_check_failed() {
    // In this mode the forgeries are shown.
    let world = world_with("screening.mode", "flag");
    let from = |subject, sender| mail().subject(subject).from(sender);
    let failed = format!("{AUTHSERV_ID}; dmarc=fail header.from=other.example");
    let in_transit = format!(
        "{AUTHSERV_ID}; spf=pass smtp.mailfrom=lists.example; dkim=fail header.d=other.example; \
         dmarc=none header.from=other.example"
    );
    world.deliver([
        from("Written to", "KIM@other.example"),
        from("Copied", "sam@other.example"),
        from("Failed", KIM).header("Authentication-Results", &failed),
        (from("Through a list", KIM).header("List-Id", "<all.lists.example>"))
            .header("Authentication-Results", &in_transit),
        from("Told of a holiday", "lee@other.example"),
        from("Namesake", "Kim Ito <kim@partner.example>"),
        from("Drafted", NEW),
        from("Forger", "forger@other.example"),
    ]);
    let written = own("Hi").to(KIM).header("Cc", "sam@other.example");
    let away = (own("Away").to("lee@other.example")).header("Auto-Submitted", "auto-replied");
    world.deliver_to("Sent", [written, forged("forger@other.example"), away]);
    world.deliver_to(DRAFTS, [own("Unsent").to(NEW)]);
    world.indexed();
    let known = |arguments: &[&str]| {
        let reply = world.ok("mail-read", arguments);
        let known = list(&reply["messages"])
            .iter()
            .filter(|one| one["known"] == true);
        Vec::from_iter(known.map(|one| text(&one["subject"]).to_owned()))
    };

    assert_eq!(known(&["search"]), ["Copied", "Written to"]);
    assert_eq!(known(&["inbox"]), ["Written to", "Copied"]);
    let refs = each(&world.search(&[]).into(), "ref");
    let show = Vec::from_iter(["show"].into_iter().chain(refs.iter().map(text)));
    assert_eq!(known(&show), ["Copied", "Written to"]);
    assert_eq!(known(&["thread", text(&refs[7])]), ["Written to"]);

    world.mail_app().remove("Sent", 1).unwrap();
    world.deliver_to("Sent", [own("Now").to(NEW)]);
    assert_eq!(known(&["search"]), ["Drafted"]);
}

fn create(world: &World, to: &str) -> Value {
    world.ok("mail-draft", &["create", "--to", to, "--body", "Hi"])
}

#[test]
fn a_draft_names_the_recipients_whom_the_owner_never_wrote_to() {
    let world = World::new();
    world.deliver([mail().from(NEW)]);
    world.deliver_to("Sent", [own("Hi").to(KIM), forged("cc@other.example")]);
    world.indexed();
    let first = create(&world, "Kim <KIM@other.example>");
    assert_eq!(first["new_recipients"], json!([]));

    world.imap().reset();
    assert_eq!(create(&world, NEW)["new_recipients"], json!([NEW]));
    assert_eq!(world.imap().traffic().round_trips, 1);

    let update = json!({
        "id": first["draft"]["id"], "revision": 1,
        "cc": ["cc@other.example"], "bcc": ["bcc@other.example"],
    });
    let updated = world.wire("mail-draft", "update", update).ok();
    assert_eq!(
        updated["new_recipients"],
        json!(["cc@other.example", "bcc@other.example"])
    );

    world.kill("mail-read");
    assert_eq!(create(&world, NEW)["new_recipients"], Value::Null);
}

#[test]
fn nobody_is_called_new_while_sent_is_not_indexed() {
    for (key, value) in [
        (BUDGET, json!(0)),
        ("mail.main.index", json!(false)),
        ("mail.main.folders", json!(["INBOX"])),
    ] {
        let world = world_with(key, value);
        world.deliver_to("Sent", [own("Hi").to(KIM)]);
        world.search(&["--all-folders"]);
        assert_eq!(create(&world, KIM)["new_recipients"], Value::Null, "{key}");
    }
}

#[test]
fn a_caller_without_mail_read_does_not_learn_whom_the_owner_wrote_to() {
    if skipped_without_root() {
        return;
    }
    let drafter = 62_004;
    let world = world_with(&format!("agents.{drafter}.allow"), ["mail-draft"]);
    world.deliver_to("Sent", [own("Hi").to(KIM)]);
    world.indexed();
    for (caller, expected) in [(AGENT, json!([NEW])), (drafter, Value::Null)] {
        let draft = json!({"to": [KIM, NEW], "body": "Hi"});
        let reply = world.wire_as(caller, "mail-draft", "create", draft).ok();
        assert_eq!(reply["new_recipients"], expected);
    }
}
