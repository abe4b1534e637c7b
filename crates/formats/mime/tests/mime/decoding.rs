//! Charsets and transfer encodings.

use crate::mail;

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
            mail(&format!("Content-Type: text/plain{label}"), body)
                .root
                .text(),
            *text,
            "{label}"
        );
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
        ("iso-8859-2", b"ABC SP\xd3\xa3KA", "ABC SPÓŁKA"),
        ("iso-8859-2", b"CZ\xca\xa6\xc6 2", "CZĘŚĆ 2"),
        ("iso-8859-2", "Spółka".as_bytes(), "Spółka"),
        ("iso-8859-2", "5 €".as_bytes(), "5 €"),
        ("windows-1250", b"T\xcc\x8a\xcdME SE", "TĚŠÍME SE"),
        ("windows-1251", b"\xc2\xb3\xe4", "Від"),
        ("windows-1251", "Від".as_bytes(), "Від"),
        ("koi8-r", b"\xf0\xd2\xc9\xd7\xc5\xd4", "Привет"),
        ("utf-7", b"Gr+APwA3w-e 1 +- 1", "Grüße 1 + 1"),
    ] {
        let field = format!("Content-Type: text/plain; charset={label}");
        assert_eq!(mail(&field, bytes).root.text(), shown, "{label}");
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
            "Hi\n-- \r\nList footer",
        ),
        ("base64", "Not encoded at all.", "Not encoded at all."),
        (
            "quoted-printable",
            "Gr=c3= \r\n=BC=C3=9Fe, 1=1 =ZZ=",
            "Grüße, 1=1 =ZZ",
        ),
    ] {
        assert_eq!(
            mail(&format!("Content-Transfer-Encoding: {encoding}"), body)
                .root
                .text(),
            text
        );
    }
}
