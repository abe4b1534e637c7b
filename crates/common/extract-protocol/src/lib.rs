//! What mail-read and `orga-extract` say to each other, in postcard.
//!
//! The worker confines itself and writes its [`GREETING`]. It then reads a [`Request`] and a file's
//! bytes to their end, and writes [`Item`]s one after another, so that those before a crash count.

use serde::{Deserialize, Serialize};

/// It has the protocol's version.
pub const GREETING: &[u8] = b"orga-extract 1\n";

const MIB: usize = 1 << 20;
/// The memory of one run.
pub const MAX_MEMORY: usize = 350 * MIB;
/// The time of one run.
pub const MAX_SECONDS: u64 = 20;
/// How many archives deep a file may lie.
pub const MAX_DEPTH: usize = 3;
/// How many files of an archive are listed.
pub const MAX_FILES: usize = 2000;
/// The size of a file in an archive, unpacked.
pub const MAX_FILE: usize = 50 * MIB;
/// How much of a file's text is given.
pub const MAX_TEXT: usize = 4 * MIB;
/// The size of a file in an archive whose bytes are asked for.
pub const MAX_SAVED: usize = 15 * MIB;
/// The size of what is signed in a mail.
pub const MAX_SIGNED: usize = 32 * MIB;

/// A file's number in each archive around it, from 1. It is empty for the attachment itself.
pub type Path = Vec<u16>;

/// What comes before the attachment's bytes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    /// What to do with it.
    pub job: Job,
    /// Its name, after which the content of a signed file is named.
    pub name: String,
}

/// What the worker is asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Job {
    /// Every file, as far as the reply has room.
    ReadAll,
    /// One file, after the archives around it.
    Read(Path),
    /// The same, but that file as [`Content::Bytes`].
    Save(Path),
    /// What is signed in an S/MIME part, as [`Content::Bytes`].
    Unwrap,
}

impl Job {
    /// No more bytes of its items are read.
    pub fn max_reply(&self) -> usize {
        match self {
            Self::Unwrap => MAX_SIGNED + MIB,
            _ => 16 * MIB,
        }
    }
}

/// What a file turned out to be. An archive comes before its files.
#[derive(Debug, Serialize, Deserialize)]
pub struct Item {
    /// Which file it is.
    pub path: Path,
    /// None of this is screened.
    pub content: Result<Content, Refusal>,
}

/// What was read of a file.
#[derive(Debug, Serialize, Deserialize)]
pub enum Content {
    /// That of a PDF or an office file.
    Text {
        /// What its reader sees.
        shown: String,
        /// The rest.
        hidden: String,
        /// It has more.
        is_truncated: bool,
    },
    /// What an archive has.
    Files {
        /// In the order of their numbers.
        files: Vec<Listed>,
        /// It has more.
        is_truncated: bool,
    },
    /// The start of a file that is text in some charset, such as a page or a mail.
    Source {
        /// Up to [`MAX_TEXT`] of it.
        #[serde(with = "serde_bytes")]
        start: Vec<u8>,
        /// The size of all of it.
        size: u64,
    },
    /// All of a file.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// A file in an archive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    /// With its folders.
    pub name: String,
    /// The type that its name stands for.
    pub media_type: String,
    /// Unpacked, as the archive states it.
    pub size: u64,
}

/// Why a file is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// It is of no kind that has text.
    Unknown,
    /// It is a PDF without text.
    Scan,
    /// It is in a binary format of Office before 2007.
    Legacy,
    /// It is packed by a rare method.
    Compression,
    /// It needs a password or a key.
    Encrypted,
    /// Its parser gave up.
    Damaged,
    /// It unpacks to too much.
    TooLarge,
    /// It is an archive at [`MAX_DEPTH`].
    TooDeep,
    /// The worker's time or memory ended before it.
    Exhausted,
}

/// The kinds of file that only the worker parses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// PDF.
    Pdf,
    /// An archive, or an office file.
    Zip,
    /// Microsoft's compound file, which an old or an encrypted office file is.
    Compound,
    /// Outlook's `winmail.dat`.
    Tnef,
    /// Signed or encrypted data (RFC 5652).
    Cms,
}

impl Format {
    /// By a file's first bytes, since labels are often wrong.
    pub fn of(start: &[u8]) -> Option<Self> {
        /// How the object identifiers of all its content types begin.
        const PKCS: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01";
        let has_content_type = || start.windows(PKCS.len()).take(9).any(|one| one == PKCS);
        match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Self::Compound),
            [0x78, 0x9f, 0x3e, 0x22, ..] => Some(Self::Tnef),
            [0x30, ..] if has_content_type() => Some(Self::Cms),
            _ => (start.trim_ascii_start().starts_with(b"%PDF-")).then_some(Self::Pdf),
        }
    }
}
