//! What is signed in CMS data (RFC 5652), as S/MIME sends it. No signature is verified.

use bcder::{Mode, OctetString, Oid, Tag};
use orga_extract_protocol::Refusal;

use crate::archive::Archive;

const SIGNED_DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
const ENVELOPED_DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03";
const AUTH_ENVELOPED_DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x17";

/// What is signed in a file. `None` if that cannot be read.
pub fn content(file: &[u8]) -> Option<Vec<u8>> {
    read(file).ok()
}

/// A signed file as an archive: `invoice.xml.p7m` has `invoice.xml`, and `smime.p7m` has a mail.
pub(crate) fn unpack(name: &str, file: &[u8]) -> Result<Archive, Refusal> {
    let own = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = match own.rsplit_once('.').map_or(own, |(stem, _)| stem) {
        stem if stem.is_empty() || stem.eq_ignore_ascii_case("smime") => "message.eml",
        stem => stem,
    };
    Ok(Archive::of(vec![(name.to_owned(), read(file)?)]))
}

fn read(file: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut outcome = Err(Refusal::Damaged);
    // The certificates and signatures after the content are left unread, which the decoder
    // reports as an error.
    let _ = Mode::Ber.decode(file, |file| {
        file.take_sequence(|info| {
            outcome = Err(match Oid::take_from(info)?.as_ref() {
                SIGNED_DATA => Refusal::Damaged,
                ENVELOPED_DATA | AUTH_ENVELOPED_DATA => Refusal::Encrypted,
                _ => Refusal::Unknown,
            });
            if outcome != Err(Refusal::Damaged) {
                return Ok(());
            }
            info.take_constructed_if(Tag::CTX_0, |explicit| {
                explicit.take_sequence(|signed| {
                    let _version = signed.take_u8()?;
                    signed.take_set(|algorithms| algorithms.skip_all())?;
                    signed.take_sequence(|content| {
                        Oid::skip_in(content)?;
                        let octets =
                            content.take_opt_constructed_if(Tag::CTX_0, OctetString::take_from)?;
                        // A signature alone has no content.
                        outcome = (octets.ok_or(Refusal::Unknown))
                            .map(|octets| Vec::from_iter(octets.iter()).concat());
                        Ok(())
                    })
                })
            })
        })
    });
    outcome
}
