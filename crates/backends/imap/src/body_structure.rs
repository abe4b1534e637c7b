//! A message's MIME tree as the server describes it, without any content.

use async_imap::imap_proto::{BodyParams, BodyStructure, ContentEncoding};
use orga_mime::Entity;

use crate::response::unescape;

/// The tree of parts, with no bodies. An attached mail has no children here.
pub(crate) fn entity(structure: &BodyStructure<'_>) -> Entity {
    let (common, leaf, children) = match structure {
        BodyStructure::Multipart { common, bodies, .. } => (common, None, &bodies[..]),
        BodyStructure::Basic { common, other, .. }
        | BodyStructure::Text { common, other, .. }
        | BodyStructure::Message { common, other, .. } => (common, Some(other), &[][..]),
    };
    let disposition = common.disposition.as_ref();
    Entity {
        media_type: format!("{}/{}", common.ty.ty, common.ty.subtype).to_ascii_lowercase(),
        parameters: parameters(&common.ty.params),
        disposition: disposition.map(|one| one.ty.to_ascii_lowercase()),
        disposition_parameters: disposition
            .map(|one| parameters(&one.params))
            .unwrap_or_default(),
        transfer_encoding: leaf
            .map(|one| encoding(&one.transfer_encoding))
            .unwrap_or_default(),
        content_id: (leaf.and_then(|one| one.id.as_deref()))
            .map(|id| unescape(id.trim().trim_matches(['<', '>']))),
        content_location: common.location.as_deref().map(unescape),
        encoded_size: leaf.map_or(0, |one| one.octets.into()),
        children: children.iter().map(entity).collect(),
        ..Entity::default()
    }
}

fn parameters(listed: &BodyParams<'_>) -> Vec<(String, String)> {
    (listed.iter().flatten())
        .map(|(name, value)| (name.to_ascii_lowercase(), unescape(value)))
        .collect()
}

fn encoding(encoding: &ContentEncoding<'_>) -> String {
    match encoding {
        ContentEncoding::SevenBit => "7bit",
        ContentEncoding::EightBit => "8bit",
        ContentEncoding::Binary => "binary",
        ContentEncoding::Base64 => "base64",
        ContentEncoding::QuotedPrintable => "quoted-printable",
        ContentEncoding::Other(name) => name,
    }
    .to_ascii_lowercase()
}
