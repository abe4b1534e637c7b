//! A running bridge, and an HTTP client that shares no code with it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use orga_testbed::Process;

use super::*;

pub const LOCK: &str = "bridge/.mailbox-bridge.lock";

pub struct Bridge {
    pub process: Process,
    client: Client,
}

impl std::ops::Deref for Bridge {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

pub struct Client {
    pub port: u16,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub json: Value,
}

impl Response {
    /// The status and the error's code.
    #[track_caller]
    pub fn failure(&self) -> (u16, &str) {
        assert!(!self.message().is_empty());
        (self.status, text(&self.json["error"]["code"]))
    }

    #[track_caller]
    pub fn message(&self) -> &str {
        text(&self.json["error"]["message"])
    }
}

impl Bridge {
    /// Starts the daemon too.
    pub fn start(world: &World) -> Self {
        world.start(MAILBOX);
        Self::start_with(world, &["--port", "0"])
    }

    pub fn start_with(world: &World, arguments: &[&str]) -> Self {
        let mut command = world.command("orga-mailbox-bridge");
        command.args(["--state", "bridge"]).args(arguments);
        let log = world.path("bridge.log");
        let mut process = Process::spawn_logged("bridge", &mut command, log.as_ref()).unwrap();
        let pid = process.id();
        let lock = || {
            let lock: Value = fs::read_to_string(world.path(LOCK)).ok()?.parse().unwrap();
            (lock["pid"] == pid).then_some(lock)
        };
        process.wait_until(|| lock().is_some()).unwrap();
        let lock = lock().unwrap();
        let client = Client {
            port: lock["port"].as_u64().unwrap().try_into().unwrap(),
            token: text(&lock["token"]).to_owned(),
        };
        Self { process, client }
    }
}

impl Client {
    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let patience = Duration::from_secs(60);
        stream.set_read_timeout(Some(patience)).unwrap();
        stream
    }

    /// Sends a request's head, such as for `POST /mailbox/send`.
    pub fn begin(&self, line: &str, token: Option<&str>, length: usize) -> TcpStream {
        let token = token.map(|token| format!("Authorization: Bearer {token}\r\n"));
        let token = token.unwrap_or_default();
        let head = format!(
            "{line} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
             {token}Content-Length: {length}\r\n\r\n"
        );
        let mut stream = self.connect();
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    pub fn request(&self, line: &str, token: Option<&str>, body: &str) -> Response {
        let mut stream = self.begin(line, token, body.len());
        stream.write_all(body.as_bytes()).unwrap();
        response(stream)
    }

    pub fn post(&self, route: &str, body: Value) -> Response {
        let line = format!("POST /mailbox/{route}");
        self.request(&line, Some(&self.token), &body.to_string())
    }

    /// The reply to a POST that has to succeed.
    #[track_caller]
    pub fn ok(&self, route: &str, body: Value) -> Value {
        let response = self.post(route, body);
        let expected = if route == "send" { 201 } else { 200 };
        assert_eq!(response.status, expected, "{}", response.json);
        response.json
    }

    /// The subjects of a list of messages.
    #[track_caller]
    pub fn subjects(&self, route: &str, body: Value) -> Vec<Value> {
        let reply = self.ok(route, body);
        assert_eq!(reply["count"], list(&reply["data"]).len());
        subjects(&reply["data"])
    }

    #[track_caller]
    pub fn unread(&self, name: &str) -> Value {
        self.ok("unread-count", json!({"forAgentId": name}))["count"].take()
    }

    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        let response = self.request(&format!("GET /mailbox/{route}"), Some(&self.token), "");
        assert_eq!(response.status, 200, "{}", response.json);
        response.json
    }

    pub fn events(&self) -> Events {
        let mut stream = BufReader::new(self.begin("GET /mailbox/events", Some(&self.token), 0));
        let head = head(&mut stream);
        assert!(head.starts_with("http/1.1 200") && head.contains("text/event-stream"));
        let mut events = Events(stream);
        assert_eq!(events.chunk().unwrap(), ": connected\n\n");
        events
    }
}

pub fn response(stream: TcpStream) -> Response {
    let mut stream = BufReader::new(stream);
    let (head, mut body) = (head(&mut stream), String::new());
    stream.read_to_string(&mut body).unwrap();
    Response {
        status: head[9..12].parse().unwrap(),
        json: body.parse().unwrap_or_default(),
        head,
    }
}

fn head(stream: &mut impl BufRead) -> String {
    let lines = stream.lines().map(Result::unwrap);
    let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    lines.join("\n").to_lowercase()
}

pub struct Events(BufReader<TcpStream>);

impl Events {
    /// What the bridge wrote at once, or `None` at the end.
    pub fn chunk(&mut self) -> Option<String> {
        let mut size = String::new();
        self.0.read_line(&mut size).unwrap();
        let size = usize::from_str_radix(size.trim(), 16).ok()?;
        let mut chunk = vec![0; size + 2];
        self.0.read_exact(&mut chunk).ok()?;
        chunk.truncate(size);
        (size > 0).then(|| String::from_utf8(chunk).unwrap())
    }

    /// The next event, which has to be one write.
    pub fn event(&mut self) -> Option<Value> {
        let chunk = std::iter::from_fn(|| self.chunk()).find(|chunk| !chunk.starts_with(':'))?;
        let data = chunk.strip_prefix("data: ").unwrap();
        Some(data.strip_suffix("\n\n").unwrap().parse().unwrap())
    }
}
