//! A mail with stand-ins for its large attachments, on its way to the server and back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mail_parser::{MessageParser, MimeHeaders};
use orga_api::{MIB, Result};
use orga_imap::{Literal, Pieces};

use crate::blob::{Blob, Spool, StandIns};

/// The bytes in a line of base64.
const LINE: usize = 57;
/// More than a draft of ours has besides its attachments.
const LARGEST: usize = 8 * MIB;

#[derive(Debug, Default)]
pub(crate) struct Shell {
    pub(super) bytes: Vec<u8>,
    pub(super) stand_ins: StandIns,
}

impl From<Vec<u8>> for Shell {
    fn from(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            stand_ins: StandIns::default(),
        }
    }
}

impl Shell {
    /// The whole mail.
    pub(crate) fn filled(&self) -> Filled {
        let (mut segments, mut start, mut end) = (Vec::new(), 0, 0);
        for line in self.bytes.split_inclusive(|&byte| byte == b'\n') {
            let decoded = STANDARD.decode(line.trim_ascii_end()).unwrap_or_default();
            if let Some(blob) = self.stand_ins.get(&decoded) {
                segments.push(Segment::Plain(self.bytes[start..end].into()));
                segments.push(Segment::Base64(blob.clone()));
                start = end + line.len();
            }
            end += line.len();
        }
        segments.push(Segment::Plain(self.bytes[start..].into()));
        Filled(segments)
    }
}

/// A whole mail, whose attachments are encoded as it is sent.
#[derive(Debug)]
pub(crate) struct Filled(Vec<Segment>);

#[derive(Clone, Debug)]
enum Segment {
    Plain(Blob),
    Base64(Blob),
}

impl Literal for Filled {
    fn size(&self) -> usize {
        let size = |segment: &Segment| match segment {
            Segment::Plain(blob) => blob.size(),
            Segment::Base64(blob) => 4 * blob.size().div_ceil(3) + 2 * blob.size().div_ceil(LINE),
        };
        self.0.iter().map(size).sum()
    }

    fn pieces(&self) -> Pieces {
        let pieces = |segment| -> Pieces {
            match segment {
                Segment::Plain(blob) => Box::new(blob.pieces()),
                Segment::Base64(blob) => Box::new(blob.pieces().map(|piece| Ok(lines(&piece?)))),
            }
        };
        Box::new(self.0.clone().into_iter().flat_map(pieces))
    }
}

fn lines(bytes: &[u8]) -> Vec<u8> {
    let mut text = String::new();
    for line in bytes.chunks(LINE) {
        STANDARD.encode_string(line, &mut text);
        text.push_str("\r\n");
    }
    text.into_bytes()
}

/// Makes the shell of a mail that arrives in stretches.
///
/// Each byte is either kept, or decoded strictly and hashed in its stand-in's place. So a mail that
/// is misread here fails its hash, and is left alone as the owner's.
pub(crate) struct Sheller {
    shell: Shell,
    spool: Spool,
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    /// `--` and the boundary of the outermost multipart.
    delimiter: Option<Vec<u8>>,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// In a header, which begins at this offset of the shell.
    Header(usize),
    Text,
    File,
    /// It cannot be a draft of ours.
    Foreign,
}

impl Sheller {
    pub(crate) fn new(spool: Spool) -> Self {
        Self {
            shell: Shell::default(),
            spool,
            line: Vec::new(),
            delimiter: None,
            place: Place::Header(0),
        }
    }

    /// Takes the next bytes. False once it is plain that the mail is not as we saved it.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<bool> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if self.shell.bytes.len() + self.line.len() > LARGEST {
                self.place = Place::Foreign;
            }
            if piece.ends_with(b"\n") {
                self.end_line()?;
            }
        }
        Ok(self.place != Place::Foreign)
    }

    /// An empty one, if the mail is not as we saved it.
    pub(crate) fn finish(mut self) -> Result<Shell> {
        self.end_line()?;
        self.end_file()?;
        Ok(match self.place {
            Place::Foreign => Shell::default(),
            _ => self.shell,
        })
    }

    fn end_line(&mut self) -> Result<()> {
        let content = self.line.trim_ascii_end();
        let after = (self.delimiter.as_deref()).and_then(|start| content.strip_prefix(start));
        let (is_blank, opens, closes) = (
            content.is_empty(),
            matches!(after, Some(b"")),
            matches!(after, Some(b"--")),
        );
        if self.place == Place::File && !opens && !closes {
            self.spool.push(content)?;
            self.line.clear();
            return Ok(());
        }
        self.end_file()?;
        if self.place == Place::Foreign {
            self.line.clear();
            return Ok(());
        }
        self.shell.bytes.append(&mut self.line);
        match self.place {
            _ if opens => self.place = Place::Header(self.shell.bytes.len()),
            Place::Header(start) if is_blank => self.end_header(start),
            _ => {}
        }
        Ok(())
    }

    fn end_header(&mut self, start: usize) {
        self.place = Place::Text;
        let Some(header) = MessageParser::new().parse_headers(&self.shell.bytes[start..]) else {
            return;
        };
        let encoding = header.content_transfer_encoding().unwrap_or_default();
        if start == 0 {
            let boundary = header
                .content_type()
                .and_then(|it| it.attribute("boundary"));
            self.delimiter = boundary.map(|boundary| format!("--{boundary}").into_bytes());
        } else if encoding.eq_ignore_ascii_case("base64") && header.attachment_name().is_some() {
            self.place = Place::File;
        }
    }

    fn end_file(&mut self) -> Result<()> {
        if self.place != Place::File {
            return Ok(());
        }
        self.place = match self.spool.finish()? {
            Some(blob) => {
                let stand_in = self.shell.stand_ins.add(blob);
                self.shell.bytes.extend(lines(&stand_in));
                Place::Text
            }
            None => Place::Foreign,
        };
        Ok(())
    }
}
