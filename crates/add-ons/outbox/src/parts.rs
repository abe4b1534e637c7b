//! The MIME parts of a message that Orga composed.
//!
//! At its fullest that is `mixed[alternative[text, related[HTML, pictures]], attachments]`, and a
//! multipart that would have one part is left out. Any other shape is refused, since a review
//! could not show all of it.

use orga_api::{Code, Error, Result};
use orga_mime::Entity;

pub(crate) struct Parts<'a> {
    pub(crate) text: &'a Entity,
    pub(crate) html: Option<&'a Entity>,
    pub(crate) pictures: &'a [Entity],
    pub(crate) attachments: &'a [Entity],
}

impl<'a> Parts<'a> {
    pub(crate) fn of(root: &'a Entity) -> Result<Self> {
        let (readable, attachments) = first_and_rest(root, "multipart/mixed");
        let (text, alternatives) = first_and_rest(readable, "multipart/alternative");
        let (html, pictures) = match alternatives {
            [] => (None, &[][..]),
            [rich] => {
                let (html, pictures) = first_and_rest(rich, "multipart/related");
                (Some(html), pictures)
            }
            _ => return Err(unreviewable()),
        };
        let is_file = |part: &Entity| !part.media_type.starts_with("multipart/");
        let is_known = text.media_type == "text/plain"
            && html.is_none_or(|html| html.media_type == "text/html")
            && pictures.iter().chain(attachments).all(is_file);
        let parts = Self {
            text,
            html,
            pictures,
            attachments,
        };
        is_known.then_some(parts).ok_or_else(unreviewable)
    }
}

/// The children of a multipart of this type. Any other part counts as its own only child.
fn first_and_rest<'a>(part: &'a Entity, multipart: &str) -> (&'a Entity, &'a [Entity]) {
    let children = part.children.split_first();
    (children.filter(|_| part.media_type == multipart)).unwrap_or((part, &[]))
}

/// The content of a text part, which Orga always writes in UTF-8.
pub(crate) fn text_of(part: &Entity) -> Result<String> {
    let text = part
        .decoded()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let text = text.ok_or_else(unreviewable)?.replace("\r\n", "\n");
    Ok(text.trim_end_matches('\n').to_owned())
}

pub(crate) fn unreviewable() -> Error {
    Code::Unsupported
        .because("the message has a shape that a review cannot show in full")
        .hint("Send it from your mail app.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(media_type: &str, children: &[Entity]) -> Entity {
        Entity {
            media_type: media_type.to_owned(),
            children: children.to_vec(),
            ..Entity::default()
        }
    }

    #[test]
    fn a_part_that_a_review_has_no_place_for_is_refused() {
        let [text, html] = ["text/plain", "text/html"].map(|name| part(name, &[]));
        let both = part("multipart/alternative", &[text.clone(), html.clone()]);
        assert!(Parts::of(&both).is_ok());

        for root in [
            html.clone(),
            part("multipart/alternative", &[text.clone(), text.clone()]),
            part("multipart/alternative", &[text.clone(), html.clone(), html]),
            part("multipart/mixed", &[text.clone(), both]),
            part("multipart/digest", &[text]),
        ] {
            assert_eq!(Parts::of(&root).err(), Some(unreviewable()), "{root:?}");
        }
    }
}
