//! The writes of calendar-write, and the owner's calendar app.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write as _};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::Arc;

use orga_testbed::Tap;
use serde_json::{Value, json};

use super::checker::Copies;
use super::{Held, Request, Target};
use crate::support::{PUBLIC, World, event, eventually, ics, list, text};

const SERIES_FILE: &str = "phone.ics";
const OTHER_FILE: &str = "other.ics";
/// The rule of the series until it is split.
const WHOLE: &str = "COUNT=5";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Create,
    CreateWithKey,
    Update,
    Delete,
    Split,
}

#[derive(Clone, Copy, Debug)]
pub enum Write {
    Make(Change),
    Undo(Change),
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    Edit,
    Delete,
}

pub struct Events {
    world: Arc<World>,
    round: usize,
    is_undo: bool,
    /// The items that the write must leave alone, by file name.
    untouchable: BTreeMap<String, String>,
}

impl Events {
    fn summary(&self, age: &str) -> String {
        format!("{age} in round {}.", self.round)
    }

    /// The daemon may remove an item while the folder is being read.
    fn stored(&self) -> BTreeMap<String, String> {
        let read = || self.world.calendar_app().stored(PUBLIC);
        read().or_else(|_| read()).unwrap()
    }

    fn put(&self, file: &str, item: &str) -> String {
        let saved = self
            .world
            .calendar_app()
            .put(&format!("{PUBLIC}/{file}"), item);
        saved.unwrap().etag.unwrap()
    }

    fn call(&self, operation: &str, arguments: Value) -> Value {
        self.world.wire(Self::DAEMON, operation, arguments).ok()
    }

    fn dry_run(&self) {
        let trial =
            json!({"collection": PUBLIC, "summary": "-", "start": "today", "dry_run": true});
        self.call("create", trial);
    }

    /// The last changes, newest first.
    fn changes(&self) -> Vec<Value> {
        list(&self.call("changes", json!({"limit": 4}))["changes"]).to_vec()
    }

    /// Puts a series on the server if the change needs one, and gives the request.
    fn prepare(&self, change: Change) -> (&'static str, Value) {
        let mut arguments = json!({"collection": PUBLIC, "summary": self.summary("New")});
        if matches!(change, Change::Create | Change::CreateWithKey) {
            arguments["start"] = "2026-09-01 14:00".into();
            if change == Change::CreateWithKey {
                arguments["key"] = self.round.to_string().into();
            }
            return ("create", arguments);
        }
        let uid = format!("series-{}", self.round);
        let series = event(&uid).summary(&self.summary("Old"));
        let item = ics([series.repeating(&format!("FREQ=WEEKLY;{WHOLE}"))]);
        arguments["uid"] = uid.into();
        arguments["etag"] = self.put(SERIES_FILE, &item).into();
        if change == Change::Split {
            arguments["occurrence"] = "2026-09-15T10:00:00Z".into();
            arguments["following"] = true.into();
        } else {
            arguments["series"] = true.into();
        }
        if change == Change::Delete {
            arguments.as_object_mut().unwrap().remove("summary");
            return ("delete", arguments);
        }
        ("update", arguments)
    }
}

impl Target for Events {
    type Write = Write;
    type Act = Act;

    const DAEMON: &str = "calendar-write";
    const WRITES: &[Write] = &[
        Write::Make(Change::Create),
        Write::Make(Change::CreateWithKey),
        Write::Make(Change::Update),
        Write::Make(Change::Delete),
        Write::Make(Change::Split),
        Write::Undo(Change::Create),
        Write::Undo(Change::Update),
        Write::Undo(Change::Delete),
        Write::Undo(Change::Split),
    ];
    const ACTS: &[Act] = &[Act::Edit, Act::Delete];
    const SHOWS_GAPS: bool = false;
    const TOLERATES_LATE_WRITES: bool = true;
    const CAN_UNDO: bool = true;

    fn new(world: Arc<World>) -> Self {
        world.put(PUBLIC, OTHER_FILE, [event("other")]);
        Self {
            world,
            round: 0,
            is_undo: false,
            untouchable: BTreeMap::new(),
        }
    }

    fn tap(world: &World) -> &Tap {
        world.dav()
    }

    fn is_write(request: &[u8]) -> bool {
        request.starts_with(b"PUT ") || request.starts_with(b"DELETE ")
    }

    fn hold(&mut self, request: Vec<u8>) -> Held {
        let port = self.world.dav_server().port();
        Box::new(move || {
            let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
            server.write_all(&request).unwrap();
            server.read_to_end(&mut Vec::new()).unwrap();
        })
    }

    fn set_up(&mut self, write: Write) -> Request {
        self.round += 1;
        // The daemon would go on looking for the writes of earlier rounds.
        let journal = format!("{}/journal.sqlite", self.world.state(Self::DAEMON));
        let journal = rusqlite::Connection::open(journal).unwrap();
        journal.execute("DELETE FROM changes", []).unwrap();
        let folder = self.world.calendar_app().folder(PUBLIC);
        for file in self.stored().keys().filter(|file| *file != OTHER_FILE) {
            fs::remove_file(folder.join(file)).unwrap();
        }
        self.untouchable = self.stored();
        self.is_undo = matches!(write, Write::Undo(_));

        let (Write::Make(change) | Write::Undo(change)) = write;
        let (operation, arguments) = self.prepare(change);
        if self.is_undo {
            return Request {
                operation: "undo",
                arguments: json!({"change": self.call(operation, arguments)["change"]}),
                makes_something: operation != "create",
            };
        }
        // So that the daemon knows the calendar, whatever came before.
        self.dry_run();
        Request {
            operation,
            arguments,
            makes_something: operation != "delete",
        }
    }

    /// A series that was cut short is neither old nor new: its later occurrences are what counts.
    fn inspect(&mut self) -> Copies {
        let all = self.stored();
        for (file, kept) in &self.untouchable {
            assert_eq!(all.get(file), Some(kept), "the owner's item was touched");
        }
        let with = |age| {
            let summary = self.summary(age);
            all.values().filter(move |item| item.contains(&summary))
        };
        let before = with("Old").filter(|item| item.contains(WHOLE)).count();
        let after = with("New").count();
        let (old, new) = if self.is_undo {
            (after, before)
        } else {
            (before, after)
        };
        Copies { old, new }
    }

    fn act(&mut self, act: Act, on_newer: bool) {
        let mut items = Vec::from_iter(self.stored());
        items.retain(|(file, _)| file != OTHER_FILE);
        items.sort_by_key(|(file, _)| (file != SERIES_FILE) == on_newer);
        let Some((file, item)) = items.pop() else {
            return;
        };
        match act {
            Act::Edit => {
                self.put(
                    &file,
                    &item.replace("END:VEVENT", "LOCATION:Mine\r\nEND:VEVENT"),
                );
                let saved = self.stored().remove(&file).unwrap();
                self.untouchable.insert(file, saved);
            }
            Act::Delete => (self
                .world
                .calendar_app()
                .delete(&format!("{PUBLIC}/{file}")))
            .unwrap(),
        }
    }

    fn check_details(&mut self, error: &Value) {
        let changes = self.changes();
        let change = changes.iter().find(|one| one["change"] == error["change"]);
        let change = change.unwrap_or_else(|| panic!("no change is that of {error}"));
        assert_eq!(text(&change["events"][0]["uid"]), text(&error["uid"]));
    }

    /// The daemon would look again by itself in five seconds, and does so at once when it starts.
    fn settle(&mut self, has_arrived: bool) {
        let is_settled = || {
            self.changes()
                .iter()
                .all(|one| one["state"] != "unfinished")
        };
        if has_arrived || !is_settled() {
            self.world.restart(Self::DAEMON);
            // Each call has to wait until the daemon has checked one pending change.
            self.changes().iter().for_each(|_| self.dry_run());
            eventually("every change is settled", is_settled);
        }
    }

    fn undo(&mut self) {
        // Oldest first, since an undo of it may be there by now.
        let made = self
            .changes()
            .into_iter()
            .rev()
            .find(|one| one["state"] == "done");
        self.call("undo", json!({"change": made.unwrap()["change"]}));
    }
}
