//! Mail as it is really sent.

use orga_mime::{Entity, Message};
use orga_screen::{Context, Reason, screen_attachment, screen_mail};

use crate::support::{mail, multipart, policy, read, screen};

#[test]
fn text_parts_in_a_row_are_joined_even_with_no_closing_boundary() {
    let body = "--B\n\nBefore\n--B\nContent-Type: image/png\n\nxx\n--B\n\nAfter\n--Bogus";
    let shown = read(mail("Content-Type: multipart/mixed; boundary=B", body));
    assert_eq!(shown.text, "Before\n\nAfter\n--Bogus");
    assert_eq!(
        (
            shown.attachments[0].part.as_str(),
            shown.attachments[0].size
        ),
        ("2", 2)
    );
}

#[test]
fn a_body_with_a_name_is_the_body_and_a_file_is_not() {
    let named = "Content-Type: text/html; name=message.html\r\n\r\n<p>Fixed.</p>";
    let inline = "Content-Disposition: inline; filename=BDY.TXT\r\n\r\nFixed.";
    for (message, files) in [
        (multipart("alternative", &["\r\nOld.", named]), 0),
        (multipart("mixed", &[inline, named]), 1),
    ] {
        let shown = read(message);
        assert_eq!((&*shown.text, shown.attachments.len()), ("Fixed.", files));
    }
    for field in [
        "Content-Disposition: attachment; filename=a.txt",
        "Content-Type: text/plain; name=a.csv",
        "Content-Type: text/plain; name=a.bat\r\nContent-Disposition: inline; filename=a.txt",
    ] {
        assert_eq!(read(mail(field, "Fixed.")).attachments.len(), 1, "{field}");
    }
}

#[test]
fn logos_and_signatures_are_incidental() {
    let attached = "Content-Type: image/png\nContent-ID: <a>\nContent-Disposition: attachment\n\nx";
    let inline = "Content-Type: image/png\nContent-ID: <a>\n\nx";
    for (subtype, part, is_incidental) in [
        ("related", attached, true),
        ("mixed", inline, true),
        (
            "signed",
            "Content-Type: application/pgp-signature\n\nx",
            true,
        ),
        ("mixed", attached, false),
        (
            "related",
            &format!("{inline}{}", "x".repeat(100_000)),
            false,
        ),
    ] {
        let shown = read(multipart(subtype, &["\nHi", part]));
        assert_eq!(shown.attachments[0].is_incidental, is_incidental);
    }
}

#[test]
fn a_field_that_is_cut_is_owned_up_to() {
    let many = format!("Cc: {}", "a@example.org, ".repeat(600));
    for field in [many, format!("Subject: {}", "word ".repeat(300))] {
        assert!(read(mail(&field, "Hi")).truncated);
    }
}

#[test]
fn a_multipart_whose_boundary_never_comes_is_shown_as_text() {
    assert_eq!(
        read(mail("Content-Type: multipart/mixed; boundary=B", "Hello")).text,
        "Hello"
    );
}

#[test]
fn of_alternatives_the_html_is_shown_unless_it_says_nothing() {
    let text = |html: &str| {
        read(multipart(
            "alternative",
            &[
                "\r\nPlain",
                &format!("Content-Type: text/html\r\n\r\n{html}"),
            ],
        ))
        .text
    };
    assert_eq!(text("<p>Rich</p>"), "Rich");
    assert_eq!(text("<img src=x>"), "Plain");
}

#[test]
fn inline_and_non_ascii_attachments_are_listed_by_their_right_names() {
    let shown = read(multipart(
        "mixed",
        &[
            "\r\nHello",
            "Content-Type: text/csv\r\nContent-Disposition: attachment;\r\n filename*1*=%9Cbersicht; filename*0*=utf-8'de'%C3; filename*2=\".csv\"\r\n\r\na;b",
            "Content-Type: image/jpeg; name=\"=?utf-8?q?Sm=C3=B6rg=C3=A5s.jpg?=\"\r\nContent-Disposition: inline\r\n\r\nx",
            "Content-Type: application/pdf; name=Entwürfe 2.pdf\r\n\r\nx",
            "Content-Type: text/plain\r\nContent-Disposition: inline; filename=\"a \\\"b\\\"; c.txt\"\r\n\r\nx",
        ],
    ));
    let names: Vec<_> = shown
        .attachments
        .iter()
        .filter_map(|attachment| attachment.name.as_deref())
        .collect();
    assert_eq!(
        names,
        [
            "Übersicht.csv",
            "Smörgås.jpg",
            "Entwürfe 2.pdf",
            "a \"b\"; c.txt"
        ]
    );
    assert_eq!(shown.text, "Hello");
}

#[test]
fn a_latin_1_byte_or_stray_quotes_in_parameters_leave_the_message_readable() {
    let raw = b"From: a@example.org\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/plain; charset=\"\"utf-8\"\"\n\nHi\n--B\nContent-Type: application/pdf; name=\"M\xe4rz.pdf\n\nx\n--B--";
    let shown = read(raw);
    assert_eq!(
        (shown.text.as_str(), shown.attachments[0].name.as_deref()),
        ("Hi", Some("März.pdf"))
    );
}

#[test]
fn a_bounce_shows_its_report_and_lists_the_returned_mail() {
    let raw = multipart(
        "report",
        &[
            "\r\nNot delivered.",
            "Content-Type: message/delivery-status\r\n\r\nStatus: 5.1.1",
            "Content-Type: message/rfc822\r\n\r\nFrom: kim@example.org\r\nSubject: Lunch\r\n\r\nAt noon?",
        ],
    );
    assert_eq!(read(&raw).text, "Not delivered.\n\nStatus: 5.1.1");
    let opened = screen_attachment(
        Message::parse(&raw).part("3").unwrap().clone(),
        &policy(),
        Context::default(),
    );
    assert_eq!(
        opened.unwrap().shown().unwrap().text,
        "From: kim@example.org\nSubject: Lunch\n\nAt noon?"
    );
}

#[test]
fn addresses_come_out_in_a_form_that_parses_back() {
    let cases: &[(&str, &[&str])] = &[
        ("Team: a@x.org, B <b@x.org>;", &["a@x.org", "B <b@x.org>"]),
        ("undisclosed-recipients:;", &[]),
        (
            "Weber, Paul <p@x.org>, q@x.org (Quinn)",
            &["\"Weber, Paul\" <p@x.org>", "Quinn <q@x.org>"],
        ),
        (
            "=?utf-8?q?M=C3=BCller=2C_Anna?= <a@x.org>",
            &["\"Müller, Anna\" <a@x.org>"],
        ),
        (
            "\"A \\\"B\\\"\" <a@x.org>; <b@x.org",
            &["\"A \\\"B\\\"\" <a@x.org>", "b@x.org"],
        ),
        ("\"Unclosed <a@x.org>", &["Unclosed <a@x.org>"]),
        (
            "Ann Lee a@x.org,, \"b c\"@x.org",
            &["Ann Lee <a@x.org>", "\"b c\"@x.org"],
        ),
    ];
    for (value, addresses) in cases {
        assert_eq!(read(mail(&format!("To: {value}"), "")).to, *addresses);
        assert_eq!(
            read(mail(&format!("To: {}", addresses.join(", ")), "")).to,
            *addresses
        );
    }
}

#[test]
fn nesting_past_32_levels_is_held() {
    let parts = |levels| {
        (0..levels)
            .map(|n| format!("Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n"))
            .collect::<String>()
    };
    let mails = |levels| "Content-Type: message/rfc822\n\n".repeat(levels);
    let reasons = |nest: String| {
        screen(format!("From: a@example.org\n{nest}\nHi"))
            .reasons()
            .to_vec()
    };
    assert_eq!((reasons(parts(32)), reasons(mails(32))), (vec![], vec![]));
    for nest in [parts(33), parts(3000), mails(33), mails(3000)] {
        assert_eq!(reasons(nest), [Reason::MessageProcessingFailed]);
    }
}

#[test]
fn a_body_structure_asks_only_for_the_text_that_its_prefix_lacks() {
    let leaf = |media_type: &str, encoded_size| Entity {
        media_type: media_type.into(),
        encoded_size,
        ..Entity::default()
    };
    let picture = Entity {
        transfer_encoding: "base64".into(),
        ..leaf("image/png", 7800)
    };
    let children = vec![
        leaf("text/plain", 3),
        leaf("text/plain", 7),
        picture,
        leaf("text/calendar", 90),
    ];
    let prefix = mail(
        "Content-Type: multipart/mixed; boundary=B",
        "--B\r\n\r\nOne\r\n--B\r\n\r\nTwo",
    );
    let mut message = Message::with_structure(
        &prefix,
        Entity {
            children,
            ..leaf("multipart/mixed", 0)
        },
    );
    let shown = |message: &Message| {
        screen_mail(message, &policy(), Context::default())
            .shown()
            .unwrap()
    };
    let missing = orga_screen::missing_parts(&message).into_iter();
    assert_eq!(
        Vec::from_iter(missing.map(|one| (one.part, one.is_attachment))),
        [("2".into(), false), ("4".into(), true)]
    );
    assert!(shown(&message).truncated);
    message.supply("2", b"Two too".to_vec());
    let mail = shown(&message);
    assert_eq!(
        (mail.text.as_str(), mail.truncated, mail.attachments[0].size),
        ("One\n\nTwo too", false, 5700)
    );
    assert!(
        ["0", "5", "1.1", "01", ""]
            .iter()
            .all(|part| message.part(part).is_none())
    );
}

#[test]
fn uuencoded_files_are_decoded_or_named_and_programs_among_them_held() {
    let file = |name| format!("begin 644 {name}\r\n%2&5L;&\\`\r\n`\r\nend\r\n");
    let encoded = mail("Content-Transfer-Encoding: x-uuencode", file("a.txt"));
    assert_eq!(read(encoded).text, "Hello");
    let inline = |name| mail("Subject: File", format!("Here:\r\n{}Bye", file(name)));
    assert_eq!(
        read(inline("a.pdf")).text,
        "Here:\n[uuencoded file: a.pdf]\nBye"
    );
    assert_eq!(
        screen(inline("a.exe")).reasons(),
        [Reason::DangerousAttachment]
    );
    let prose = "begin 100 days of practice\nand see";
    assert_eq!(read(mail("Subject: Plan", prose)).text, prose);
}

#[test]
fn boundaries_that_start_alike_or_are_missing_lose_no_text() {
    let inner =
        "Content-Type: multipart/mixed; boundary=B-1\n\n--B-1\n\nOne\n--B-1\n\nTwo\n--B-1--";
    assert_eq!(
        read(multipart("mixed", &[inner, "\nThree"])).text,
        "One\n\nTwo\n\nThree"
    );
    let unbounded = mail("Content-Type: multipart/mixed", "Hello\n-- \nKim");
    assert_eq!(read(unbounded).text, "Hello\n--\nKim");
}

#[test]
fn signatures_ciphertext_digests_and_outlook_packages_are_listed() {
    for (subtype, second, media_type) in [
        (
            "signed",
            "Content-Type: application/pkcs7-signature\n\nxx",
            "application/pkcs7-signature",
        ),
        (
            "signed",
            "Content-Type: application/pgp-signature\n\nxx",
            "application/pgp-signature",
        ),
        (
            "encrypted",
            "Content-Type: application/octet-stream\n\nxx",
            "application/octet-stream",
        ),
        (
            "mixed",
            "Content-Type: application/ms-tnef\n\nxx",
            "application/ms-tnef",
        ),
        ("digest", "\nFrom: a@example.org\n\nFirst", "message/rfc822"),
    ] {
        let raw = multipart(subtype, &["Content-Type: text/plain\n\nHello", second]);
        let verdict = screen(raw);
        assert_eq!(
            verdict.reasons() == [Reason::ArchiveAttachment],
            media_type.ends_with("tnef")
        );
        let shown = verdict.shown().unwrap();
        assert_eq!(
            (
                shown.text.as_str(),
                shown.attachments[0].media_type.as_str()
            ),
            ("Hello", media_type)
        );
    }
}

#[test]
fn the_size_of_a_cut_quoted_printable_file_is_estimated_as_decoded() {
    let size = |body: Option<Vec<u8>>| {
        let file = Entity {
            media_type: "application/pdf".into(),
            transfer_encoding: "Quoted-Printable".into(),
            encoded_size: 78_000,
            body,
            ..Entity::default()
        };
        let message = Message::with_structure(b"From: a@example.org\r\n\r\n", file);
        let verdict = screen_mail(&message, &policy(), Context::default());
        verdict.shown().unwrap().attachments[0].size
    };
    let line = "=E4".repeat(25) + "=\r\n";
    assert_eq!(size(Some(line.repeat(10).into())), 25_000);
    assert_eq!(size(None), 73_000);
}
