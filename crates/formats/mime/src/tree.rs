//! Splits a message into its tree of parts.

use crate::header::Header;
use crate::{Entity, MAX_DEPTH, MAX_PARTS, parameters};

/// The tree of the message with this header and body. It stops one level below [`MAX_DEPTH`]
/// and one part after [`MAX_PARTS`], so that whoever walks it sees that a limit was passed.
pub fn parse(header: &Header, body: &[u8]) -> Entity {
    entity(header, body, "text/plain", 0, &mut 0)
}

fn entity(
    header: &Header,
    body: &[u8],
    default_type: &str,
    depth: usize,
    count: &mut usize,
) -> Entity {
    *count += 1;
    let field = |name| header.first(name).map(parameters::split);
    let (media_type, parameters) = field("content-type").unwrap_or_default();
    let (disposition, disposition_parameters) = field("content-disposition").unzip();
    let mut entity = Entity {
        media_type: if media_type.contains('/') {
            media_type
        } else {
            default_type.to_owned()
        },
        parameters,
        disposition,
        disposition_parameters: disposition_parameters.unwrap_or_default(),
        transfer_encoding: field("content-transfer-encoding").unwrap_or_default().0,
        content_id: header.first("content-id").and_then(content_id),
        content_location: header.first("content-location").map(str::to_owned),
        encoded_size: body.len() as u64,
        ..Entity::default()
    };
    // With an empty boundary, the line above a signature would start the first part.
    let boundary = entity
        .parameter("boundary")
        .filter(|boundary| !boundary.is_empty());
    if let Some(boundary) = boundary
        && entity.media_type.starts_with("multipart/")
        && depth <= MAX_DEPTH
    {
        let is_digest = entity.media_type == "multipart/digest";
        let default_type = if is_digest {
            "message/rfc822"
        } else {
            "text/plain"
        };
        for part in split_parts(body, &boundary) {
            if *count <= MAX_PARTS {
                let (header, body) = Header::split(part);
                entity
                    .children
                    .push(self::entity(&header, body, default_type, depth + 1, count));
            }
        }
    }
    if entity.children.is_empty() {
        entity.body = Some(body.to_vec());
    }
    entity
}

fn content_id(value: &str) -> Option<String> {
    let bracketed = value
        .split_once('<')
        .and_then(|(_, rest)| rest.split_once('>'));
    let id = bracketed.map_or(value, |(id, _)| id).trim();
    (!id.is_empty()).then(|| id.to_owned())
}

/// The parts between the boundary lines. The closing one may be missing.
fn split_parts<'a>(body: &'a [u8], boundary: &str) -> Vec<&'a [u8]> {
    let mut parts = Vec::new();
    let mut start = None;
    let mut offset = 0;
    for line in body.split_inclusive(|&byte| byte == b'\n') {
        let after = line
            .strip_prefix(b"--")
            .and_then(|rest| rest.strip_prefix(boundary.as_bytes()));
        if let Some(ending @ (b"" | b"--")) = after.map(<[u8]>::trim_ascii_end) {
            parts.extend(start.map(|start| without_line_end(&body[start..offset])));
            if ending == b"--" || parts.len() > MAX_PARTS {
                return parts;
            }
            start = Some(offset + line.len());
        }
        offset += line.len();
    }
    parts.extend(
        start
            .map(|start| &body[start..])
            .filter(|part| !part.is_empty()),
    );
    parts
}

fn without_line_end(part: &[u8]) -> &[u8] {
    part.strip_suffix(b"\r\n")
        .or(part.strip_suffix(b"\n"))
        .unwrap_or(part)
}
