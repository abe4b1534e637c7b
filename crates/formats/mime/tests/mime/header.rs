//! Header fields.

use crate::mail;

#[test]
fn dates_and_identifiers_are_read_if_present() {
    let bare = mail("Subject: Hi", "");
    assert_eq!(
        (bare.date(), bare.identifiers()),
        (None, Default::default())
    );
    let message = mail(
        "Date: 1 Sep 26 09:00 +0200 (CEST)\nMessage-ID: 3@x\nReferences: <1@x> junk <a b>\n <2@x>",
        "",
    );
    assert_eq!(message.date().unwrap().to_string(), "2026-09-01T07:00:00Z");
    assert_eq!(message.identifiers().message_id.unwrap(), "<3@x>");
    assert_eq!(message.identifiers().references, ["<1@x>", "<2@x>"]);
}

#[test]
fn an_owner_sees_invisible_characters_as_escapes() {
    let message = mail("Subject: a\u{202e}b\x1b[2J", "");
    assert_eq!(
        message.for_owner(),
        (
            "Dana <dana@example.org>".into(),
            "a\\u{202e}b\\u{1b}[2J".into()
        )
    );
}

#[test]
fn a_content_id_has_no_brackets() {
    for (field, id) in [
        ("Content-ID: <logo@x> (picture)", Some("logo@x")),
        ("Content-Id: logo@x", Some("logo@x")),
        ("Content-ID: <>", None),
        ("Subject: Hi", None),
    ] {
        assert_eq!(mail(field, "").root.content_id.as_deref(), id);
    }
}

#[test]
fn comments_and_blanks_are_no_part_of_an_address() {
    for written in [
        r"Kim(a \) b) <kim(work)@lindenhof.example(office)>",
        "< kim @ lindenhof (the (old) one) . example >",
        "kim(work)@(office)lindenhof.example",
        "kim (work) @ lindenhof.example (Kim)",
    ] {
        let mailboxes = mail(&format!("To: {written}, b@example.org"), "").mailboxes("to");
        let addresses = Vec::from_iter(mailboxes.iter().map(|one| &*one.address));
        assert_eq!(addresses, ["kim@lindenhof.example", "b@example.org"]);
    }
    let parted = mail("To: <k(x)im@lindenhof.example>", "").mailboxes("to");
    assert_eq!(parted[0].domain(), None);
}
