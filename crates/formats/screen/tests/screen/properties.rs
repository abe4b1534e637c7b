//! What holds for any input.

use orga_mime::Message;
use orga_screen::{Context, Links, Quotes, preview, screen_fields};
use orga_text::plain_line;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sender::is_verified;
use crate::support::{html, mail, plain, policy, read};

const MIME: &[&str] = &[
    "\r\n",
    "\n\n",
    "From: ",
    "To: ",
    "Subject: ",
    "Date: 1 Sep 2026 ",
    "References: ",
    "Authentication-Results: ",
    "--B\n",
    "--B--",
    "Content-Type: multipart/mixed; boundary=B\n",
    "Content-Type: message/rfc822\n",
    "Content-Type: text/calendar\n",
    "Content-Type: text/html; charset=",
    "Content-Type: a/b; name*0*=",
    "Content-Transfer-Encoding: base64\n",
    "utf-7",
    "utf-16",
    "=?utf-8?q?",
    "=?x?b?",
    "?=",
    "=E2=80=AE",
    "%1b",
    "a@b.example",
    "<",
    ">",
    "\"",
    "(",
    ")",
    ",",
    ";",
    ":",
    "\\",
    " ",
];
const MARKUP: &[&str] = &[
    "<a href=",
    "</a>",
    "<table>",
    "<tr>",
    "<td>",
    "</tr>",
    "<li>",
    "<pre>",
    "<blockquote>",
    "</p>",
    "<style>",
    "</style>",
    "<!--",
    "-->",
    "<p style='",
    "'>",
    "<",
    ">",
    "</",
    "<!",
    "color:",
    "rgb(",
    "\\",
    "/*",
    "{",
    "}",
    "[",
    "]",
    "&#x202e;",
    "&#1;",
    "&zwj;",
    "&",
    "https://",
    "www.",
    "a.example",
    "mailto:",
    "[link:",
    "@",
    "1 2 3 ",
    "> ",
    "From: a\nTo: b\nSent: c\n",
    "\n",
    " ",
    "\u{200b}",
    "é",
];

const WHOLE_MAIL: &str = "From: =?utf-8?q?J=C3=B6rg?= <j@b.example>\nTo: a@b.example, \"B, C\" <c@d.example>\n\
    Date: Tue, 1 Sep 2026 10:00:00 +0200\nContent-Type: multipart/mixed; boundary=B\n\n\
    --B\nContent-Type: text/html; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n\n\
    <style>.a{color:#fff;font-size:1.5em}</style><p class=3Da>Gr=FC=DFe &#228;<a href=3D'https://b.example/?u=3D1'>c.example</a>\n\
    --B\nContent-Type: text/plain; format=flowed\n\n> One \n> two\nbegin 644 a.txt\n#0V%T\n`\nend\n\
    --B\nContent-Type: a/b; name*0*=utf-8''%C3%A4; name*1=.pdf\nContent-Transfer-Encoding: base64\n\nSGk=\n--B--\n";
const FAILED_CHECKS: &str = r#"spf=pass (a (b) \) c) smtp.mailfrom="x;y"@x.example; dkim/1=fail header.d=home.example; dmarc=fail (p=none) header.from=home.example"#;

/// Pieces of syntax in any order, with any characters between them.
fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![4 => prop::sample::select(pieces).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

fn is_clean(text: &str) -> bool {
    let is_invisible = |c: char| matches!(c as u32, 0xad | 0x61c | 0x200b | 0x200e | 0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0xfeff | 0xe0000..);
    !text.contains(|c: char| is_invisible(c) || (c.is_control() && c != '\n' && c != '\t'))
}

fn is_shown_clean(raw: &[u8]) -> bool {
    let shown = read(raw);
    let message = Message::parse(raw);
    let _ = (
        message.date(),
        orga_screen::sender_domain(&message),
        orga_screen::missing_parts(&message),
    );
    let names = shown
        .attachments
        .into_iter()
        .flat_map(|attachment| [attachment.name.unwrap_or_default(), attachment.media_type]);
    let mut lines = [shown.from, shown.subject, message.for_owner().0]
        .into_iter()
        .chain(shown.to)
        .chain(shown.references)
        .chain(names);
    is_clean(&shown.text) && lines.all(|line| is_clean(&line) && !line.contains('\n'))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_are_shown_as_clean_text(bytes in prop::collection::vec(any::<u8>(), 0..300)) {
        prop_assert!(is_shown_clean(&bytes) && is_shown_clean(&mail("X: 1", &bytes)));
    }

    #[test]
    fn any_mime_is_shown_as_clean_text(text in soup(MIME)) {
        let addressed = mail(&format!("To: {text}"), &text);
        prop_assert!(is_shown_clean(text.as_bytes()) && is_shown_clean(&addressed));
    }

    #[test]
    fn any_damaged_mail_is_shown_as_clean_text(bytes in orga_garble::bytes([WHOLE_MAIL])) {
        prop_assert!(is_shown_clean(&bytes));
    }

    #[test]
    fn no_damage_turns_failed_checks_into_trust(results in orga_garble::text([FAILED_CHECKS])) {
        let header = format!("AR: mx.own.example; {}\nFrom: owner@home.example", results.replace(['\r', '\n'], " "));
        prop_assert!(!is_verified("mx.own.example", &header));
    }

    #[test]
    fn any_markup_is_shown_as_clean_text(text in soup(MARKUP)) {
        prop_assert!(is_shown_clean(&html(&text)) && is_shown_clean(&plain(&text)));
        let released = Context { released: true, ..Context::default() };
        let fields = screen_fields(&[&text], Links::Keep, &policy(), released).shown().unwrap();
        prop_assert!(is_clean(&fields[0]) && is_clean(&plain_line(&text)));
    }

    #[test]
    fn short_forms_are_never_longer(text in soup(MARKUP)) {
        prop_assert!(preview(&text).chars().count() <= 100);
        let mut quotes = Quotes::default();
        quotes.remember(&text);
        prop_assert!(quotes.trim(&text).len() <= text.len());
    }

    #[test]
    fn no_text_that_a_provider_repeats_overturns_its_dmarc_result(
        text in soup(&["; PASS", "PASS", ";", "(", ")", "\"", "\\", " ", "=", "dmarc=fail"]),
    ) {
        let text = text.replace(['\r', '\n'], "");
        let verified = |results: String| is_verified("mx.own.example", &format!("AR: mx.own.example; {results}\nFrom: owner@home.example"));
        let escaped: String = text.chars().flat_map(|c| ['\\', c]).collect();
        let echo = format!("spf=none ({escaped}) smtp.mailfrom=\"{escaped}\"@x.example");
        let outcomes = [format!("{echo}; PASS"), echo, format!("spf=none smtp.helo={text}; dmarc=fail")].map(verified);
        prop_assert_eq!(outcomes, [true, false, false]);
    }
}
