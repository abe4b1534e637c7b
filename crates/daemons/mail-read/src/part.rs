//! The bytes of one attachment, from what came with its message or else from the server.

use orga_api::mail_read::MAX_ATTACHMENT_BYTES;
use orga_api::{Code, MIB, Result};
use orga_daemon::Call;
use orga_imap::{Item, Section};
use orga_mime::Entity;

use crate::location::Location;
use crate::stored::Stored;

/// Encoded bytes in one chunk of an attachment that is passed on unscreened.
const CHUNK: usize = MIB;

pub(crate) struct Part<'a> {
    location: &'a Location<'a>,
    section: Section,
    pub(crate) entity: &'a Entity,
    /// Its encoded bytes, if they all came with the message.
    whole: Option<&'a [u8]>,
}

impl<'a> Part<'a> {
    /// The part with this IMAP number.
    pub(crate) fn of(stored: &'a Stored<'a>, number: &str) -> Option<Self> {
        let entity = stored.message.part(number)?;
        let is_whole = |body: &&[u8]| body.len() as u64 >= entity.encoded_size;
        Some(Self {
            location: &stored.location,
            section: Section::part(number),
            entity,
            whole: (entity.body.as_deref().or(Some(&[])))
                .filter(|body| is_whole(body) && !stored.has_unknown_parts),
        })
    }

    pub(crate) fn is_fetched(&self) -> bool {
        self.whole.is_some()
    }

    /// The bytes from `offset` in the encoded form on, decoded, and where the next ones begin.
    pub(crate) async fn chunk(
        &self,
        call: &Call,
        offset: usize,
    ) -> Result<(Vec<u8>, Option<usize>)> {
        let mut encoded = self.encoded(offset, CHUNK).await?;
        let mut next_offset = None;
        if encoded.len() == CHUNK {
            encoded.truncate(decodable_length(&self.entity.transfer_encoding, &encoded));
            next_offset = Some(offset + encoded.len());
        }
        let chunk = self.entity.with_body(Some(encoded));
        let decoded = call.compute(move || chunk.decoded()).await?;
        Ok((decoded.unwrap_or_default(), next_offset))
    }

    /// The part with the first `length` of its encoded bytes.
    pub(crate) async fn start(&self, length: usize) -> Result<Entity> {
        Ok(self.entity.with_body(Some(self.encoded(0, length).await?)))
    }

    async fn encoded(&self, offset: usize, length: usize) -> Result<Vec<u8>> {
        if let Some(whole) = self.whole {
            let rest = whole.get(offset..).unwrap_or_default();
            return Ok(rest[..length.min(rest.len())].to_vec());
        }
        if offset > 4 * MAX_ATTACHMENT_BYTES {
            return Err(Code::TooLarge.because("offset: it is past the end"));
        }
        let item = Item::Bytes {
            section: self.section.clone(),
            offset,
            length,
        };
        let mut fetched = self.location.fetch(vec![item]).await?;
        // Some servers answer NIL, and not an empty string, past the end.
        Ok(fetched.sections.remove(&self.section).unwrap_or_default())
    }
}

/// How much of the start of an encoded chunk decodes without what follows it.
fn decodable_length(encoding: &str, encoded: &[u8]) -> usize {
    let length = match encoding {
        "base64" => {
            let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
            let spare = encoded.iter().filter(|byte| is_digit(byte)).count() % 4;
            let mut digits = encoded
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, byte)| is_digit(byte));
            spare
                .checked_sub(1)
                .and_then(|last| digits.nth(last))
                .map(|(at, _)| at)
        }
        "quoted-printable" => encoded
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map(|at| at + 1),
        _ => None,
    };
    length.filter(|length| *length > 0).unwrap_or(encoded.len())
}

#[cfg(test)]
mod tests {
    use super::decodable_length;

    #[test]
    fn a_chunk_ends_between_two_units_of_its_encoding() {
        assert_eq!(decodable_length("base64", b"QUJD\r\nQU"), 6);
        assert_eq!(decodable_length("base64", b"QUJDQ\r\nUJ"), 4);
        assert_eq!(decodable_length("base64", b"QUJD\r"), 5);
        assert_eq!(decodable_length("quoted-printable", b"a=\r\nGr=C"), 4);
        assert_eq!(decodable_length("8bit", b"abc"), 3);
    }
}
