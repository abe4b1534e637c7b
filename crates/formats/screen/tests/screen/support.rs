//! Builds messages and reads their verdicts.

use orga_mime::Message;
use orga_screen::{Context, Mail, Reason, Verdict, screen_mail};

pub use crate::labelled::policy;

pub fn screen(raw: impl AsRef<[u8]>) -> Verdict<Mail> {
    screen_mail(&Message::parse(raw.as_ref()), &policy(), Context::default())
}

/// The mail as it is shown, even if it would be held.
pub fn read(raw: impl AsRef<[u8]>) -> Mail {
    let released = Context {
        released: true,
        ..Context::default()
    };
    let verdict = screen_mail(&Message::parse(raw.as_ref()), &policy(), released);
    verdict.shown().expect("released mail is shown")
}

/// A stranger's message with one more header field.
pub fn mail(field: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let header = format!("From: Dana <dana@example.org>\r\n{field}\r\n\r\n");
    [header.as_bytes(), body.as_ref()].concat()
}

pub fn plain(body: &str) -> Vec<u8> {
    mail("Content-Type: text/plain; charset=utf-8", body)
}

pub fn html(body: &str) -> Vec<u8> {
    mail("Content-Type: text/html; charset=utf-8", body)
}

/// A multipart message. Each part has its own header, and the blank line after it.
pub fn multipart(subtype: &str, parts: &[&str]) -> Vec<u8> {
    let body: String = parts
        .iter()
        .map(|part| format!("--B\r\n{part}\r\n"))
        .collect();
    mail(
        &format!("Content-Type: multipart/{subtype}; boundary=B"),
        body + "--B--\r\n",
    )
}

/// Fails with every text that is not held for `reason`.
pub fn assert_held(reason: Reason, texts: &[&str]) {
    let is_held = |text: &str| matches!(screen(plain(text)), Verdict::Held { reasons, .. } if reasons.contains(&reason));
    let missed: Vec<_> = texts.iter().filter(|text| !is_held(text)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

/// Fails with every text that is held.
pub fn assert_shown(texts: &[&str]) {
    let held: Vec<_> = texts
        .iter()
        .filter(|text| screen(plain(text)).shown().is_none())
        .collect();
    assert!(held.is_empty(), "{held:#?}");
}
