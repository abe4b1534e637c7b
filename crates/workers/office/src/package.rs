//! The zip file around an office file's parts, and the relations between those.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::xml::{Element, Part};
use crate::{Refusal, Result};

const MAX_PARTS: usize = 20_000;
/// Only the start of a longer part is read.
const MAX_PART_BYTES: usize = 48 << 20;
/// For all parts together, each counted as often as it is read.
const MAX_UNPACKED_BYTES: usize = 96 << 20;
/// A file may unpack to this many times its size, or to [`FREELY_UNPACKED_BYTES`]. Past that, a
/// part that is [hollow](is_hollow) is a bomb. One that has values may repeat them as it likes.
const MAX_COMPRESSION: usize = 50;
const FREELY_UNPACKED_BYTES: usize = 4 << 20;
const MAX_TAGS_PER_TEXT: usize = 100;
/// So much of a bomb is read, since a sheet may have endless empty cells below its values.
const READ_OF_BOMB: usize = 1 << 20;
/// What it costs to open a part, however short it is.
const LEAST_PART_BYTES: usize = 4096;
const MAX_PATH_BYTES: usize = 512;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's index, by its [`key`].
    parts: HashMap<String, usize>,
    bytes_left: usize,
    freely_unpacked: usize,
    pub has_bomb: bool,
}

/// Whether a zip file's first entry is one that an office file starts with.
pub fn starts_as_one(bytes: &[u8]) -> bool {
    let starts = [
        "[Content_Types].xml",
        "_rels/",
        "docProps/",
        "mimetypeapplication/vnd.oasis.opendocument.",
    ];
    let name = bytes.get(30..).unwrap_or_default();
    bytes.starts_with(b"PK") && (starts.iter()).any(|start| name.starts_with(start.as_bytes()))
}

/// Programs differ in the case, the slashes and the escapes of a part's name.
fn key(path: &str) -> String {
    let path = percent_decode_str(path).decode_utf8_lossy();
    path.to_ascii_lowercase().replace('\\', "/")
}

/// Whether markup is tags with next to no text between them.
fn is_hollow(xml: &[u8]) -> bool {
    let tags = || memchr::memchr_iter(b'<', xml);
    let is_text = |byte: &u8| *byte != b'>' && !byte.is_ascii_whitespace();
    let mut texts = tags().filter(|&at| xml[..at].last().is_some_and(is_text));
    texts.nth(tags().count() / MAX_TAGS_PER_TEXT).is_none()
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        // Counted first, since the directory takes several times its size in memory.
        let mut entries = memchr::memmem::find_iter(bytes, b"PK\x01\x02");
        if !bytes.starts_with(b"PK") || entries.nth(MAX_PARTS).is_some() {
            return None;
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
        let names = archive.file_names().enumerate();
        let parts = names.filter_map(|(index, name)| Some((key(&name.ok()?), index)));
        Some(Self {
            parts: parts.collect(),
            archive,
            bytes_left: MAX_UNPACKED_BYTES,
            freely_unpacked: FREELY_UNPACKED_BYTES.max(bytes.len().saturating_mul(MAX_COMPRESSION)),
            has_bomb: false,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.parts.contains_key(&key(path))
    }

    /// A part's first bytes, up to `limit`.
    pub fn bytes(&mut self, path: &str, limit: usize) -> Result<Vec<u8>> {
        let index = *self.parts.get(&key(path)).ok_or(Refusal::Damaged)?;
        let entry = self.archive.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Refusal::Encrypted,
            _ => Refusal::Damaged,
        })?;
        let mut bytes = Vec::with_capacity(entry.size().min(limit as u64) as usize);
        let read = entry.take(limit as u64).read_to_end(&mut bytes);
        read.map_err(|_| Refusal::Damaged)?;
        Ok(bytes)
    }

    pub fn part(&mut self, path: &str) -> Result<Part> {
        let limit = self.bytes_left.min(MAX_PART_BYTES);
        let mut bytes = self.bytes(path, limit)?;
        self.bytes_left = (self.bytes_left).saturating_sub(bytes.len().max(LEAST_PART_BYTES));
        let is_bomb = bytes.len() > READ_OF_BOMB
            && MAX_UNPACKED_BYTES - self.bytes_left > self.freely_unpacked
            && is_hollow(&bytes);
        if is_bomb {
            bytes.truncate(READ_OF_BOMB);
            self.has_bomb = true;
        }
        let is_cut = is_bomb || bytes.len() == limit;
        Ok(Part::new(bytes, is_cut))
    }

    /// A whole part's root, or an empty element if there is no such part.
    pub fn tree(&mut self, path: Option<&str>) -> Result<Element> {
        let Some(path) = path.filter(|path| self.has(path)) else {
            return Ok(Element::default());
        };
        let mut part = self.part(path)?;
        let root = part.next()?.ok_or(Refusal::Damaged)?;
        part.fill(root)
    }

    /// What a part refers to. The package itself has the empty path.
    pub fn relations(&mut self, path: &str) -> Result<Relations> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if folder.len() > MAX_PATH_BYTES {
            return Err(Refusal::TooLarge);
        }
        let tree = self.tree(Some(&format!("{folder}_rels/{name}.rels")))?;
        let mut relations = Relations::default();
        for relation in tree.children() {
            let [id, kind, target] = ["Id", "Type", "Target"].map(|name| relation.string(name));
            let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
            if relation.is("TargetMode", "External") || kind == "hyperlink" {
                relations.links.insert(id, target);
            } else if relations.parts.len() < MAX_PARTS {
                let path = resolve(folder, &target);
                relations.first.entry(kind).or_insert_with(|| path.clone());
                relations.parts.insert(id, path);
            }
        }
        Ok(relations)
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let folder = if target.starts_with('/') { "" } else { folder };
    let mut path = Vec::new();
    for step in folder
        .split('/')
        .chain(target.split('/'))
        .take(MAX_PATH_BYTES)
    {
        match step {
            "" | "." => {}
            ".." => _ = path.pop(),
            _ => path.push(step),
        }
    }
    path.join("/")
}

#[derive(Default)]
pub struct Relations {
    parts: HashMap<String, String>,
    links: HashMap<String, String>,
    /// By the last word of the type, which the strict and the transitional format share.
    first: HashMap<String, String>,
}

impl Relations {
    pub fn first(&self, kind: &str) -> Option<&str> {
        self.first.get(kind).map(String::as_str)
    }

    /// The path of the part that an element refers to.
    pub fn part(&self, element: &Element) -> Option<&str> {
        self.part_by_id(&element.relation()?)
    }

    pub fn part_by_id(&self, id: &str) -> Option<&str> {
        self.parts.get(id).map(String::as_str)
    }

    /// The address that an element links to.
    pub fn link(&self, element: &Element) -> Option<&str> {
        self.links.get(&*element.relation()?).map(String::as_str)
    }
}
