use serde_json::{Value, json};

use super::*;

/// The draft that answers `original`, with these arguments besides.
fn reply(original: Value, mut arguments: Value) -> Content {
    let [main, alias]: [Address; 2] =
        ["robin@home.example", "shop@home.example"].map(|text| text.parse().unwrap());
    let senders = Senders {
        owner_addresses: vec![main.clone(), alias.clone()],
        main,
        signature: None,
        aliases: vec![alias],
    };
    arguments["reply"] = "REF".into();
    let asked = serde_json::from_value(arguments).unwrap();
    let original = serde_json::from_value(original).unwrap();
    content(
        asked,
        original,
        &senders,
        Timestamp::UNIX_EPOCH,
        &mut Vec::new(),
    )
    .unwrap()
}

/// From, To and Cc.
fn people(original: Value, arguments: Value) -> Value {
    let draft = reply(original, arguments);
    json!([draft.from, draft.to, draft.cc])
}

#[test]
fn a_reply_to_all_has_everyone_once_and_never_the_owner() {
    let original = json!({
        "from": "Dana <dana@example.org>",
        "to": ["ROBIN@home.example", "Kim <kim@example.org>"],
        "cc": ["kim@example.org", "dana@example.org", "shop@home.example", "sam@example.org"],
    });
    let (to, cc) = (
        ["Dana <dana@example.org>"],
        ["Kim <kim@example.org>", "sam@example.org"],
    );
    assert_eq!(
        people(original.clone(), json!({"all": true})),
        json!(["robin@home.example", to, cc])
    );
    assert_eq!(
        people(original, json!({})),
        json!(["robin@home.example", to, []])
    );
}

#[test]
fn only_a_reply_to_all_follows_mail_followup_to() {
    let original = json!({
        "from": "dana@example.org",
        "to": ["dev@lists.example", "kim@example.org"],
        "followup_to": ["dev@lists.example", "robin@home.example"],
    });
    assert_eq!(
        people(original.clone(), json!({"all": true})),
        json!(["robin@home.example", ["dev@lists.example"], []])
    );
    assert_eq!(people(original, json!({}))[1], json!(["dana@example.org"]));
}

#[test]
fn a_reply_to_the_owners_own_mail_goes_to_its_recipients() {
    let own =
        json!({"from": "shop@home.example", "to": ["dana@example.org"], "cc": ["kim@example.org"]});
    assert_eq!(
        people(own, json!({"all": true})),
        json!([
            "shop@home.example",
            ["dana@example.org"],
            ["kim@example.org"]
        ])
    );
}

#[test]
fn a_web_form_that_writes_as_the_owner_is_answered_at_its_reply_to() {
    let shop = "shop@home.example";
    let form = json!({"from": shop, "to": [shop], "reply_to": ["kim@example.org"]});
    assert_eq!(people(form, json!({}))[1], json!(["kim@example.org"]));
}

#[test]
fn a_reply_comes_from_the_alias_that_was_written_to_unless_the_caller_chooses() {
    let original = json!({"from": "dana@example.org", "to": ["Shop <shop@home.example>"]});
    assert_eq!(people(original.clone(), json!({}))[0], "shop@home.example");
    let chosen = json!({"from": "robin@home.example"});
    assert_eq!(people(original, chosen)[0], "robin@home.example");
}

#[test]
fn a_reply_to_all_loses_and_doubles_nobody_whom_the_caller_names() {
    let original = json!({"from": "dana@example.org", "cc": ["kim@example.org"]});
    let given = json!({"all": true, "to": ["new@example.org"], "cc": ["KIM@example.org"]});
    assert_eq!(
        people(original, given),
        json!([
            "robin@home.example",
            ["new@example.org"],
            ["KIM@example.org", "dana@example.org"]
        ])
    );
}

#[test]
fn a_subject_gets_one_prefix() {
    for (subject, expected) in [
        ("Plan", "Re: Plan"),
        ("RE: Plan", "RE: Plan"),
        ("AW: Plan", "AW: Plan"),
        ("Fwd: Plan", "Re: Fwd: Plan"),
        ("", "Re:"),
    ] {
        let draft = reply(json!({"subject": subject}), json!({}));
        assert_eq!(draft.subject.as_deref(), Some(expected));
    }
}

#[test]
fn long_references_keep_the_first_and_the_latest() {
    let earlier: Vec<_> = (1..80).map(|n| format!("<{n}@x>")).collect();
    let original = json!({"message_id": "<80@x>", "references": earlier});
    let kept = reply(original, json!({})).references;
    assert_eq!(kept.len(), MAX_REFERENCES);
    assert_eq!(
        [&*kept[0], &kept[1], &kept[49]],
        ["<1@x>", "<32@x>", "<80@x>"]
    );
}

#[test]
fn every_attachment_gets_a_name_that_opens_it() {
    for (name, media_type, expected) in [
        (Some("März.pdf"), "application/pdf", "März.pdf"),
        (Some("../a=?b"), "text/plain", ".._a__b"),
        (Some("Re: Plan"), "message/rfc822", "Re: Plan.eml"),
        (Some("PLAN.EML"), "message/rfc822", "PLAN.EML"),
        (None, "image/jpeg", "attachment-1-2.jpeg"),
        (None, "text/calendar", "attachment-1-2.ics"),
    ] {
        let part = json!({"part": "1.2", "name": name, "media_type": media_type});
        let name = file_name(&serde_json::from_value(part).unwrap(), &[]).unwrap();
        assert_eq!(&*name, expected);
    }
}
