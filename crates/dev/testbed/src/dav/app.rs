//! The human's calendar app: a small HTTP client that shares no code with Orga's.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::DavServer;
use crate::port;
use crate::wire::HttpMessage;

/// Talks to a server as its first user. Paths have no leading slash: `calendar/public/a.ics`.
#[derive(Clone, Copy, Debug)]
pub struct CalendarApp<'a> {
    pub(super) server: &'a DavServer,
}

/// What a server answered.
#[derive(Clone, Debug)]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The `ETag` header, with its quotes.
    pub etag: Option<String>,
    /// The body.
    pub body: String,
}

impl CalendarApp<'_> {
    /// Sends any request. Every status counts as an answer.
    pub fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> io::Result<Response> {
        let (human, port) = (&self.server.human, self.server.port());
        let basic = BASE64_STANDARD.encode(format!("{}:{}", human.user, human.password));
        let headers: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        // HTTP/1.0 rules out chunks.
        let head = format!(
            "{method} /{path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Basic {basic}\r\n\
             Content-Length: {}\r\n{headers}\r\n",
            body.len()
        );
        let mut stream = port::connect(port)?;
        stream.set_read_timeout(Some(Duration::from_secs(300)))?;
        stream.write_all(&[head.as_bytes(), body].concat())?;

        let mut stream = BufReader::new(stream);
        let mut reply = HttpMessage::read(&mut stream)?;
        if reply.header("Content-Length").is_none() {
            stream.read_to_end(&mut reply.body)?;
        }
        let status = reply
            .head
            .split(' ')
            .nth(1)
            .and_then(|code| code.parse().ok());
        Ok(Response {
            status: status.ok_or_else(|| io::Error::other(format!("not HTTP: {}", reply.head)))?,
            etag: reply.header("ETag").map(str::to_owned),
            body: String::from_utf8_lossy(&reply.body).into_owned(),
        })
    }

    /// Creates a calendar.
    pub fn create_calendar(&self, collection: &str) -> io::Result<()> {
        self.require("MKCALENDAR", &format!("{collection}/"), &[], b"")
            .map(drop)
    }

    /// Creates or replaces an item.
    pub fn put(&self, path: &str, item: impl AsRef<[u8]>) -> io::Result<Response> {
        let headers = [("Content-Type", "text/calendar; charset=utf-8")];
        self.require("PUT", path, &headers, item.as_ref())
    }

    /// Deletes an item or a calendar.
    pub fn delete(&self, path: &str) -> io::Result<()> {
        self.require("DELETE", path, &[], b"").map(drop)
    }

    /// Each item of a calendar by file name, as the server gives it out, unfolded.
    pub fn download(&self, collection: &str) -> io::Result<BTreeMap<String, String>> {
        let headers = [("Depth", "1"), ("Content-Type", "application/xml")];
        let query = br#"<propfind xmlns="DAV:"><prop><getetag/></prop></propfind>"#;
        let listing = self.require("PROPFIND", &format!("{collection}/"), &headers, query)?;
        let names = (listing.body.split(['/', '<'])).filter(|word| word.ends_with(".ics"));
        let item = |name: &str| {
            let response = self.require("GET", &format!("{collection}/{name}"), &[], b"")?;
            Ok((name.to_owned(), unfold(&response.body)))
        };
        names.map(item).collect()
    }

    /// Each item of a calendar by file name, read from the server's disk and unfolded.
    pub fn stored(&self, collection: &str) -> io::Result<BTreeMap<String, String>> {
        let mut items = BTreeMap::new();
        for entry in fs::read_dir(self.folder(collection))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') {
                let text = fs::read_to_string(entry.path())?;
                items.insert(name, unfold(&text));
            }
        }
        Ok(items)
    }

    /// A calendar's folder on the server's disk. Radicale serves files that are put there as they
    /// are, which is the quick way to fill it, and the only way to store what a PUT would correct.
    ///
    /// # Panics
    ///
    /// Unless the server is Radicale or Xandikos.
    pub fn folder(&self, collection: &str) -> PathBuf {
        let collections = self.server.collections.as_ref();
        collections
            .expect("this server keeps no folder for a calendar")
            .join(collection)
    }

    /// Sends a request that has to succeed.
    fn require(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> io::Result<Response> {
        let response = self.request(method, path, headers, body)?;
        if response.status >= 300 {
            let Response { status, body, .. } = response;
            return Err(io::Error::other(format!(
                "{method} {path} gave {status}: {body}"
            )));
        }
        Ok(response)
    }
}

fn unfold(item: &str) -> String {
    item.replace("\r\n ", "").replace("\r\n\t", "")
}
