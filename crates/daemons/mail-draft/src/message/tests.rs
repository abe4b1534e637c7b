use orga_api::mail_draft::Create;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::content::{Attachment, Senders};
use crate::quote::Quote;

const HERE: MessageUid = MessageUid {
    validity: 1,
    uid: 1,
};
/// A draft in each format.
const VERSION_1: &str = include_str!("version-1.eml");
const VERSION_2: &str = include_str!("version-2.eml");
const VERSION_4: &str = include_str!("version-4.eml");

fn content(arguments: serde_json::Value) -> Result<Content> {
    let senders = Senders {
        main: "Robin Keller <robin@home.example>".parse()?,
        aliases: Vec::new(),
        signature: None,
        owner_addresses: Vec::new(),
    };
    let asked: Create = orga_api::wire::arguments(&arguments.to_string())?;
    Content::new(asked, &senders)?.checked()
}

fn stored(content: Content) -> Vec<u8> {
    let composed = Composed::new(content, Timestamp::UNIX_EPOCH).unwrap();
    composed
        .number(DraftId::from_number(7), 3, &Salt("5a17".into()))
        .bytes
}

fn is_the_owners(bytes: &[u8]) -> bool {
    OwnDraft::verify(HERE, bytes).is_none()
}

fn read_back(bytes: &[u8]) -> Content {
    OwnDraft::verify(HERE, bytes)
        .unwrap()
        .content(bytes)
        .unwrap()
}

/// The sample as a forward of an HTML mail with a picture.
fn forward() -> Content {
    let mut draft = sample();
    draft.has_original_subject = true;
    draft.quote = Some(Quote {
        text: "Dana wrote:\n> When?".into(),
        html: Some("<p>When?</p>\n<img src=\"cid:logo@example.org\">".into()),
        is_original: true,
    });
    let picture = Attachment {
        name: "logo.png".parse().unwrap(),
        media_type: "image/png".parse().ok(),
        charset: None,
        parameters: Vec::new(),
        content_id: "logo@example.org".parse().ok(),
        data: vec![0x89, b'P'],
    };
    draft.attachments.insert(0, picture);
    draft
}

fn sample() -> Content {
    content(json!({
        "to": ["Dana Weiß <dana@example.org>", "kim@example.org"],
        "bcc": ["sam@example.org"],
        "subject": "Re: Büroumzug",
        "in_reply_to": "<2@example.org>",
        "references": ["<1@example.org>", "<2@example.org>"],
        "body": "Ten suits me.\n\nRobin",
        "quoted": "Dana wrote:\n> When?",
        "attachments": [{"name": "Übersicht.csv", "type": "text/csv", "data": "R3L832UNCg=="}],
    }))
    .unwrap()
}

#[test]
fn version_1_is_still_ours_and_says_the_same() {
    assert_eq!(
        read_back(VERSION_1.replace('\n', "\r\n").as_bytes()),
        sample()
    );
}

#[test]
fn version_2_is_ours_and_says_the_same() {
    assert_eq!(read_back(VERSION_2.as_bytes()), forward());
    assert_eq!(read_back(&stored(forward())), forward());
}

#[test]
fn the_same_content_has_the_unsalted_hash_of_version_1() {
    let composed = Composed::new(sample(), Timestamp::UNIX_EPOCH).unwrap();
    assert!(VERSION_1.contains(&composed.unsalted_hash));
    let [one, other] = [(); 2].map(|()| composed.content_hash(&Salt::random()));
    assert!(one != other && one != composed.unsalted_hash);
}

#[test]
fn version_3_differs_only_in_its_message_id() {
    let version_3 = VERSION_2
        .replace("@orga-mail-draft", ".r3@orga-mail-draft")
        .replace("X-Orga-Format: 2", "X-Orga-Format: 3");
    let [shared, unique] =
        [VERSION_2, &version_3].map(|text| OwnDraft::verify(HERE, text.as_bytes()).unwrap());
    assert_eq!(shared.revision(), unique.revision());
    assert!(unique.has_unique_message_id && !shared.has_unique_message_id);
}

#[test]
fn version_4_has_the_body_as_it_was_given_and_keeps_that_under_its_hash() {
    let writing = read_back(VERSION_4.as_bytes()).writing;
    assert_eq!(writing.body(), "**Here:** [link: mDW6D7LUharE7gBJnhw#1]");
    assert_eq!(
        Vec::from_iter(writing.urls.values()),
        ["https://post.example/t/1"]
    );
    assert_eq!(
        writing.signature.as_deref(),
        Some("Robin Keller\nStudio Keller")
    );
    assert!(writing.is_markdown);
    for (old, new) in [("X-Orga-Body", "X-Other"), (",10,34", ",10,30")] {
        assert!(VERSION_4.contains(old), "{old}");
        assert!(
            is_the_owners(VERSION_4.replace(old, new).as_bytes()),
            "{old}"
        );
    }
}

#[test]
fn an_original_cannot_be_relabelled_as_the_callers_own_text() {
    for (old, new) in [
        ("X-Orga-From-Original: subject quote\n", ""),
        ("X-Orga-Quote-Lines: 2", "X-Orga-Quote-Lines: 1"),
        ("X-Orga-Format: 2\n", ""),
        ("X-Orga-Format: 2", "X-Orga-Format: 6"),
    ] {
        assert!(VERSION_2.contains(old), "{old}");
        assert!(
            is_the_owners(VERSION_2.replace(old, new).as_bytes()),
            "{old}"
        );
    }
}

#[test]
fn any_edit_makes_it_the_owners() {
    for (old, new) in [
        ("Ten suits", "Two suits"),
        ("kim@example.org", "tim@example.org"),
        ("Bcc:", "Cc:"),
        ("Subject: Re:", "Subject: Fwd:"),
        ("From:", "To: eve@example.org\nFrom:"),
        ("From:", "Reply-To: eve@example.org\nFrom:"),
        ("<1@example.org>", "<0@example.org>"),
        ("R3L832UNCg==", "R3L832UNCQ=="),
        ("R3L832UNCg==", "QUJD\nR3L832UNCg=="),
        ("bersicht.csv", "bersicht.txt"),
        ("text/plain", "text/html"),
        ("X-Orga-Draft: 1\n", ""),
        ("X-Orga-Draft: 1", "X-Orga-Draft: 2"),
    ] {
        assert!(VERSION_1.contains(old), "{old}");
        assert!(
            is_the_owners(VERSION_1.replace(old, new).as_bytes()),
            "{new}"
        );
    }
}

#[test]
fn what_a_server_may_do_to_it_is_no_edit() {
    let boundary = VERSION_1
        .split("boundary=\"")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let changed = format!("Received: by mx.example\n{VERSION_1}\n")
        .replace(boundary, "another")
        .replace("X-Orga-Content-Hash: ", "x-orga-content-hash:\n ");
    assert_eq!(read_back(changed.as_bytes()), sample());
}

#[test]
fn a_domain_beyond_ascii_is_written_in_punycode() {
    let draft = content(json!({"to": ["j@müller.example"], "body": ""})).unwrap();
    assert_eq!(
        read_back(&stored(draft)).to[0].email(),
        "j@xn--mller-kva.example"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn any_content_comes_back_as_it_went_in(
        name in r#"[a-zü ,;:@<>()"\\.'😀]{0,60}"#,
        subject in r"[a-zü =?_\t😀]{0,120}|=\?utf-8\?q\?a=0D=0ABcc:_x\?=|x{500}",
        body in r"[a-zü .=>\-\t\r\n]{0,200}|x{2000}",
        quoted in r"[a-z >\n]{0,40}",
        file_name in r#"[a-zü"';%* ]{0,90}x\.txt"#,
        html in proptest::option::of(r"[a-zü<>/ \n]{1,200}"),
        signature in proptest::option::of(r"(-- \n)?[a-zü \n]{0,40}x"),
        is_markdown: bool,
        bytes: Vec<u8>,
    ) {
        let mut draft = content(json!({
            "to": [Address::new(Some(&name), "a@example.org").unwrap(), "b@example.org"],
            "subject": subject.replace('\t', " "),
            "body": body,
            "quoted": quoted,
        }))
        .unwrap();
        draft.writing.signature = signature.map(|text| text.parse().unwrap());
        draft.writing.is_markdown = is_markdown;
        if bytes.len() % 3 == 0 {
            draft.writing.body = format!("{body} [link: m#1] ü\n[link: m#1]").parse().ok();
            draft.writing.urls.insert("m#1".parse().unwrap(), "https://a.example/?b=c".into());
        }
        if bytes.len() % 2 == 0 {
            let media_type = "text/plain".parse().ok();
            let (name, charset) = (file_name.parse().unwrap(), "koi8-r".parse().ok());
            let parameters = vec![("delsp", "Yes".into()), ("format", "flowed".into())];
            draft.attachments.push(Attachment { name, media_type, charset, parameters, content_id: None, data: bytes });
        }
        if let Some(quote) = &mut draft.quote {
            (quote.html, quote.is_original) = (html, true);
        }
        let bytes = stored(draft.clone());
        prop_assert!(bytes.is_ascii() && bytes.split(|&byte| byte == b'\n').all(|line| line.len() < 999));
        prop_assert_eq!(read_back(&bytes), draft);
    }
}
