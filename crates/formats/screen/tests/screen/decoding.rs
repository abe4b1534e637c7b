//! Subjects, flowed text and saved files, as they are shown.

use crate::support::{mail, read};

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
    let western = text.chars().map(|c| c as u8).collect();
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}\n"),
        format!("\u{feff}{}", text.replace('\n', "\r")),
        format!("From a@example.org Tue Sep  1 09:00:00 2026\n{text}"),
    ];
    assert_eq!(read(text).text, "Bis später");
    for saved in variants
        .map(String::into_bytes)
        .into_iter()
        .chain([wide, western])
    {
        assert_eq!(read(saved), read(text));
    }
}
