//! Calling the daemons: through their clients, or on the wire.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use serde_json::{Value, json};

use super::daemons::program;
use super::{World, text};

/// An answer that keeps the conventions: one line of JSON that is a success or a failure.
#[derive(Debug)]
pub struct Reply {
    /// The line as it was printed.
    pub line: String,
    /// The same, parsed.
    pub json: Value,
}

impl Reply {
    /// Runs a program, and also checks that its exit code fits its answer.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        assert!(!output.stdout.is_empty(), "no answer: {output:?}");
        let reply = Self::parse(String::from_utf8(output.stdout).unwrap());
        assert_eq!(
            output.status.code(),
            Some(reply.exit_code()),
            "the exit code for {}",
            reply.line
        );
        reply
    }

    /// Checks a line that was read in another way.
    #[track_caller]
    pub fn parse(line: String) -> Self {
        assert!(
            line.ends_with('\n') && line.lines().count() == 1,
            "not one line: {line:?}"
        );
        assert!(line.starts_with(r#"{"ok":"#), "not an answer: {line}");
        assert!(!line.contains(super::PASSWORD_MARK), "a secret in {line}");
        let json: Value = serde_json::from_str(&line).unwrap();
        if json["ok"] != true {
            assert!(
                !text(&json["error"]["message"]).is_empty(),
                "no message: {line}"
            );
        }
        Self { line, json }
    }

    /// The JSON of what has to be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.json["ok"], true, "{}", self.line);
        self.json
    }

    /// The code of what has to be a failure.
    #[track_caller]
    pub fn code(&self) -> &str {
        text(&self.failure()["code"])
    }

    /// Its message.
    #[track_caller]
    pub fn message(&self) -> &str {
        text(&self.failure()["message"])
    }

    #[track_caller]
    fn failure(&self) -> &Value {
        assert_eq!(self.json["ok"], false, "{}", self.line);
        &self.json["error"]
    }

    /// Written out here, so that a change to the product's own table fails a test.
    fn exit_code(&self) -> i32 {
        if self.json["ok"] == true {
            return 0;
        }
        match self.code() {
            "unsupported" | "upstream_error" | "internal" => 1,
            "invalid_request" | "too_large" => 2,
            "not_found" => 3,
            "conflict" => 4,
            "denied" => 5,
            "unavailable" | "auth_failed" | "rate_limited" => 6,
            "outcome_unknown" => 7,
            other => panic!("unknown error code {other}"),
        }
    }
}

/// Through the clients. `name` is a capability, whose daemon is started if need be.
impl World {
    /// Runs a client.
    #[track_caller]
    pub fn call(&self, name: &str, arguments: &[&str]) -> Reply {
        Reply::of(self.client(name).args(arguments))
    }

    /// Runs a client that has to succeed, and gives its JSON.
    #[track_caller]
    pub fn ok(&self, name: &str, arguments: &[&str]) -> Value {
        self.call(name, arguments).ok()
    }

    /// Runs a client that has to fail, and gives the error code.
    #[track_caller]
    pub fn error(&self, name: &str, arguments: &[&str]) -> String {
        self.call(name, arguments).code().to_owned()
    }

    /// Runs a client with something on its standard input.
    #[track_caller]
    pub fn call_with_input(
        &self,
        name: &str,
        arguments: &[&str],
        input: impl AsRef<[u8]>,
    ) -> Reply {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        Reply::of(self.client(name).args(arguments).stdin(file))
    }

    /// Runs a client as another user. See [`skipped_without_root`](super::skipped_without_root).
    #[track_caller]
    pub fn call_as(&self, uid: u32, name: &str, arguments: &[&str]) -> Reply {
        self.open_to_everyone(name);
        Reply::of(
            self.command_as(uid, &format!("orga-{name}"))
                .args(arguments),
        )
    }

    /// The command for one of the built programs, as another user.
    pub fn command_as(&self, uid: u32, name: &str) -> Command {
        // A copy, since that user may be shut out of the folders above the program. It is made by
        // another process, so that no child of this one inherits it open for writing.
        let copy = self.path(name);
        if !fs::exists(&copy).unwrap() {
            assert!(
                Command::new("cp")
                    .arg(program(name))
                    .arg(&copy)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let mut command = self.command_at(copy.as_ref());
        command.uid(uid).gid(uid);
        command
    }

    /// The command for a client, for a test that wants its output unchecked.
    pub fn client(&self, name: &str) -> Command {
        self.start(name);
        self.command(&format!("orga-{name}"))
    }
}

/// On the wire, as a caller would who does not use our clients.
impl World {
    /// Sends one request on a connection of its own.
    #[track_caller]
    pub fn wire(&self, name: &str, operation: &str, arguments: Value) -> Reply {
        self.connect(name).request(operation, arguments)
    }

    /// The same as another user. See [`skipped_without_root`](super::skipped_without_root).
    #[track_caller]
    pub fn wire_as(&self, uid: u32, name: &str, operation: &str, arguments: Value) -> Reply {
        self.connect_as(uid, name).request(operation, arguments)
    }

    /// Connects to a daemon.
    pub fn connect(&self, name: &str) -> Connection {
        self.start(name);
        Connection::new(UnixStream::connect(self.socket(name)).unwrap())
    }

    /// The same as another user.
    ///
    /// The kernel notes who calls `connect`, and a thread cannot change its user without the other
    /// tests' threads. So a child connects a socket of ours. Every Debian has this much Perl.
    pub fn connect_as(&self, uid: u32, name: &str) -> Connection {
        self.open_to_everyone(name);
        let ours = socket(
            AddressFamily::Unix,
            SockType::Stream,
            SockFlag::SOCK_CLOEXEC,
            None,
        )
        .unwrap();
        let script = "connect(STDIN, pack_sockaddr_un($ARGV[0])) or die $!";
        let mut perl = self.command_at("perl".as_ref());
        perl.args(["-MSocket", "-e", script, &self.socket(name)])
            .uid(uid)
            .gid(uid);
        assert!(
            perl.stdin(ours.try_clone().unwrap())
                .status()
                .unwrap()
                .success()
        );
        Connection::new(ours.into())
    }

    /// Leaves it to the daemon, not the socket's mode, to turn a caller away.
    pub fn open_to_everyone(&self, name: &str) {
        self.start(name);
        fs::set_permissions(self.socket(name), Permissions::from_mode(0o666)).unwrap();
    }
}

/// A connection to a daemon.
pub struct Connection(BufReader<UnixStream>);

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        stream
            .set_read_timeout(Some(Duration::from_secs(120)))
            .unwrap();
        Self(BufReader::new(stream))
    }

    /// Sends a request, and waits for the reply.
    #[track_caller]
    pub fn request(&mut self, operation: &str, arguments: Value) -> Reply {
        self.send(format!(
            "{}\n",
            json!({"v": 1, "op": operation, "args": arguments})
        ));
        self.reply()
    }

    /// Sends any bytes. A daemon may answer and hang up before it has read them all.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        let _ = self.0.get_mut().write_all(bytes.as_ref());
    }

    /// Waits for the next reply.
    #[track_caller]
    pub fn reply(&mut self) -> Reply {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        Reply::parse(line)
    }

    /// Dropping it is not enough, since a child that another test has just forked keeps it open.
    #[cfg(feature = "mailbox")]
    pub fn hang_up(self) {
        self.0.get_ref().shutdown(std::net::Shutdown::Both).unwrap();
    }

    /// Waits for the daemon to say more or to hang up, and tells whether it hung up.
    pub fn is_closed(&mut self) -> bool {
        match self.0.fill_buf() {
            Ok(waiting) => waiting.is_empty(),
            Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
        }
    }
}
