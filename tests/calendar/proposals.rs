//! Changes that mail someone wait for an owner. Cyrus really sends.

mod answers;
mod approving;
mod guards;
mod inviting;

use orga_testbed::{DavServer, Login, MailSink, Tap};

use super::*;
use crate::support::{AGENT, OWNER, PASSWORD, each, ics, skipped_without_root};

const DANA: &str = "dana@example.org";
const KIM: &str = "kim@example.org";
const TOM: &str = "tom@acme.example";

/// A world whose one calendar is on Cyrus.
struct Cyrus {
    world: World,
    tap: Tap,
    server: DavServer,
    sink: MailSink,
}

impl Cyrus {
    fn start() -> Option<Self> {
        let sink = MailSink::start().unwrap();
        let server = DavServer::cyrus(&Login::new(OWNER, PASSWORD), &sink);
        let server = crate::servers::unless_missing(server)?;
        let mut world = World::new();
        let tap = Tap::start(server.port(), &world.certificates).unwrap();
        let url = format!("https://localhost:{}/{}/", tap.port(), server.home());
        world.remove("mail");
        world.set("calendar.main.url", url);
        world.set("calendar.main.user", OWNER);
        let cyrus = Self {
            world,
            tap,
            server,
            sink,
        };
        cyrus.server.app().create_calendar(&cyrus.path()).unwrap();
        Some(cyrus)
    }

    fn path(&self) -> String {
        format!("{}/work", self.server.home())
    }

    /// Saves the event `m` as the owner's app would, and forgets the mail about that.
    fn put(&self, events: impl IntoIterator<Item = Event>) {
        let path = format!("{}/m.ics", self.path());
        self.server.app().put(&path, ics(events)).unwrap();
        self.sink.take();
    }

    /// All that the calendar holds.
    fn stored(&self) -> String {
        let items = self.server.app().download(&self.path()).unwrap();
        items.into_values().collect()
    }

    /// Who was mailed since the last call, in order.
    fn mailed(&self) -> Vec<String> {
        let mails = self.sink.take().into_iter();
        let mut all = Vec::from_iter(mails.flat_map(|mail| mail.recipients));
        all.sort();
        all
    }

    fn ask(&self, operation: &str, arguments: Value) -> Reply {
        write(
            &self.world,
            operation,
            with(json!({"collection": "work"}), arguments),
        )
    }

    /// Gives the proposal's id.
    #[track_caller]
    fn propose(&self, operation: &str, arguments: Value) -> Value {
        let before = self.stored();
        let mut reply = match operation {
            "respond" => self.ask(operation, arguments),
            "undo" => self.world.wire(WRITE, operation, proposed(arguments)),
            _ => self.ask(operation, proposed(arguments)),
        }
        .ok();
        assert_eq!(
            (&reply["executed"], reply.get("warning")),
            (&json!(false), None)
        );
        assert_eq!((self.stored(), self.mailed()), (before, vec![]));
        reply["proposal"].take()
    }

    /// Approves it, and checks that the server mails whom the owner was shown. Gives each mail as
    /// `NAME NOTICE`.
    #[track_caller]
    fn approve(&self, id: &Value) -> Vec<String> {
        let mut shown = shown(&self.world, id);
        let approved = decide(&self.world, "approve", id).ok();
        assert_eq!(
            (&approved["state"], &approved["cautions"]),
            (&json!("done"), &json!([]))
        );
        let mails = shown["mailed"]
            .take()
            .as_array()
            .cloned()
            .unwrap_or_default();
        assert_eq!(self.mailed(), each(&mails.clone().into(), "address"));
        let short = |mail: &Value| {
            let (name, _) = text(&mail["address"]).split_once('@').unwrap();
            format!("{name} {}", text(&mail["notice"]))
        };
        mails.iter().map(short).collect()
    }

    #[track_caller]
    fn carry_out(&self, operation: &str, arguments: Value) -> Vec<String> {
        self.approve(&self.propose(operation, arguments))
    }
}

fn proposed(arguments: Value) -> Value {
    with(arguments, json!({"propose": true}))
}

fn decide(world: &World, operation: &str, id: &Value) -> Reply {
    world.wire(WRITE, operation, json!({"id": id}))
}

#[track_caller]
fn state(world: &World, id: &Value) -> Value {
    decide(world, "proposal", id).ok()["state"].take()
}

/// What an owner is shown of a proposal.
#[track_caller]
fn shown(world: &World, id: &Value) -> Value {
    decide(world, "proposals", id).ok()["proposals"][0].take()
}

/// A request to create a meeting with Dana.
fn review() -> Value {
    json!({"summary": "Review", "start": "2090-01-02 11:00", "guest": [DANA]})
}

/// The event `m`, on 2 January 2090 at 11:00 in Berlin.
fn plain() -> Event {
    event("m").at("20900102T100000Z", "20900102T110000Z")
}

/// The owner's meeting with Dana, who has accepted.
fn meeting() -> Event {
    plain()
        .line(&format!("ORGANIZER:mailto:{OWNER}"))
        .line(&format!("ATTENDEE;PARTSTAT=ACCEPTED:mailto:{DANA}"))
}

/// Tom's meeting with the owner and Kim.
fn invitation() -> Event {
    plain()
        .set("SEQUENCE", "2")
        .line(&format!("ORGANIZER:mailto:{TOM}"))
        .line(&format!(
            "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:{OWNER}"
        ))
        .line(&format!("ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:{KIM}"))
}

const DAILY: &str = "FREQ=DAILY;COUNT=5";

/// An occurrence of `m`, by its day in January.
fn on_day(day: u8, more: Value) -> Value {
    with(
        json!({"uid": "m", "occurrence": format!("2090-01-0{day} 11:00")}),
        more,
    )
}
