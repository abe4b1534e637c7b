//! Servers that follow a script, for replies that no real one will give.
//!
//! To give a real server one quirk, rewrite its replies at the tap instead. In both scripts the
//! first rule whose pattern is in the request, in any letter case, gives the reply.

use std::io::{self, BufReader, Write};
use std::net::TcpStream;

use orga_testbed::Listener;
use orga_testbed::wire::{self, HttpMessage};

/// What a server with an empty INBOX and an empty Drafts folder says.
const USUAL_IMAP: [(&str, &str); 7] = [
    (
        " CAPABILITY",
        "* CAPABILITY IMAP4rev1 UIDPLUS\r\n$TAG OK done\r\n",
    ),
    (
        " LIST ",
        "* LIST () \"/\" INBOX\r\n* LIST (\\Drafts) \"/\" Drafts\r\n$TAG OK done\r\n",
    ),
    (" EXAMINE ", EMPTY_FOLDER),
    (" SELECT ", EMPTY_FOLDER),
    (" SEARCH ", "* SEARCH\r\n$TAG OK done\r\n"),
    (" LOGOUT", "* BYE\r\n$TAG OK done\r\n"),
    ("", "$TAG OK done\r\n"),
];
const EMPTY_FOLDER: &str =
    "* 0 EXISTS\r\n* OK [UIDVALIDITY 1] valid\r\n* OK [UIDNEXT 1] next\r\n$TAG OK done\r\n";

#[derive(Default)]
struct Rules(Vec<(String, Vec<u8>)>);

impl Rules {
    fn add(&mut self, pattern: &str, reply: impl AsRef<[u8]>) {
        self.0.push((pattern.to_owned(), reply.as_ref().to_vec()));
    }

    fn reply_to(&self, request: &[u8]) -> &[u8] {
        let rule = self
            .0
            .iter()
            .find(|(pattern, _)| wire::position(request, pattern).is_some());
        &rule.expect("the last rule matches everything").1
    }
}

/// An IMAP server that takes any login, and has no mail unless a rule says so.
pub struct ScriptedImap {
    greeting: Vec<u8>,
    rules: Rules,
}

impl ScriptedImap {
    pub fn new() -> Self {
        Self {
            greeting: b"* OK ready\r\n".to_vec(),
            rules: Rules::default(),
        }
    }

    /// Replaces the first thing that it says.
    pub fn greeting(mut self, greeting: impl AsRef<[u8]>) -> Self {
        self.greeting = greeting.as_ref().to_vec();
        self
    }

    /// Answers matching commands with these bytes, in which `$TAG` is the command's tag. After a
    /// reply with `* BYE`, or one that stops in mid-line, it hangs up.
    pub fn on(mut self, pattern: &str, reply: impl AsRef<[u8]>) -> Self {
        self.rules.add(pattern, reply);
        self
    }

    /// Starts it, in the clear.
    pub fn start(mut self) -> Listener {
        for (pattern, reply) in USUAL_IMAP {
            self.rules.add(pattern, reply);
        }
        Listener::start(move |stream| self.serve(stream)).unwrap()
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut input = BufReader::new(stream);
        let mut reply = self.greeting.clone();
        loop {
            stream.write_all(&reply)?;
            if wire::position(&reply, "* BYE").is_some()
                || reply.last().is_some_and(|&last| last != b'\n')
            {
                return Ok(());
            }
            let command = wire::read_imap(&mut input, || stream.write_all(b"+ go on\r\n"))?;
            let tag = command.split(u8::is_ascii_whitespace).next().unwrap();
            reply = with_tag(self.rules.reply_to(&command), tag);
        }
    }
}

fn with_tag(script: &[u8], tag: &[u8]) -> Vec<u8> {
    match wire::position(script, "$TAG") {
        Some(at) => [
            &script[..at],
            tag,
            &with_tag(&script[at + "$TAG".len()..], tag),
        ]
        .concat(),
        None => script.to_vec(),
    }
}

/// An HTTP server that answers 404 unless a rule says otherwise, once for each connection.
#[derive(Default)]
pub struct ScriptedHttp(Rules);

impl ScriptedHttp {
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers requests that match, in head or body, with a well-formed reply.
    pub fn on(self, pattern: &str, status: u16, headers: &[&str], body: &str) -> Self {
        let headers: String = headers
            .iter()
            .map(|header| format!("{header}\r\n"))
            .collect();
        let framing = format!("Connection: close\r\nContent-Length: {}", body.len());
        self.on_raw(
            pattern,
            format!("HTTP/1.1 {status} Scripted\r\n{headers}{framing}\r\n\r\n{body}"),
        )
    }

    /// Answers them with exactly these bytes.
    pub fn on_raw(mut self, pattern: &str, reply: impl AsRef<[u8]>) -> Self {
        self.0.add(pattern, reply);
        self
    }

    /// Starts it, in the clear.
    pub fn start(self) -> Listener {
        let Self(rules) = self.on("", 404, &[], "");
        let serve = move |mut stream: &TcpStream| {
            let request = HttpMessage::read(&mut BufReader::new(stream))?;
            stream.write_all(rules.reply_to(&request.to_bytes()))
        };
        Listener::start(serve).unwrap()
    }
}
