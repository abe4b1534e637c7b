//! Mail for tests.

use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use orga_testbed::{Delivery, Flag};

use super::{AUTHSERV_ID, OWNER};

/// An ordinary unread mail from Dana to the owner, which passed the provider's checks.
pub fn mail() -> Mail {
    static SERIAL: AtomicU32 = AtomicU32::new(1);
    let id = format!(
        "<{}@partner.example>",
        SERIAL.fetch_add(1, Ordering::Relaxed)
    );
    Mail::default()
        .from("Dana Weiss <dana@partner.example>")
        .to(OWNER)
        .subject("Hello")
        .header("Date", "Tue, 01 Sep 2026 09:00:00 +0200")
        .header("Message-ID", &id)
        .body("A short note.")
}

/// A mail being built. Headers go out exactly as given, in UTF-8.
#[derive(Clone, Default)]
pub struct Mail {
    headers: Vec<(String, String)>,
    text: Option<String>,
    html: Option<String>,
    attachments: Vec<String>,
    flags: Vec<Flag>,
    arrived: Option<Timestamp>,
}

impl Mail {
    /// Sets the sender, and a passing Authentication-Results for its domain.
    pub fn from(self, sender: &str) -> Self {
        let domain = sender.rsplit('@').next().unwrap().trim_end_matches('>');
        let results =
            format!("{AUTHSERV_ID}; spf=pass; dkim=pass; dmarc=pass header.from={domain}");
        self.header("Authentication-Results", &results)
            .header("From", sender)
    }

    pub fn to(self, recipients: &str) -> Self {
        self.header("To", recipients)
    }

    pub fn subject(self, subject: &str) -> Self {
        self.header("Subject", subject)
    }

    /// Sets a header, in place of any with that name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        match self
            .headers
            .iter_mut()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
        {
            Some(header) => header.1 = value.to_owned(),
            None => return self.another_header(name, value),
        }
        self
    }

    /// Adds a header below the others, even if there is one with that name.
    pub fn another_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn without(mut self, header: &str) -> Self {
        self.headers
            .retain(|(name, _)| !name.eq_ignore_ascii_case(header));
        self
    }

    /// Makes it a reply to `parent`, by its threading headers and subject.
    pub fn replying_to(self, parent: &Self) -> Self {
        let references = format!("{} {}", parent.get("References"), parent.message_id());
        self.subject(&format!(
            "Re: {}",
            parent.get("Subject").trim_start_matches("Re: ")
        ))
        .header("In-Reply-To", parent.message_id())
        .header("References", references.trim())
    }

    /// Sets the plain text. After [`html`](Self::html), the two are alternatives.
    pub fn body(mut self, text: &str) -> Self {
        self.text = Some(text.to_owned());
        self
    }

    /// Makes HTML the only body.
    pub fn html(mut self, html: &str) -> Self {
        (self.text, self.html) = (None, Some(html.to_owned()));
        self
    }

    pub fn attach(mut self, name: &str, content_type: &str, content: impl AsRef<[u8]>) -> Self {
        let lines: Vec<_> = content
            .as_ref()
            .chunks(57)
            .map(|line| BASE64_STANDARD.encode(line))
            .collect();
        self.attachments.push(format!(
            "Content-Type: {content_type}\nContent-Disposition: attachment; filename=\"{name}\"\n\
             Content-Transfer-Encoding: base64\n\n{}",
            lines.join("\n")
        ));
        self
    }

    /// Makes the attachments all that it has.
    pub fn without_body(mut self) -> Self {
        (self.text, self.html) = (None, None);
        self
    }

    pub fn flag(mut self, flag: Flag) -> Self {
        self.flags.push(flag);
        self
    }

    /// Sets when the server got it, in RFC 3339. The Date header stays.
    pub fn arrived(mut self, time: &str) -> Self {
        self.arrived = Some(time.parse().unwrap());
        self
    }

    /// Its Message-ID, with the brackets.
    pub fn message_id(&self) -> &str {
        self.get("Message-ID")
    }

    /// The whole message, with CRLF.
    pub fn bytes(&self) -> Vec<u8> {
        let bodies = [("plain", &self.text), ("html", &self.html)];
        let bodies = bodies
            .iter()
            .filter_map(|(kind, text)| Some(text_part(kind, text.as_ref()?)));
        let bodies = Some(Vec::from_iter(bodies)).filter(|bodies| !bodies.is_empty());
        let mut parts = Vec::from_iter(bodies.map(|bodies| multipart("alternative", bodies)));
        parts.extend(self.attachments.iter().cloned());
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\n"))
            .collect();
        let message = format!(
            "{headers}MIME-Version: 1.0\n{}\n",
            multipart("mixed", parts)
        );
        message
            .replace("\r\n", "\n")
            .replace('\n', "\r\n")
            .into_bytes()
    }

    fn get(&self, header: &str) -> &str {
        let found = self
            .headers
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(header));
        found.map_or("", |(_, value)| value)
    }
}

impl From<Mail> for Delivery {
    fn from(mail: Mail) -> Self {
        Self {
            bytes: mail.bytes(),
            flags: mail.flags,
            arrived: mail.arrived,
        }
    }
}

fn text_part(kind: &str, text: &str) -> String {
    format!("Content-Type: text/{kind}; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n{text}")
}

/// One part needs no wrapping.
fn multipart(kind: &str, parts: Vec<String>) -> String {
    if let [only] = parts.as_slice() {
        return only.clone();
    }
    let parts: String = parts
        .iter()
        .map(|part| format!("--=_{kind}\n{part}\n"))
        .collect();
    format!("Content-Type: multipart/{kind}; boundary=\"=_{kind}\"\n\n{parts}--=_{kind}--")
}
