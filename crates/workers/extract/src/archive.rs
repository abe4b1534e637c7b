//! A file that has others in it.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use orga_extract_protocol::{Listed, MAX_FILE, MAX_FILES, Refusal};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

/// Of a longer name the end is kept, which has the extension.
const MAX_NAME: usize = 255;
/// A zip file that states more bytes than this for all its files is taken for a bomb.
const MAX_STATED: u64 = 1 << 30;

type Zip = ZipArchive<Cursor<Vec<u8>>>;

pub(crate) struct Archive {
    members: Vec<Member>,
    zip: Option<Zip>,
    /// It has files that are not listed.
    pub(crate) is_truncated: bool,
}

struct Member {
    name: String,
    size: u64,
    data: Data,
}

enum Data {
    Unpacked(Vec<u8>),
    /// Its index in the zip file.
    Zipped(usize),
}

impl Archive {
    /// Of these names and contents.
    pub(crate) fn of(files: Vec<(String, Vec<u8>)>) -> Self {
        let members = files.into_iter().map(|(name, bytes)| Member {
            name,
            size: bytes.len() as u64,
            data: Data::Unpacked(bytes),
        });
        Self::new(members.collect(), None)
    }

    /// Nothing is unpacked yet. Folders are left out, and so are the notes that macOS adds.
    pub(crate) fn zip(file: Vec<u8>) -> Result<Self, Refusal> {
        let zip = Zip::new(Cursor::new(file)).map_err(damaged)?;
        let mut legacy = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(damaged)?;
            if str::from_utf8(entry.name_raw()).is_err() {
                legacy.push((entry.name_raw().to_vec(), name_of(entry.name())));
            }
        }
        let encoding = code_page(&legacy);
        let mut members = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(damaged)?;
            let name = match (str::from_utf8(entry.name_raw()), encoding) {
                (Ok(name), _) => name.to_owned(),
                (_, Some(encoding)) => encoding.decode(entry.name_raw()).0.into_owned(),
                (_, None) => name_of(entry.name()),
            };
            let is_note = name.starts_with("__MACOSX/") && name.contains("/._");
            if !is_note && !name.ends_with(['/', '\\']) {
                let (size, data) = (entry.size(), Data::Zipped(index));
                members.push(Member { name, size, data });
            }
        }
        let sizes = members.iter().map(|member| member.size);
        if sizes.fold(0, u64::saturating_add) > MAX_STATED {
            return Err(Refusal::TooLarge);
        }
        Ok(Self::new(members, Some(zip)))
    }

    fn new(mut members: Vec<Member>, zip: Option<Zip>) -> Self {
        let is_truncated = members.len() > MAX_FILES;
        members.truncate(MAX_FILES);
        Self {
            members,
            zip,
            is_truncated,
        }
    }

    pub(crate) fn files(&self) -> Vec<Listed> {
        let listed = self.members.iter().map(|Member { name, size, .. }| {
            let media_type = mime_guess::from_path(name).first_or_octet_stream();
            let excess = name.chars().count().saturating_sub(MAX_NAME);
            Listed {
                name: name.chars().skip(excess).collect(),
                media_type: media_type.essence_str().to_ascii_lowercase(),
                size: *size,
            }
        });
        listed.collect()
    }

    /// The bytes of one of its [files](Self::files). Each can be taken once.
    pub(crate) fn take(&mut self, index: usize) -> Result<Vec<u8>, Refusal> {
        let Member { size, data, .. } = &mut self.members[index];
        match (data, &mut self.zip) {
            _ if *size > MAX_FILE as u64 => Err(Refusal::TooLarge),
            (Data::Unpacked(bytes), _) => Ok(std::mem::take(bytes)),
            (Data::Zipped(index), Some(zip)) => unzip(zip, *index, *size),
            (Data::Zipped(_), None) => Err(Refusal::Damaged),
        }
    }
}

/// A bomb may state a small size, so no more than that is unpacked.
fn unzip(zip: &mut Zip, index: usize, size: u64) -> Result<Vec<u8>, Refusal> {
    let entry = zip.by_index_data(index).map_err(damaged)?;
    if entry.encrypted() {
        return Err(Refusal::Encrypted);
    }
    if ![CompressionMethod::Stored, CompressionMethod::Deflated].contains(&entry.compression()) {
        return Err(Refusal::Compression);
    }
    let mut file = zip.by_index(index).map_err(damaged)?.take(size + 1);
    let mut bytes = Vec::with_capacity(size as usize + 1);
    match file.read_to_end(&mut bytes) {
        Ok(length) if length as u64 <= size => Ok(bytes),
        _ => Err(Refusal::Damaged),
    }
}

fn damaged(_: ZipError) -> Refusal {
    Refusal::Damaged
}

fn name_of(name: Result<std::borrow::Cow<'_, str>, ZipError>) -> String {
    name.unwrap_or_default().into_owned()
}

/// The code page of names that are not UTF-8, each given as it is stored and as code page 437 reads
/// it. `None` for that one, which the format prescribes and the detector does not know.
fn code_page(names: &[(Vec<u8>, String)]) -> Option<&'static Encoding> {
    let is_western = |name: &String| {
        let letters = Vec::from_iter(name.chars());
        let is_accented = |letter: &char| !letter.is_ascii();
        // In Shift JIS, the first byte of each katakana is that of `â`.
        (letters.iter()).all(|letter| letter.is_ascii() || ('À'..='ÿ').contains(letter))
            && !letters.windows(4).any(|run| run.iter().all(is_accented))
            && !letters.windows(3).any(|run| matches!(run, ['â', _, 'â']))
    };
    if names.iter().all(|(_, name)| is_western(name)) {
        return None;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for (stored, _) in names {
        detector.feed(stored, false);
        detector.feed(b" ", false);
    }
    Some(detector.guess(None, Utf8Detection::Deny))
}
