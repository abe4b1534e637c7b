//! The human's mail app: a small IMAP client that shares no code with Orga's.

use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};

use crate::{Flag, Login, port, wire};

const TAG: &str = "human";

/// A logged-in IMAP session, in the clear. Folder names are UTF-8.
#[derive(Debug)]
pub struct MailApp {
    stream: BufReader<TcpStream>,
}

/// A message as the server has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredMail {
    /// Its UID.
    pub uid: u32,
    /// Its flags, sorted, without `\Recent`.
    pub flags: Vec<String>,
    /// The whole message.
    pub bytes: Vec<u8>,
}

impl StoredMail {
    /// The whole message, with anything that is not UTF-8 replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// The first header of this name, unfolded but not decoded.
    pub fn header(&self, name: &str) -> Option<String> {
        let text = self.text();
        let head = text
            .split("\r\n\r\n")
            .next()?
            .replace("\r\n ", " ")
            .replace("\r\n\t", " ");
        wire::header(&head, name).map(str::to_owned)
    }

    /// From `* 1 FETCH (UID 7 FLAGS (\Seen) BODY[] {2}`, the literal, and `)`.
    fn parse(response: &[u8]) -> Option<Self> {
        let (line, rest) = response.split_at(wire::position(response, "}\r\n")? + 3);
        let line = str::from_utf8(line).ok()?;
        let between = |start, end| line.split_once(start)?.1.split(end).next();
        let flags = between("FLAGS (", ')')?.split_whitespace();
        let mut flags: Vec<_> = flags
            .filter(|flag| *flag != "\\Recent")
            .map(str::to_owned)
            .collect();
        flags.sort();
        Some(Self {
            uid: between("UID ", ' ')?.parse().ok()?,
            flags,
            bytes: rest.get(..between("{", '}')?.parse().ok()?)?.to_vec(),
        })
    }
}

impl MailApp {
    pub(crate) fn connect(port: u16, login: &Login) -> io::Result<Self> {
        let stream = port::connect(port)?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let mut app = Self {
            stream: BufReader::new(stream),
        };
        app.read()?;
        let plain = BASE64_STANDARD.encode(format!("\0{}\0{}", login.user, login.password));
        app.run(&format!("AUTHENTICATE PLAIN {plain}"))?;
        Ok(app)
    }

    /// Runs a command (without a tag), and gives all that the server said. Only OK is success.
    pub fn run(&mut self, command: &str) -> io::Result<String> {
        let responses = self.exchange(command, b"")?;
        Ok(String::from_utf8_lossy(&responses.concat()).into_owned())
    }

    /// Opens a folder for writing.
    pub fn select(&mut self, folder: &str) -> io::Result<String> {
        self.run(&format!("SELECT {}", Self::quote(folder)))
    }

    /// Creates a folder, unless it is there.
    pub fn create(&mut self, folder: &str) -> io::Result<()> {
        match self.run(&format!("CREATE {}", Self::quote(folder))) {
            Err(error) if !error.to_string().contains("[ALREADYEXISTS]") => Err(error),
            _ => Ok(()),
        }
    }

    /// Saves a message, and gives its UID.
    pub fn append(&mut self, folder: &str, flags: &[Flag], message: &[u8]) -> io::Result<u32> {
        let flags: Vec<_> = flags.iter().map(|flag| format!("\\{flag:?}")).collect();
        let (folder, flags, length) = (Self::quote(folder), flags.join(" "), message.len());
        let command = format!("APPEND {folder} ({flags}) {{{length}}}");
        let said = self.exchange(&command, message)?.concat();
        response_code(&String::from_utf8_lossy(&said), "APPENDUID")
    }

    /// Removes one message for good, and no other.
    pub fn remove(&mut self, folder: &str, uid: u32) -> io::Result<()> {
        self.select(folder)?;
        self.run(&format!("UID STORE {uid} +FLAGS (\\Deleted)"))?;
        self.run(&format!("UID EXPUNGE {uid}")).map(drop)
    }

    /// Every message in a folder, by UID. Looking changes nothing.
    pub fn stored(&mut self, folder: &str) -> io::Result<Vec<StoredMail>> {
        self.run(&format!("EXAMINE {}", Self::quote(folder)))?;
        let responses = self.exchange("UID FETCH 1:* (UID FLAGS BODY.PEEK[])", b"")?;
        Ok(responses
            .iter()
            .filter_map(|response| StoredMail::parse(response))
            .collect())
    }

    /// A folder name as it goes into a command.
    pub fn quote(folder: &str) -> String {
        format!(
            "\"{}\"",
            modified_utf7(folder)
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
        )
    }

    /// Sends `literal` when the server asks for it, since Courier has no LITERAL+.
    fn exchange(&mut self, command: &str, literal: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.write_line(format!("{TAG} {command}").as_bytes())?;
        let mut responses = Vec::new();
        loop {
            let response = self.read()?;
            if response.starts_with(b"+") {
                self.write_line(literal)?;
                continue;
            }
            let status = response
                .strip_prefix(TAG.as_bytes())
                .map(String::from_utf8_lossy);
            let is_last = status.is_some();
            if let Some(refusal) = status.filter(|status| !status.starts_with(" OK")) {
                return Err(io::Error::other(format!(
                    "the server said{}",
                    refusal.trim_end()
                )));
            }
            responses.push(response);
            if is_last {
                return Ok(responses);
            }
        }
    }

    fn write_line(&mut self, line: &[u8]) -> io::Result<()> {
        self.stream.get_mut().write_all(&[line, b"\r\n"].concat())
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        wire::read_imap(&mut self.stream, || Ok(()))
    }
}

/// The last number in a response code such as `[UIDNEXT 8]`.
pub(crate) fn response_code(said: &str, name: &str) -> io::Result<u32> {
    said.split_once(&format!("[{name} "))
        .and_then(|(_, rest)| rest.split(']').next()?.rsplit(' ').next()?.parse().ok())
        .ok_or_else(|| io::Error::other(format!("no {name} in: {said}")))
}

/// RFC 3501, section 5.1.3.
pub(crate) fn modified_utf7(name: &str) -> String {
    let is_printable = |unit: &u16| (0x20..0x7f).contains(unit);
    let units: Vec<u16> = name.encode_utf16().collect();
    let runs = units.chunk_by(|left, right| is_printable(left) == is_printable(right));
    runs.map(|run| {
        if run.iter().all(is_printable) {
            return String::from_utf16_lossy(run).replace('&', "&-");
        }
        let bytes: Vec<u8> = run.iter().flat_map(|unit| unit.to_be_bytes()).collect();
        format!(
            "&{}-",
            BASE64_STANDARD_NO_PAD.encode(bytes).replace('/', ",")
        )
    })
    .collect()
}
