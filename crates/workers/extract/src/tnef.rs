//! The files and the body in Outlook's `winmail.dat` (MS-OXTNEF).

use encoding_rs::{Encoding, WINDOWS_1252};
use orga_extract_protocol::{Format, MAX_FILES, Refusal};

use crate::archive::Archive;
use crate::mapi::{self, Input, Properties};
use crate::rtf;

/// The signature and a key.
const HEADER_BYTES: usize = 6;
/// Fewer bytes at the end are no attribute, but a line end or padding.
const SHORTEST_ATTRIBUTE: usize = 11;

mod attribute {
    pub const BODY: u16 = 0x800c;
    pub const FILE_DATA: u16 = 0x800f;
    pub const FILE_TITLE: u16 = 0x8010;
    /// Begins each attachment.
    pub const FILE_RENDERING: u16 = 0x9002;
    pub const MESSAGE_PROPERTIES: u16 = 0x9003;
    pub const FILE_PROPERTIES: u16 = 0x9005;
    pub const CODE_PAGE: u16 = 0x9007;
}

mod property {
    pub const BODY: u16 = 0x1000;
    pub const RTF_BODY: u16 = 0x1009;
    pub const HTML_BODY: u16 = 0x1013;
    pub const DISPLAY_NAME: u16 = 0x3001;
    pub const FILE_DATA: u16 = 0x3701;
    pub const LONG_FILE_NAME: u16 = 0x3707;
    pub const INTERNET_CODE_PAGE: u16 = 0x3fde;
}

/// The message or one of its attachments. A property says more than the older attribute for it.
#[derive(Default)]
struct Object<'a> {
    title: &'a [u8],
    data: Option<&'a [u8]>,
    properties: Properties<'a>,
}

/// Its attachments, and then its body. Of a damaged file it gives what comes before the damage.
pub(crate) fn unpack(file: &[u8]) -> Result<Archive, Refusal> {
    let mut input = Input(file.get(HEADER_BYTES..).ok_or(Refusal::Damaged)?);
    let (mut message, mut attachments) = (Object::default(), Vec::<Object>::new());
    let (mut encoding, mut is_damaged) = (WINDOWS_1252, false);
    while input.0.len() >= SHORTEST_ATTRIBUTE && attachments.len() <= MAX_FILES {
        let Some((id, value)) = next_attribute(&mut input) else {
            is_damaged = true;
            break;
        };
        match (id, attachments.last_mut()) {
            (attribute::CODE_PAGE, _) => encoding = code_page(value).unwrap_or(encoding),
            (attribute::BODY, _) => message.data = Some(value),
            (attribute::MESSAGE_PROPERTIES, _) => {
                is_damaged |= message.properties.read(value).is_none();
            }
            (attribute::FILE_RENDERING, _) => attachments.push(Object::default()),
            (attribute::FILE_TITLE, Some(last)) => last.title = value,
            (attribute::FILE_DATA, Some(last)) => last.data = Some(value),
            (attribute::FILE_PROPERTIES, Some(last)) => {
                is_damaged |= last.properties.read(value).is_none();
            }
            _ => {}
        }
    }
    let files = (attachments.iter()).filter_map(|one| one.as_attachment(encoding));
    let files = Vec::from_iter(files.chain(message.as_body(encoding, &mut is_damaged)));
    if files.is_empty() && is_damaged {
        return Err(Refusal::Damaged);
    }
    let mut archive = Archive::of(files);
    archive.is_truncated |= is_damaged || attachments.len() > MAX_FILES;
    Ok(archive)
}

/// Its checksum is not checked, since some writers get it wrong.
fn next_attribute<'a>(input: &mut Input<'a>) -> Option<(u16, &'a [u8])> {
    let (_level, id, _type) = (input.bytes(1)?, input.u16()?, input.u16()?);
    let (value, _checksum) = (input.counted()?, input.u16());
    Some((id, value))
}

fn code_page(value: &[u8]) -> Option<&'static Encoding> {
    codepage::to_encoding_no_replacement(Input(value).u16()?)
}

impl Object<'_> {
    fn as_attachment(&self, encoding: &'static Encoding) -> Option<(String, Vec<u8>)> {
        let data = self.properties.bytes(property::FILE_DATA).or(self.data)?;
        let text = |id| self.properties.text(id, encoding);
        let title = text(property::DISPLAY_NAME);
        let name = match title.clone() {
            // An attached mail is named after its subject, whose end could pass for an extension.
            Some(subject) if Format::of(data) == Some(Format::Tnef) => Some(subject + ".tnef"),
            _ => text(property::LONG_FILE_NAME),
        };
        let name = name.or_else(|| mapi::text(self.title, encoding)).or(title);
        Some((name.unwrap_or_default(), data.to_vec()))
    }

    /// The version that Outlook shows. Its byte order mark overrules a charset that HTML names.
    fn as_body(
        &self,
        encoding: &'static Encoding,
        is_damaged: &mut bool,
    ) -> Option<(String, Vec<u8>)> {
        let properties = &self.properties;
        let of_html = properties.bytes(property::INTERNET_CODE_PAGE);
        let of_html = of_html.and_then(code_page).unwrap_or(encoding);
        let html = properties.text(property::HTML_BODY, of_html).or_else(|| {
            let html = rtf::to_html(properties.bytes(property::RTF_BODY)?);
            *is_damaged |= html.is_none();
            html.filter(|html| !html.is_empty())
        });
        let plain = || {
            (properties.text(property::BODY, encoding)).or_else(|| mapi::text(self.data?, encoding))
        };
        let (name, text) = match html {
            Some(html) => ("message.html", html),
            None => ("message.txt", plain()?),
        };
        Some((name.to_owned(), format!("\u{feff}{text}").into_bytes()))
    }
}
