//! The outbox against real Dovecot and aiosmtpd.

mod classification;
mod copies;
mod drafts;
mod faults;
mod opt_outs;
mod sequences;

use std::ops::{Deref, DerefMut};

use orga_testbed::{Login, SmtpServer, Tap};
use serde_json::{Value, json};

use crate::support::calls::Reply;
use crate::support::*;

/// A world with an outbox whose window is always open, and which has no gap.
pub struct Office {
    world: World,
    /// Between the outbox and its server.
    pub tap: Tap,
    pub server: SmtpServer,
}

impl Deref for Office {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Office {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Office {
    pub fn new() -> Self {
        let mut world = World::new();
        let server = SmtpServer::start(&Login::new(OWNER, PASSWORD), &world.certificates).unwrap();
        let tap = Tap::start(server.port(), &world.certificates).unwrap();
        world.secrets.insert("smtp".into(), PASSWORD.into());
        let table = json!({
            "host": "localhost",
            "port": tap.port(),
            "ca_file": world.path("ca.pem"),
            "user": OWNER,
            "from": format!("Robin Keller <{OWNER}>"),
            "window": "00:00-24:00",
            "days": "mon-sun",
            "gap_seconds": [0, 0],
            "first_messages_per_day": 1000,
            "messages_per_day": 1000,
        });
        for (key, value) in table.as_object().unwrap() {
            world.set(&format!("outbox.{key}"), value.clone());
        }
        Self { world, tap, server }
    }

    /// Runs the client, with the daemons that the outbox asks running.
    #[track_caller]
    pub fn outbox(&self, arguments: &[&str]) -> Reply {
        self.start("mail-read");
        self.start("mail-draft");
        self.call("outbox", arguments)
    }

    /// Answers a new mail from dana@partner.example, and gives the draft's id.
    #[track_caller]
    pub fn reply(&self, flags: &[&str]) -> String {
        self.deliver([mail().from("Dana <dana@partner.example>")]);
        self.reply_to(&self.newest_ref(), flags)
    }

    #[track_caller]
    fn reply_to(&self, original: &str, flags: &[&str]) -> String {
        let usual = ["create", "--reply", original, "--body", "Ten suits me."];
        text(&self.ok("mail-draft", &[&usual, flags].concat())["draft"]["id"]).to_owned()
    }

    #[track_caller]
    fn hash(&self, id: &str) -> String {
        text(&self.outbox(&["review", "--id", id]).ok()["hash"]).to_owned()
    }

    /// Reviews a draft and sends it.
    #[track_caller]
    pub fn send(&self, id: &str) -> Reply {
        self.outbox(&["send", "--id", id, "--hash", &self.hash(id)])
    }

    /// Approves a first message and a follow-up to each `NAME@example.org`.
    #[track_caller]
    fn approve(&self, id: &str, names: &[&str]) -> Value {
        let file = self.write("batch.json", batch(id, names).to_string());
        self.outbox(&["sequence", "approve", &file]).ok()
    }

    #[track_caller]
    pub fn tick(&self) -> String {
        text(&self.outbox(&["sequence", "tick"]).ok()["result"]).to_owned()
    }

    #[track_caller]
    fn sequence(&self, id: &str) -> Value {
        self.outbox(&["sequence", "status", id]).ok()["sequences"][0].take()
    }

    #[track_caller]
    pub fn states(&self, id: &str) -> Vec<Value> {
        each(&self.sequence(id)["rows"], "state")
    }

    /// One field of each message that the server has accepted.
    pub fn sent(&self, name: &str) -> Vec<String> {
        let messages = self.server.messages();
        Vec::from_iter(messages.iter().map(|one| fields(one, name).join(" ")))
    }
}

fn batch(id: &str, names: &[&str]) -> Value {
    let steps = json!([{"subject": "Hello", "body": "Hi"}, {"body": "Again"}]);
    let row = |name| json!({"id": name, "to": format!("{name}@example.org"), "steps": steps});
    json!({"version": 1, "sequenceId": id, "rows": Vec::from_iter(names.iter().map(row))})
}

/// The values of a message's header fields of one name.
fn fields(message: &str, name: &str) -> Vec<String> {
    let header = message
        .split("\r\n\r\n")
        .next()
        .unwrap()
        .replace("\r\n ", " ");
    let values = header
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    values.map(str::to_owned).collect()
}

fn body(message: &str) -> &str {
    message.split_once("\r\n\r\n").unwrap().1
}

#[test]
fn an_agent_is_denied_all_of_the_outbox_and_what_other_daemons_keep_for_it() {
    if skipped_without_root() {
        return;
    }
    let mut office = Office::new();
    let owner = 62_009;
    office.set("owners", [owner]);
    let id = office.reply(&[]);
    let hash = office.hash(&id);

    for definition in orga_api::outbox::CAPABILITY.operations {
        let asked = json!({"id": id, "hash": hash});
        assert_eq!(
            office
                .wire_as(AGENT, "outbox", definition.about.name, asked)
                .code(),
            "denied"
        );
    }
    for (name, operation, asked) in [
        ("mail-read", "inbound", json!({"since": 0})),
        ("mail-draft", "export", json!({"id": id})),
        ("mail-draft", "retire", json!({"id": id, "revision": 1})),
        (
            "mail-draft",
            "file_sent",
            json!({"message_id": "<1@home.example>", "sent": 0, "data": "Subject: Hi\r\n\r\nHi\r\n"}),
        ),
    ] {
        for user in [AGENT, owner] {
            assert_eq!(
                office.wire_as(user, name, operation, asked.clone()).code(),
                "denied"
            );
        }
        assert_eq!(office.error(name, &[operation]), "invalid_request");
        office.wire(name, operation, asked).ok();
    }
    assert_eq!(office.server.messages(), [""; 0]);
    office.call_as(owner, "outbox", &["sequence", "tick"]).ok();
}

#[test]
fn the_daemon_does_not_start_without_its_table_or_for_an_agent() {
    let complaint = |world: &World| {
        let output = world.daemon_command("outbox").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint(&World::new()).contains("Add an [outbox] table"));

    for (key, value, cause) in [
        ("agents.62001.allow", json!(["outbox"]), "cannot be granted"),
        (
            "owners",
            json!(["orga-outbox"]),
            "neither an owner nor an agent",
        ),
        ("outbox.account", json!("work"), "no mail account `work`"),
        (
            "outbox.gap_seconds",
            json!([9, 1]),
            "the shorter gap comes first",
        ),
        (
            "outbox.window",
            json!("21:00-13:00"),
            "must end after they start",
        ),
        ("outbox.follow_up_days", json!([7, 3]), "the earlier first"),
        ("outbox.bounce_halt_rate", json!(3), "a share from 0 to 1"),
    ] {
        let mut office = Office::new();
        office.set(key, value);
        assert!(complaint(&office).contains(cause), "{key}");
    }
}

#[test]
fn no_secret_address_or_content_reaches_its_log() {
    let office = Office::new();
    let id = office.reply(&[]);
    office.send(&id).ok();
    office.approve("one", &["okapi"]);
    office.server.refuse("RCPT", Some("550 Narwhal")).unwrap();
    let ticked = office.outbox(&["sequence", "tick"]);
    assert!(ticked.line.contains("550") && !ticked.line.contains("Narwhal"));

    let log = office.log("outbox");
    assert!(log.contains("sequence tick: ok"));
    for operation in ["review: ok", "send: ok"] {
        let names_draft = |line: &str| line.contains(operation) && line.contains(&id);
        assert!(log.lines().any(names_draft), "{operation} in:\n{log}");
    }
    for word in ["okapi", "dana", "suits", "Narwhal", PASSWORD_MARK] {
        assert!(!log.contains(word), "{word} is in:\n{log}");
    }
}

#[test]
fn nothing_is_sent_to_the_address_at_which_dispatch_takes_orders() {
    let mut office = Office::new();
    office.set("outbox.replies_only", false);
    let older = office.reply(&["--cc", "orders@example.org"]);
    let policy = json!({"source": "mail", "actors": [OWNER], "to": "orders@example.org"});
    office.set("dispatch.policy", json!([policy]));
    office.set("dispatch.model.url", "http://127.0.0.1:1/v1");
    office.set("dispatch.model.name", "none");

    let file = office.write("batch.json", batch("one", &["alex", "orders"]).to_string());
    for reply in [
        office.outbox(&["sequence", "approve", &file]),
        office.send(&older),
    ] {
        assert!(reply.message().contains("gives orders"), "{}", reply.line);
    }
}
