use orga_api::mail_draft::Create;
use orga_imap::Literal;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::blob::{Spool, StandIns};
use crate::content::{Attachment, Senders};

const HERE: Position = Position {
    validity: 1,
    uid: 1,
};
/// A draft as the first release stored it.
const VERSION_1: &str = include_str!("version-1.eml");

fn content(arguments: serde_json::Value) -> Result<Content> {
    let senders = Senders {
        main: "Robin Keller <robin@home.example>".parse()?,
        aliases: Vec::new(),
    };
    Content::new(
        orga_api::wire::arguments::<Create>(&arguments.to_string())?,
        &senders,
        &StandIns::default(),
    )
}

fn stored(content: Content) -> Vec<u8> {
    let composed = Composed::new(content, DraftId::from_number(7), 3, Timestamp::UNIX_EPOCH);
    let filled = composed.unwrap().shell.filled();
    let bytes: Vec<u8> = filled.pieces().flat_map(std::io::Result::unwrap).collect();
    assert_eq!(bytes.len(), filled.size());
    bytes
}

/// As a small draft is read, and as a large one is.
fn shells(bytes: &[u8]) -> [Shell; 2] {
    let mut sheller = Sheller::new(Spool::new(std::env::temp_dir().into()));
    for piece in bytes.chunks(7) {
        sheller.push(piece).unwrap();
    }
    [bytes.to_vec().into(), sheller.finish().unwrap()]
}

fn is_the_owners(bytes: &[u8]) -> bool {
    (shells(bytes).iter()).all(|shell| OwnDraft::verify(HERE, shell).unwrap().is_none())
}

fn read_back(bytes: &[u8]) -> Content {
    let [small, large] = shells(bytes).map(|shell| {
        let draft = OwnDraft::verify(HERE, &shell).unwrap().unwrap();
        draft.content(&shell).unwrap()
    });
    assert_eq!(small, large);
    small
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
fn what_is_composed_today_has_the_hash_of_version_1() {
    let hash_line = VERSION_1.lines().find(|line| line.starts_with(HASH));
    let today = String::from_utf8(stored(sample())).unwrap();
    assert!(today.contains(hash_line.unwrap()));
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
        bytes: Vec<u8>,
    ) {
        let mut draft = content(json!({
            "to": [Address::new(Some(&name), "a@example.org").unwrap(), "b@example.org"],
            "subject": subject.replace('\t', " "),
            "body": body,
            "quoted": quoted,
        }))
        .unwrap();
        if bytes.len() % 2 == 0 {
            let media_type = "text/plain".parse().ok();
            let (name, charset) = (file_name.parse().unwrap(), "koi8-r".parse().ok());
            draft.attachments.push(Attachment { name, media_type, charset, data: bytes[..].into() });
        }
        let bytes = stored(draft.clone());
        prop_assert!(bytes.is_ascii() && bytes.split(|&byte| byte == b'\n').all(|line| line.len() < 999));
        prop_assert_eq!(read_back(&bytes), draft);
    }
}
