//! One-time codes in recent mail. What counts as a code is tested in the screen's crate.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::support::pdf::pdf_of;
use crate::support::*;

pub const CODE: &str = "482913";

fn hours_ago(hours: i64) -> String {
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    now.checked_sub(hours.hours()).unwrap().to_string()
}

pub fn sign_in() -> Mail {
    let meeting = ics([event("i").summary(&format!("Logowanie {CODE}"))]);
    mail()
        .from(&format!("Sklep {CODE} <sklep@partner.example>"))
        .header("Message-ID", &format!("<{CODE}@partner.example>"))
        .subject(&format!("Logowanie: {CODE}"))
        .body(&format!("Twój kod logowania:\n\n{CODE}\n"))
        .attach(&format!("{CODE}.txt"), "text/plain", format!("a;{CODE};b"))
        .attach("a.ics", "text/calendar", meeting)
}

#[test]
fn a_code_is_masked_by_every_road() {
    let mut world = World::new();
    world.set("timezone", "UTC");
    let arrived = hours_ago(23);
    world.deliver([sign_in().arrived(&arrived)]);
    let reference = world.newest_ref();
    let until = arrived
        .parse::<Timestamp>()
        .unwrap()
        .checked_add(24.hours());

    for road in [
        &["search"][..],
        &["inbox"],
        &["show", &reference],
        &["thread", &reference],
        &["attachment", &reference, "2"],
        &["attachment", &reference, "3"],
    ] {
        let reply = world.ok("mail-read", road);
        let item = reply.pointer("/messages/0").unwrap_or(&reply);
        assert_eq!(text(&item["masked_until"]).parse().ok(), until.clone().ok());
        let reply = reply.to_string();
        assert!(reply.contains("[code]") && !reply.contains(CODE), "{reply}");
    }
    for field in ["--text", "--subject", "--from"] {
        assert!(world.search(&[field, "4829"]).is_empty());
    }
    for (name, road) in [
        (
            "mail-read",
            &["attachment", &reference, "2", "--output", "saved"][..],
        ),
        (
            "mail-draft",
            &["create", "--reply", &reference, "--quote", "--body", "Hi"],
        ),
        (
            "mail-draft",
            &["create", "--forward", &reference, "--to", OWNER],
        ),
    ] {
        assert_eq!(world.error(name, road), "denied");
    }
    world.ok(
        "mail-draft",
        &["create", "--reply", &reference, "--body", "Hi"],
    );
    assert!(!world.drafts()[0].text().contains(CODE));
}

#[test]
fn a_day_or_a_release_unmasks_it() {
    let world = World::new();
    world.deliver([
        sign_in().to("a@home.example").arrived(&hours_ago(25)),
        sign_in(),
    ]);
    let subjects = ["Logowanie: [code]", "Logowanie: 482913"];
    assert_eq!(world.subjects(&[]), subjects);

    world
        .wire("mail-read", "release", json!({"ref": world.newest_ref()}))
        .ok();
    assert_eq!(world.subjects(&["--text", CODE]), [subjects[1]; 2]);
    assert_eq!(world.newest()["masked_until"], Value::Null);
}

#[test]
fn a_code_in_the_version_that_is_not_shown_cannot_be_quoted() {
    let world = World::new();
    let plain = format!("Twój kod logowania:\n\n{CODE}\n");
    world.deliver([mail().html("<p>Dzień dobry</p>").body(&plain)]);
    let quote = [
        "create",
        "--reply",
        &world.newest_ref(),
        "--quote",
        "--body",
        "Hi",
    ];
    assert_eq!(world.error("mail-draft", &quote), "denied");
}

#[test]
fn a_pdf_with_a_code_is_not_passed_on_and_an_invoice_is() {
    let world = World::new();
    for (words, outcome) in [
        ("Kod logowania: 482913", "denied"),
        ("Invoice 482913", "ok"),
    ] {
        let file = pdf_of(&[&format!("({words}) Tj")], "");
        world.deliver([mail().attach("a.pdf", "application/pdf", file)]);
        let reference = world.newest_ref();
        let save = ["attachment", &reference, "2", "--output", outcome];
        let forward = ["create", "--forward", &reference, "--to", OWNER];
        for reply in [
            world.call("mail-read", &save),
            world.call("mail-draft", &forward),
        ] {
            let reply: Value = reply.line.parse().unwrap();
            assert_eq!(reply["error"]["code"].as_str().unwrap_or("ok"), outcome);
        }
    }
}

#[test]
fn a_summary_gives_no_code_of_a_mail_that_show_holds() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    let long = |rules| {
        let style = ".a{color:#123456}\n".repeat(rules);
        let html = format!("<style>{style}</style><p>Your verification code is {CODE}.</p>");
        mail()
            .subject(&format!("Acme: {CODE}"))
            .html(&html)
            .arrived(&hours_ago(30))
    };
    world.deliver([long(10_000), long(100_000)]);

    let [unread, read] = &world.search(&[])[..] else {
        panic!("two hits")
    };
    assert_eq!(read["disposition"], "quarantine");
    assert_eq!(
        [&unread["subject"], &unread["preview"], &unread["truncated"]],
        [&json!("Acme: [code]"), &Value::Null, &json!(true)]
    );
    assert!(world.search(&["--subject", "4829"]).is_empty());
    assert_eq!(world.newest()["disposition"], "quarantine");
}
