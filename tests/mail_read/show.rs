use serde_json::json;

use crate::support::*;

#[test]
fn a_message_has_its_headers_and_text() {
    let world = World::new();
    let message = mail()
        .header("Message-ID", "<2@partner.example>")
        .header("References", "<1@partner.example>")
        .header("Cc", "\"Ito, Kim\" <kim@partner.example>")
        .header("Reply-To", "desk@partner.example")
        .arrived("2026-09-03T07:00:00Z");
    world.deliver([message]);

    let expected = json!({
        "ref": world.newest_ref(), "folder": "INBOX",
        "message_id": "<2@partner.example>", "references": ["<1@partner.example>"],
        "date": "2026-09-03T09:00:00+02:00", "sent": "2026-09-01T09:00:00+02:00",
        "from": "Dana Weiss <dana@partner.example>", "to": [OWNER],
        "cc": ["\"Ito, Kim\" <kim@partner.example>"], "reply_to": ["desk@partner.example"],
        "subject": "Hello", "text": "A short note.",
    });
    assert_eq!(world.newest(), expected);
}

#[test]
fn mail_without_a_date_an_id_or_a_charset_is_still_read() {
    let world = World::new();
    world.deliver([b"From: a@partner.example\r\nSubject: Gr\xfc\xdfe\r\n\r\nSch\xf6n".to_vec()]);

    let shown = world.newest();
    assert_eq!(
        (text(&shown["subject"]), text(&shown["text"])),
        ("Grüße", "Schön")
    );
    assert!(text(&shown["date"]).starts_with("20"));
    let thread = world.ok("mail-read", &["thread", text(&shown["ref"])]);
    assert_eq!(thread["messages"], json!([shown]));
}

#[test]
fn several_refs_come_in_the_order_asked_for() {
    let world = World::new();
    world.deliver([mail().subject("a"), mail().subject("b")]);
    world.deliver_to("Archive", [mail().subject("c")]);
    let reference = |subject| {
        text(&world.search(&["--all-folders", "--subject", subject])[0]["ref"]).to_owned()
    };
    let [a, b, c] = ["a", "b", "c"].map(reference);
    world.restart("mail-read");

    let shown = world.ok("mail-read", &["show", &b, &c, &a, &b]);
    assert_eq!(each(&shown["messages"], "subject"), ["b", "c", "a", "b"]);
    assert_eq!(
        world.error("mail-read", &[&["show"][..], &[&*a; 21]].concat()),
        "too_large"
    );
}

#[test]
fn a_long_text_comes_in_pages_that_add_up() {
    let world = World::new();
    let lines: Vec<_> = (0..20_000)
        .map(|number| format!("Zeile {number}: schön."))
        .collect();
    world.deliver([mail()
        .body(&lines.join("\n"))
        .attach("a.png", "image/png", "x")]);
    let (reference, mut whole, mut offset) = (world.newest_ref(), String::new(), json!(0));

    while !offset.is_null() {
        let arguments = [
            "show",
            &reference,
            "--max-chars",
            "100000",
            "--offset",
            &offset.to_string(),
        ];
        let mut page = world.ok("mail-read", &arguments)["messages"][0].take();
        whole += text(&page["text"]);
        offset = page["next_offset"].take();
    }
    assert_eq!(whole, lines.join("\n"));
}

#[test]
fn text_after_a_large_attachment_is_fetched() {
    let world = World::new();
    let picture = "QUJD\r\n".repeat(100_000);
    world.deliver([format!(
        "From: a@partner.example\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n\
         --b\r\n\r\nBefore\r\n\
         --b\r\nContent-Type: image/jpeg\r\nContent-Transfer-Encoding: base64\r\n\
         Content-Disposition: inline; filename*=utf-8''F%C3%B6hr.jpg\r\n\r\n{picture}\
         --b\r\nContent-Type: text/plain; charset=iso-8859-1\r\n\
         Content-Transfer-Encoding: quoted-printable\r\n\r\nGr=FC=DFe\r\n--b--\r\n"
    )]);

    let shown = world.newest();
    assert_eq!(shown["text"], "Before\n\nGrüße");
    assert_eq!(each(&shown["attachments"], "name"), ["Föhr.jpg"]);
}

#[test]
fn a_mail_with_an_enormous_structure_is_shown_and_hides_no_other() {
    let world = World::new();
    let note = vec!["x".repeat(900); 100].join("\n ");
    let media_type = format!("image/png; note=\"{note}\"");
    let attach = |mail: Mail, _| mail.attach("a.png", &media_type, "x");
    world.deliver([mail().subject("Other"), (0..130).fold(mail(), attach)]);

    assert_eq!(world.subjects(&[]), ["Hello", "Other"]);
    assert_eq!(world.subjects(&["--has-attachment"]), ["Hello"]);
    let shown = world.newest();
    assert_eq!(shown["text"], "A short note.");
    assert_eq!(shown["truncated"], true);
    let last = world.call("mail-read", &["attachment", &world.newest_ref(), "131"]);
    assert!(last.message().contains("not in the start"));
}

#[test]
fn all_of_nine_hundred_attachments_are_listed() {
    let world = World::new();
    let attach = |mail: Mail, n| {
        mail.attach(
            &format!("Holiday by the sea, {n}.jpg"),
            "image/jpeg",
            [0; 9000],
        )
    };
    world.deliver([(0..900).fold(mail(), attach)]);
    assert_eq!(
        list(
            &world.ok(
                "mail-read",
                &["show", &world.newest_ref(), "--max-chars", "100000"]
            )["messages"][0]
                .take()["attachments"]
        )
        .len(),
        900
    );
}

#[test]
fn an_invitation_has_its_time_in_the_configured_zone() {
    let world = World::new();
    let meeting = event("i")
        .summary("Review")
        .at("20260903T120000Z", "20260903T130000Z")
        .set("LOCATION", "Room 2");
    let invitation = ics([meeting]).replace("VERSION:2.0", "VERSION:2.0\r\nMETHOD:REQUEST");
    world.deliver([mail().attach("invite.ics", "text/calendar; method=REQUEST", invitation)]);

    let expected = json!({
        "method": "REQUEST", "uid": "i", "summary": "Review", "location": "Room 2",
        "start": "2026-09-03T14:00:00+02:00", "end": "2026-09-03T15:00:00+02:00",
    });
    assert_eq!(world.newest()["invitation"], expected);
}

#[test]
fn an_invitation_says_whether_it_is_a_series_an_occurrence_or_one_of_many() {
    let world = World::new();
    let choir = || {
        event("a")
            .at("20261012T170000Z", "20261012T180000Z")
            .set("RRULE", "FREQ=WEEKLY")
    };
    let one = || choir().set("RECURRENCE-ID", "20261012T160000Z");
    let start = "2026-10-12T18:00:00+02:00";
    for (events, expected) in [
        (vec![choir()], json!({"rrule": "FREQ=WEEKLY"})),
        (
            vec![choir().set("EXDATE", "20261012T170000Z")],
            json!({"rrule": "FREQ=WEEKLY", "exceptions": 1}),
        ),
        (
            vec![event("a").set("STATUS", "CANCELLED")],
            json!({"status": "cancelled"}),
        ),
        (vec![one()], json!({"occurrence": start})),
        (
            vec![choir().set("RECURRENCE-ID;RANGE=THISANDFUTURE", "20261012T160000Z")],
            json!({"occurrence": start, "following": true}),
        ),
        (
            vec![one(), choir(), event("b")],
            json!({"rrule": "FREQ=WEEKLY", "more": 2}),
        ),
        (
            vec![choir().set("ORGANIZER;CN=Dana", "mailto:dana@partner.example")],
            json!({"rrule": "FREQ=WEEKLY", "organizer": "Dana <dana@partner.example>"}),
        ),
    ] {
        world.deliver([mail().attach("a.ics", "text/calendar", ics(events))]);
        let mut invitation = world.newest()["invitation"].take();
        let fields = invitation.as_object_mut().unwrap();
        assert_eq!(fields["uid"], "a");
        fields.retain(|key, _| {
            !["uid", "summary", "start", "end", "timezone"].contains(&key.as_str())
        });
        assert_eq!(invitation, expected);
    }
}

#[test]
fn an_answer_says_what_it_answers_and_a_rule_has_its_zone() {
    let world = World::new();
    let declined = event("a").set("ATTENDEE;PARTSTAT=DECLINED", "mailto:dana@partner.example");
    let reply = ics([declined
        .set("RRULE", "FREQ=WEEKLY;BYDAY=MO")
        .at("20261012T230000Z", "20261012T233000Z")]);
    let reply = reply.replace("VERSION:2.0", "VERSION:2.0\r\nMETHOD:REPLY");
    world.deliver([mail().attach("a.ics", "text/calendar", reply)]);
    let invitation = world.newest()["invitation"].take();
    assert_eq!(
        [&invitation["response"], &invitation["timezone"]],
        ["declined", "UTC"]
    );
}

#[test]
fn an_invitation_that_is_too_long_to_read_says_so() {
    let world = World::new();
    let long = event("i").set("X-PICTURE", &"0\n 1".repeat(200_000));
    world.deliver([mail().attach("invite.ics", "text/calendar", ics([long]))]);

    assert_eq!(world.newest()["truncated"], true);
}

#[test]
fn a_stale_ref_never_shows_another_message() {
    let world = World::new();
    let uids = world.deliver([mail(), mail()]);
    let removed = world.newest_ref();
    world.mail_app().remove("INBOX", uids[1]).unwrap();
    assert_eq!(world.error("mail-read", &["show", &removed]), "not_found");

    world.deliver_to("Trip", [mail()]);
    let renumbered = text(&world.search(&["--folder", "Trip"])[0]["ref"]).to_owned();
    world.mail_app().run("DELETE Trip").unwrap();
    assert_eq!(world.deliver_to("Trip", [mail()]), [1]);
    assert_eq!(
        world.error("mail-read", &["show", &renumbered]),
        "not_found"
    );
    assert_eq!(world.error("mail-read", &["show", "42"]), "invalid_request");
}
