//! One part of a message, and its decoded body.

use std::borrow::Cow;

use crate::{MAX_DEPTH, charset, parameters, transfer, uuencode};

/// A shorter prefix of a body is too little to estimate the whole from.
const SHORTEST_SAMPLE: usize = 256;

/// One node of a message's MIME tree. An attached mail is a leaf.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entity {
    /// In lower case, such as `text/plain`.
    pub media_type: String,
    /// Content-Type's parameters, unquoted but not yet decoded.
    pub parameters: Vec<(String, String)>,
    /// `inline` or `attachment`, if stated.
    pub disposition: Option<String>,
    /// Content-Disposition's parameters, unquoted but not yet decoded.
    pub disposition_parameters: Vec<(String, String)>,
    /// Such as `base64`, in any letter case. Empty means none.
    pub transfer_encoding: String,
    /// The Content-ID, without its angle brackets.
    pub content_id: Option<String>,
    /// The Content-Location, a URL by which HTML can name this part.
    pub content_location: Option<String>,
    /// The size of the whole body on the wire.
    pub encoded_size: u64,
    /// It is the first part of its message, or another version of that.
    pub is_first: bool,
    /// The parts of a multipart.
    pub children: Vec<Entity>,
    /// Still transfer-encoded, and perhaps only a prefix. `None` if not fetched.
    pub body: Option<Vec<u8>>,
}

impl Entity {
    /// A file that is known by its name, type and size, such as one in an archive.
    pub fn file(name: &str, media_type: &str, size: u64) -> Self {
        Self {
            media_type: media_type.to_owned(),
            disposition: Some("attachment".to_owned()),
            disposition_parameters: vec![("filename".to_owned(), name.to_owned())],
            encoded_size: size,
            ..Self::default()
        }
    }

    /// The same leaf with another body. Its own is not copied.
    pub fn with_body(&self, body: Option<Vec<u8>>) -> Self {
        Self {
            media_type: self.media_type.clone(),
            parameters: self.parameters.clone(),
            disposition: self.disposition.clone(),
            disposition_parameters: self.disposition_parameters.clone(),
            transfer_encoding: self.transfer_encoding.clone(),
            content_id: self.content_id.clone(),
            content_location: self.content_location.clone(),
            children: Vec::new(),
            body,
            ..*self
        }
    }

    /// What the first `length` bytes of the body decode to. `None` unless they were fetched.
    pub fn start(&self, length: usize) -> Option<Vec<u8>> {
        let length = self.encoded_size.min(length as u64) as usize;
        let start = self.body.as_deref().unwrap_or_default().get(..length)?;
        self.with_body(Some(start.to_vec())).decoded()
    }

    /// Whether it has a mail's content inside its signature, as S/MIME's `smime.p7m` may. What was
    /// fetched of it counts for more than its label.
    pub fn is_signed_envelope(&self) -> bool {
        const SIGNED_DATA: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
        let kind = self.parameter("smime-type").map(|kind| kind.to_lowercase());
        let is_labelled = match self.file_name() {
            // With two extensions, as in `invoice.xml.p7m`, a file is signed and not a mail.
            Some(name) if kind.is_some() => name.matches('.').count() < 2,
            Some(name) => name.eq_ignore_ascii_case("smime.p7m"),
            None => self.media_type.ends_with("pkcs7-mime"),
        };
        let is_signed = || match self.start(64) {
            Some(start) => (start.windows(SIGNED_DATA.len())).any(|one| one == SIGNED_DATA),
            None => kind.as_deref().is_none_or(|kind| kind == "signed-data"),
        };
        is_labelled && kind.as_deref() != Some("certs-only") && is_signed()
    }

    /// The body without its transfer encoding, if it was fetched. Damage is skipped over.
    pub fn decoded(&self) -> Option<Vec<u8>> {
        self.bytes().map(Cow::into_owned)
    }

    fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        let body = self.body.as_deref()?;
        Some(if self.is_encoded_as("base64") {
            transfer::base64_body(body).into()
        } else if self.is_encoded_as("quoted-printable") {
            transfer::quoted_printable(body).into()
        } else if ["x-uuencode", "uuencode", "x-uue"]
            .iter()
            .any(|name| self.is_encoded_as(name))
        {
            uuencode::decode(body).into()
        } else {
            body.into()
        })
    }

    fn is_encoded_as(&self, name: &str) -> bool {
        self.transfer_encoding.trim().eq_ignore_ascii_case(name)
    }

    /// Whether some or all of the body is absent.
    pub fn is_cut(&self) -> bool {
        (self.body.as_ref().map_or(0, Vec::len) as u64) < self.encoded_size
    }

    /// The decoded size, estimated unless the whole body is there.
    pub fn size(&self) -> u64 {
        if !self.is_cut() {
            self.bytes().map_or(0, |bytes| bytes.len() as u64)
        } else if self.is_encoded_as("base64") {
            // A line of 76 characters and its CRLF carry 57 bytes.
            self.encoded_size.saturating_mul(57) / 78
        } else if self.is_encoded_as("quoted-printable") {
            let (decoded, encoded) = self.quoted_printable_ratio();
            self.encoded_size.saturating_mul(decoded) / encoded
        } else {
            self.encoded_size
        }
    }

    /// The ratio of decoded to encoded bytes, measured on the body's start if that is long enough.
    fn quoted_printable_ratio(&self) -> (u64, u64) {
        match self.body.as_deref() {
            Some(start) if start.len() >= SHORTEST_SAMPLE => (
                transfer::quoted_printable(start).len() as u64,
                start.len() as u64,
            ),
            // Senders choose this encoding for what is mostly ASCII. A full line is taken to
            // lose three bytes to its soft break and two to one escape.
            _ => (73, 78),
        }
    }

    /// The charset label, if it names a known charset. Any other label is a stranger's free text.
    pub fn charset(&self) -> Option<String> {
        let label = self.parameter("charset")?.trim().to_ascii_lowercase();
        encoding_rs::Encoding::for_label(label.as_bytes()).map(|_| label)
    }

    /// A decoded parameter of Content-Type.
    pub fn parameter(&self, name: &str) -> Option<String> {
        parameters::decode(&self.parameters, name)
    }

    /// The decoded file name, not yet cleaned.
    pub fn file_name(&self) -> Option<String> {
        let given = |name: &String| !name.trim().is_empty();
        parameters::decode(&self.disposition_parameters, "filename")
            .filter(given)
            .or_else(|| self.parameter("name").filter(given))
    }

    /// The body as text, not yet cleaned. Empty if it was not fetched.
    pub fn text(&self) -> String {
        let bytes = self.bytes().unwrap_or_default();
        let label = self
            .parameter("charset")
            .or_else(|| charset::declared_in_html(&bytes));
        charset::decode(&bytes, label.as_deref())
    }

    /// The part below this root with an IMAP number, such as `2.1`.
    pub fn part(&self, part: &str) -> Option<&Entity> {
        self.path(part)?
            .into_iter()
            .try_fold(self, |entity, index| entity.children.get(index))
    }

    pub(crate) fn path(&self, part: &str) -> Option<Vec<usize>> {
        if self.children.is_empty() {
            return (part == "1").then(Vec::new);
        }
        let index = |number: &str| {
            number
                .parse::<usize>()
                .ok()
                .filter(|_| !number.starts_with(['+', '0']))?
                .checked_sub(1)
        };
        part.split('.').map(index).collect()
    }

    /// Each leaf with its part number, in order, down to [`MAX_DEPTH`].
    pub fn leaves(&self) -> Vec<(String, &Entity)> {
        let mut leaves = Vec::new();
        let mut stack = vec![(String::new(), self, 0)];
        while let Some((number, entity, depth)) = stack.pop() {
            if entity.children.is_empty() {
                leaves.push((if depth == 0 { "1".to_owned() } else { number }, entity));
            } else if depth < MAX_DEPTH {
                let dot = if depth == 0 { "" } else { "." };
                let children = entity.children.iter().enumerate().rev();
                stack.extend(children.map(|(index, child)| {
                    (format!("{number}{dot}{}", index + 1), child, depth + 1)
                }));
            }
        }
        leaves
    }
}
