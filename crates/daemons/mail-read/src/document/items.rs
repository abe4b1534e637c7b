//! Screens what the worker has read. A stranger's file may have taken it over, so a file counts
//! only if an archive that is shown has listed it.

use std::collections::HashMap;

use orga_extract_protocol::{Content, Item, MAX_FILES, Refusal};
use orga_mime::Entity;
use orga_screen::{Context, Document, Policy};

use super::{Documents, Outcome};
use crate::judging::MEMORY_PER_BYTE;

const UNKNOWN_TYPE: &str = "application/octet-stream";

/// About what [`screen`] takes at its peak. It screens one item at a time.
pub(super) fn memory(items: &[Item]) -> usize {
    let sizes = items.iter().map(|item| match &item.content {
        Ok(Content::Text { shown, hidden, .. }) => shown.len() + hidden.len(),
        Ok(Content::Source { start, .. } | Content::Bytes(start)) => start.len(),
        Ok(Content::Files { files, .. }) => files.iter().map(|file| file.name.len()).sum(),
        Err(_) => 0,
    });
    sizes.clone().sum::<usize>() * 2 + sizes.max().unwrap_or(0) * MEMORY_PER_BYTE
}

/// `label` describes the attachment that has this IMAP number.
pub(super) fn screen(
    items: Vec<Item>,
    number: &str,
    label: &Entity,
    policy: &Policy,
    context: Context,
) -> Documents {
    let mut documents = Documents::default();
    let mut expected = HashMap::from([(Vec::new(), (number.to_owned(), label.clone()))]);
    for Item { path, content } in items {
        let Some((part, label)) = expected.remove(&path) else {
            continue;
        };
        let mut files = Vec::new();
        let outcome = match content {
            Ok(Content::Text {
                shown,
                hidden,
                is_truncated,
            }) => {
                let raw = Document {
                    text: shown,
                    truncated: is_truncated,
                    ..Document::default()
                };
                Ok(orga_screen::screen_document(raw, &hidden, policy, context))
            }
            Ok(Content::Files {
                files: listed,
                is_truncated,
            }) => {
                let numbered = (1..).zip(listed.iter().take(MAX_FILES));
                files.extend(numbered.map(|(number, one)| {
                    let file = Entity::file(&one.name, &one.media_type, one.size);
                    (format!("{part}.{number}"), file)
                }));
                let verdict = orga_screen::screen_archive(&files, is_truncated, policy, context);
                files.retain(|_| verdict.content().is_some());
                Ok(verdict)
            }
            Ok(Content::Source { start, size }) => {
                let file = Entity {
                    transfer_encoding: String::new(),
                    encoded_size: size,
                    body: Some(start),
                    ..label
                };
                source(file, !path.is_empty(), policy, context)
            }
            Ok(Content::Bytes(bytes)) => {
                documents.bytes = Some(bytes);
                Err(Refusal::Unknown)
            }
            Err(Refusal::Unknown) if claims_a_format(&label) => Err(Refusal::Damaged),
            Err(refusal) => Err(refusal),
        };
        documents.outcomes.push((part, outcome));
        for (number, (part, file)) in (1..).zip(files) {
            match orga_screen::hold_if_dangerous(&file, policy, context) {
                Some(held) => documents.outcomes.push((part, Ok(held))),
                None => drop(expected.insert([&path[..], &[number]].concat(), (part, file))),
            }
        }
    }
    documents
}

/// A file in an archive has no label but its name, so text of no known type is plain text.
fn source(mut file: Entity, is_in_archive: bool, policy: &Policy, context: Context) -> Outcome {
    if orga_screen::readable_length(&file).is_none() {
        if claims_a_format(&file) {
            return Err(Refusal::Damaged);
        }
        if is_in_archive && file.media_type == UNKNOWN_TYPE {
            "text/plain".clone_into(&mut file.media_type);
        }
    }
    orga_screen::screen_attachment(file, policy, context).ok_or(Refusal::Unknown)
}

fn claims_a_format(file: &Entity) -> bool {
    super::needs_worker(&file.with_body(None))
}
