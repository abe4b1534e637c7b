//! Whether two messages have the same content: the same From, To, Cc, Subject, Date and
//! Message-ID, and the same parts. A Message-ID alone proves nothing, since a sender chooses it.
//!
//! Releases are stored under these hashes, so a change to either needs a migration.

use std::sync::Arc;

use jiff::Timestamp;
use orga_api::{MIB, Result};
use orga_daemon::Call;
use orga_mime::header::{Header, decode_words};
use orga_mime::{Entity, Message};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::location::Location;
use crate::part::Part;
use crate::stored::{self, Stored};

const FIELDS: [&str; 6] = ["from", "to", "cc", "subject", "date", "message-id"];
/// Whoever has a message can send it again with other addresses for replies.
pub(crate) const REPLY_FIELDS: [&str; 2] = ["reply-to", "mail-followup-to"];
/// A larger message is not downloaded to be compared, and so is the same as no other.
const MAX_BYTES: usize = 100 * MIB;

pub(crate) type Hash = [u8; 32];

/// What is kept of a message to compare it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hashes {
    pub(crate) header: Hash,
    /// A release covers only messages that have the same.
    pub(crate) release_key: Hash,
    /// Of its topmost Authentication-Results, if it has any.
    pub(crate) results: Option<Hash>,
    /// Of its header and all its parts, if that is known already.
    pub(crate) content: Option<Hash>,
    pub(crate) message_id: Option<String>,
    pub(crate) gmail_id: Option<u64>,
}

/// A message that can be compared with others. Its parts are read only if a header matches.
#[derive(Clone)]
pub(crate) struct Fingerprint<'a> {
    pub(crate) location: Location<'a>,
    pub(crate) arrived: Timestamp,
    pub(crate) hashes: Hashes,
    /// The message itself, if it came whole with the first round trip.
    pub(crate) whole: Option<Arc<Message>>,
}

/// The hash of a message's header, which is `header`, and of all its parts.
pub(crate) fn content_hash(header: Hash, whole: &Message) -> Hash {
    let mut hasher = Hasher::new(header);
    for (_, entity) in whole.root.leaves() {
        hasher.add(entity, &entity.decoded().unwrap_or_default());
        hasher.end_part(entity);
    }
    hasher.finish()
}

impl<'a> Fingerprint<'a> {
    pub(crate) fn of(stored: &Stored<'a>) -> Self {
        let header = &stored.message.header;
        let hashes = Hashes {
            header: hash_of(header, FIELDS),
            release_key: hash_of(header, FIELDS.into_iter().chain(REPLY_FIELDS)),
            results: (header.first("authentication-results"))
                .map(|field| Sha256::digest(field).into()),
            content: None,
            message_id: stored.message.identifiers().message_id,
            gmail_id: stored.gmail_id,
        };
        Self {
            location: stored.location.clone(),
            arrived: stored.arrived,
            hashes,
            whole: stored.came_whole.then(|| stored.message.clone()),
        }
    }

    /// Whether a provider reported on its sender, which shows that it came from outside.
    pub(crate) fn has_results(&self) -> bool {
        self.hashes.results.is_some()
    }

    /// Whether another message of the same account has the same content.
    pub(crate) async fn matches(&self, other: &Self, call: &Call) -> Result<bool> {
        if self.hashes.header != other.hashes.header {
            return Ok(false);
        }
        if self.hashes.gmail_id.is_some() && self.hashes.gmail_id == other.hashes.gmail_id {
            return Ok(true);
        }
        let own = self.content(call).await?;
        Ok(own.is_some() && own == other.content(call).await?)
    }

    /// Whether both were received, and not as one delivery. One may then be a forger's replay of the
    /// other, and must not take its place.
    pub(crate) fn came_apart_from(&self, other: &Self) -> bool {
        (self.hashes.results.zip(other.hashes.results)).is_some_and(|(own, other)| own != other)
    }

    /// The hash of its header and all its parts. `None` if it is gone, or cannot be read whole.
    pub(crate) async fn content(&self, call: &Call) -> Result<Option<Hash>> {
        let of_whole = || Some(content_hash(self.hashes.header, self.whole.as_ref()?));
        if let Some(hash) = self.hashes.content.or_else(of_whole) {
            return Ok(Some(hash));
        }
        let Location {
            folder,
            validity,
            uid,
        } = &self.location;
        let (hashes, key) = (
            &folder.account().hashes,
            (folder.listed().name.clone(), *validity, *uid),
        );
        if let Some(known) = hashes.borrow().get(&key) {
            return Ok(Some(*known));
        }
        let hash = self.download(call).await?;
        hashes.borrow_mut().extend(hash.map(|hash| (key, hash)));
        Ok(hash)
    }

    async fn download(&self, call: &Call) -> Result<Option<Hash>> {
        let stored = stored::fetch(std::slice::from_ref(&self.location))
            .await?
            .pop()
            .flatten();
        let Some(mut stored) = stored.filter(|stored| stored.size <= MAX_BYTES) else {
            return Ok(None);
        };
        if stored.has_unknown_parts {
            stored::complete(call, vec![&mut stored]).await?;
        }
        let mut hasher = Hasher::new(self.hashes.header);
        for (number, entity) in stored.message.root.leaves() {
            let Some(part) = Part::of(&stored, &number).filter(|_| !stored.has_unknown_parts)
            else {
                return Ok(None);
            };
            let mut next = Some(0);
            while let Some(offset) = next {
                let bytes;
                (bytes, next) = part.chunk(call, offset).await?;
                hasher.add(entity, &bytes);
            }
            hasher.end_part(entity);
        }
        Ok(Some(hasher.finish()))
    }
}

/// Servers fold and encode fields anew, so this is of their words.
fn hash_of(header: &Header, fields: impl IntoIterator<Item = &'static str>) -> Hash {
    let mut hasher = Sha256::new();
    for name in fields {
        for value in header.all(name).map(decode_words) {
            let words: Vec<_> = value.split_whitespace().collect();
            hasher.update(format!("{name}:{}\n", words.join(" ")));
        }
    }
    hasher.finalize().into()
}

/// Hashes decoded parts, which may come in chunks.
struct Hasher {
    message: Sha256,
    part: Sha256,
    /// The line ends that a text has had since its last other byte.
    line_ends: usize,
}

impl Hasher {
    fn new(header: Hash) -> Self {
        Self {
            message: Sha256::new_with_prefix(header),
            part: Sha256::new(),
            line_ends: 0,
        }
    }

    /// Transport changes the form of a text's line ends, and how many it has at its end.
    fn add(&mut self, entity: &Entity, bytes: &[u8]) {
        if !entity.media_type.starts_with("text/") {
            return self.part.update(bytes);
        }
        for line in bytes.split_inclusive(|byte| b"\r\n".contains(byte)) {
            let words = line
                .strip_suffix(b"\r")
                .or(line.strip_suffix(b"\n"))
                .unwrap_or(line);
            if !words.is_empty() {
                self.part
                    .update("\n".repeat(std::mem::take(&mut self.line_ends)));
                self.part.update(words);
            }
            self.line_ends += usize::from(line.ends_with(b"\n"));
        }
    }

    fn end_part(&mut self, entity: &Entity) {
        // Servers state the default charset where a message has none.
        let charset = entity.charset().filter(|label| label != "us-ascii");
        for label in [Some(entity.media_type.clone()), charset, entity.file_name()] {
            self.message
                .update(Sha256::digest(label.unwrap_or_default()));
        }
        self.message.update(self.part.finalize_reset());
        self.line_ends = 0;
    }

    fn finish(self) -> Hash {
        self.message.finalize().into()
    }
}
