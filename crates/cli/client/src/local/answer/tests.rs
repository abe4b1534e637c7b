use super::*;

fn account() -> AccountStatus {
    let addresses = json!(["robin@home.example", "shop@home.example"]);
    let status =
        json!({"from": addresses[0], "aliases": [addresses[1]], "owner_addresses": addresses});
    serde_json::from_value(status).unwrap()
}

fn answer(original: Value, to_all: bool) -> Value {
    let original = serde_json::from_value(original).unwrap();
    reply(&original, &account(), to_all, true, &mut Vec::new()).into()
}

#[test]
fn a_reply_to_all_has_everyone_once_and_never_the_owner() {
    let original = json!({
        "from": "Dana <dana@example.org>",
        "to": ["ROBIN@home.example", "Kim <kim@example.org>"],
        "cc": ["kim@example.org", "dana@example.org", "shop@home.example", "sam@example.org"],
    });
    let all = answer(original.clone(), true);
    assert_eq!(all["to"], json!(["Dana <dana@example.org>"]));
    assert_eq!(
        all["cc"],
        json!(["Kim <kim@example.org>", "sam@example.org"])
    );
    assert_eq!(all["from"], Value::Null);
    assert_eq!(answer(original, false)["cc"], json!([]));
}

#[test]
fn a_reply_to_the_owners_own_mail_goes_to_its_recipients() {
    let own =
        json!({"from": "shop@home.example", "to": ["dana@example.org"], "cc": ["kim@example.org"]});
    let all = answer(own, true);
    assert_eq!(
        (&all["to"], &all["cc"]),
        (&json!(["dana@example.org"]), &json!(["kim@example.org"]))
    );
    assert_eq!(all["from"], "shop@home.example");
}

#[test]
fn a_web_form_that_writes_as_the_owner_is_answered_at_its_reply_to() {
    let form = json!({"from": "shop@home.example", "to": ["shop@home.example"], "reply_to": ["kim@example.org"]});
    assert_eq!(answer(form, false)["to"], json!(["kim@example.org"]));
}

#[test]
fn a_reply_comes_from_the_alias_that_was_written_to() {
    let original = json!({"from": "dana@example.org", "to": ["Shop <shop@home.example>"]});
    assert_eq!(answer(original, false)["from"], "shop@home.example");
}

#[test]
fn a_reply_to_all_loses_and_doubles_nobody_whom_the_caller_names() {
    let derived = answer(
        json!({"from": "dana@example.org", "cc": ["kim@example.org"]}),
        true,
    );
    let mut given = object(json!({"to": ["new@example.org"], "cc": ["KIM@example.org"]}));
    fill_in(&mut given, object(derived), true);
    assert_eq!(given["to"], json!(["new@example.org"]));
    assert_eq!(given["cc"], json!(["KIM@example.org", "dana@example.org"]));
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
        assert_eq!(
            answer(json!({"subject": subject}), false)["subject"],
            expected
        );
    }
}

#[test]
fn a_quote_names_its_author_and_nests() {
    let original = json!({"from": "dana@example.org", "date": "2026-09-01T09:00:00+02:00", "text": "Yes.\n\n> Lunch?"});
    assert_eq!(
        answer(original, false)["quoted"],
        "On 2026-09-01 09:00, dana@example.org wrote:\n> Yes.\n>\n>> Lunch?"
    );
}

#[test]
fn long_references_keep_the_first_and_the_latest() {
    let earlier: Vec<_> = (1..80).map(|n| format!("<{n}@x>")).collect();
    let derived = answer(
        json!({"message_id": "<80@x>", "references": earlier}),
        false,
    );
    let kept = derived["references"].as_array().unwrap();
    assert_eq!(kept.len(), MAX_REFERENCES);
    assert_eq!(
        [&kept[0], &kept[1], &kept[49]],
        ["<1@x>", "<32@x>", "<80@x>"]
    );
}
