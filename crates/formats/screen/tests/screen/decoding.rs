//! Charsets, encoded words, transfer encodings and saved files.

use crate::support::{mail, read};

#[test]
fn text_is_decoded_whatever_its_charset_label_says() {
    let russian = b"\xcf\xf0\xe8\xe2\xe5\xf2, \xea\xe0\xea \xf2\xe2\xee\xe8 \xe4\xe5\xeb\xe0 \xf1\xe5\xe3\xee\xe4\xed\xff";
    let cases: &[(&str, &[u8], &str)] = &[
        ("; charset=windows-1252", b"Gr\xfc\xdfe \x80", "Grüße €"),
        ("; charset=us-ascii", "Grüße".as_bytes(), "Grüße"),
        ("; charset=iso-8859-1", "Grüße".as_bytes(), "Grüße"),
        ("; charset=x-unknown", "Grüße".as_bytes(), "Grüße"),
        ("; charset=utf-8", b"Gr\xfc\xdfe", "Grüße"),
        (
            "; charset=utf-8",
            b"Gr\xc3\xbc\xc3\x9fe f\xfcr Sie",
            "Grüße für Sie",
        ),
        ("; charset=utf-8", b"Gr\xc3\xbc\xc3", "Grü"),
        ("", b"caf\xe9", "café"),
        ("", russian, "Привет, как твои дела сегодня"),
        ("; charset=utf-16", b"\xff\xfeH\0i\0", "Hi"),
        ("; charset=utf-7", b"Gr+APwA3w-e", "Grüße"),
        ("; charset=iso-2022-jp", b"\x1b$BF|K\\\x1b(B", "日本"),
        ("; charset=\"Shift_JIS\"", b"\x93\xfa\x96\x7b", "日本"),
    ];
    for (label, body, text) in cases {
        assert_eq!(
            read(mail(&format!("Content-Type: text/plain{label}"), body)).text,
            *text,
            "{label}"
        );
    }
}

#[test]
fn subjects_are_decoded_even_when_split_raw_or_broken() {
    let cases: &[(&[u8], &str)] = &[
        (b"=?utf-8?b?R3LD?=\r\n =?UTF-8?B?vMOfZQ==?=", "Grüße"),
        (
            b"Re: =?iso-8859-1?q?Gr=FC=DFe_aus?= Bonn",
            "Re: Grüße aus Bonn",
        ),
        (b"=?utf-8?q?a?= =?iso-8859-1?q?=FC?=", "aü"),
        (b"Gr\xfc\xdfe", "Grüße"),
        (b"=?utf-8?q?one=0Atwo?=", "one two"),
        (b"Is 1 =? 2", "Is 1 =? 2"),
        (b"First\r\nSubject: Second", "First"),
    ];
    for (value, subject) in cases {
        assert_eq!(
            read([b"From: a@example.org\r\nSubject: ", *value].concat()).subject,
            *subject
        );
    }
}

#[test]
fn broken_transfer_encodings_lose_no_text() {
    for (encoding, body, text) in [
        ("base64", "SGVs\r\nbG8", "Hello"),
        ("BASE64", "SGk=\r\nIHRo*ZXJl", "Hi there"),
        (
            "base64",
            "SGkK\r\n-- \r\nList footer",
            "Hi\n--\nList footer",
        ),
        ("base64", "Not encoded at all.", "Not encoded at all."),
        (
            "quoted-printable",
            "Gr=c3= \r\n=BC=C3=9Fe, 1=1 =ZZ=",
            "Grüße, 1=1 =ZZ",
        ),
    ] {
        assert_eq!(
            read(mail(
                &format!("Content-Transfer-Encoding: {encoding}"),
                body
            ))
            .text,
            text
        );
    }
}

#[test]
fn flowed_lines_are_joined() {
    let flowed = |more: &str, body| {
        read(mail(
            &format!("Content-Type: text/plain; format=flowed{more}"),
            body,
        ))
        .text
    };
    assert_eq!(
        flowed(
            "",
            "> one \r\n> two \r\nthree \r\nfour\r\n From me\r\n-- \r\nDana"
        ),
        "> one two\nthree four\nFrom me\n--\nDana"
    );
    assert_eq!(
        flowed("; DelSp=Yes", "Donau \r\ndampf  \r\nschiff"),
        "Donaudampf schiff"
    );
}

#[test]
fn a_saved_file_reads_like_the_message_itself() {
    let text = "From: a@example.org\nSubject: Grüße\n\nBis später";
    let wide = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let unmarked = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let western = text.chars().map(|c| c as u8).collect();
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}\n"),
        format!("\u{feff}{}", text.replace('\n', "\r")),
        format!("From a@example.org Tue Sep  1 09:00:00 2026\n{text}"),
    ];
    assert_eq!(read(text).text, "Bis später");
    for saved in variants.map(String::into_bytes).into_iter().chain([
        wide,
        unmarked(u16::to_le_bytes),
        unmarked(u16::to_be_bytes),
        western,
    ]) {
        assert_eq!(read(saved), read(text));
    }
}

#[test]
fn older_national_charsets_are_decoded() {
    let japanese = b"\x1b$BF|K\\\x1b(B";
    for (label, bytes, shown) in [
        ("iso-2022-jp", &japanese[..], "日本"),
        ("iso-2022-jp-2", japanese, "日本"),
        ("us-ascii", japanese, "日本"),
        ("gb2312", b"\xd0\xa1\xd0\xbb\xc3\xf7", "小谢明"),
        ("gb2312", "小明".as_bytes(), "小明"),
        ("koi8-r", b"\xf0\xd2\xc9\xd7\xc5\xd4", "Привет"),
        ("utf-7", b"Gr+APwA3w-e 1 +- 1", "Grüße 1 + 1"),
    ] {
        let field = format!("Content-Type: text/plain; charset={label}");
        assert_eq!(read(mail(&field, bytes)).text, shown, "{label}");
    }
}
