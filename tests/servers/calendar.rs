//! Reading and changing events, on each CalDAV server.

use std::io;

use orga_testbed::{DavServer, Login, MailSink, RadicaleOptions, Tap};
use serde_json::{Value, json};

use super::{Starter, doctor, on_each, unless_missing};
use crate::support::calls::Reply;
use crate::support::events::Event;
use crate::support::{OWNER, PASSWORD, World, each, event, ics, list, text};

const READ: &str = "calendar";
const WRITE: &str = "calendar-write";
const COLLECTION: &str = "family";

/// A server, and the sink for its mail if it sends any.
type Server = (DavServer, Option<MailSink>);

const QUICK: &[Starter<Server>] = &[
    ("Radicale", || {
        Ok((DavServer::radicale(&RadicaleOptions::new(robin()))?, None))
    }),
    ("Xandikos", || Ok((DavServer::xandikos(&robin())?, None))),
    ("Cyrus", cyrus),
];
const LONG: &[Starter<Server>] = &[
    ("SOGo", || Ok((DavServer::sogo(&robin())?, None))),
    ("sabre/dav", || Ok((DavServer::sabre(&robin())?, None))),
    ("DAViCal", || Ok((DavServer::davical(&robin())?, None))),
];

fn robin() -> Login {
    Login::new("robin", PASSWORD)
}

fn cyrus() -> io::Result<Server> {
    let sink = MailSink::start()?;
    Ok((
        DavServer::cyrus(&Login::new(OWNER, PASSWORD), &sink)?,
        Some(sink),
    ))
}

/// A world whose one calendar is on this server, and empty at first.
struct Calendar {
    world: World,
    _tap: Tap,
    server: DavServer,
}

impl Calendar {
    fn on(server: DavServer) -> Self {
        let mut world = World::new();
        let tap = Tap::start(server.port(), &world.certificates).unwrap();
        let url = format!("https://localhost:{}/{}/", tap.port(), server.home());
        world.remove("mail");
        world.set("calendar.main.url", url);
        world.set("calendar.main.user", server.user());
        world.set("calendar.main.read", [COLLECTION]);
        let calendar = Self {
            world,
            _tap: tap,
            server,
        };
        calendar
            .server
            .app()
            .create_calendar(&calendar.path())
            .unwrap();
        calendar
    }

    fn path(&self) -> String {
        format!("{}/{COLLECTION}", self.server.home())
    }

    /// Saves an item as the owner's app would.
    #[track_caller]
    fn put(&self, file: &str, item: &str) {
        self.server
            .app()
            .put(&format!("{}/{file}", self.path()), item)
            .unwrap();
    }

    /// The file name and the text of the only item.
    #[track_caller]
    fn only_item(&self) -> (String, String) {
        let mut items = self.server.app().download(&self.path()).unwrap();
        assert_eq!(items.len(), 1, "{items:?}");
        items.pop_first().unwrap()
    }

    #[track_caller]
    fn events(&self) -> Value {
        let spring = json!({"start": "2027-03-01", "end": "2027-05-01"});
        self.world.wire(READ, "events", spring).ok()["events"].take()
    }

    /// Each event as `MM-DDTHH:MM SUMMARY`.
    #[track_caller]
    fn agenda(&self) -> Vec<String> {
        let line = |event: &Value| {
            format!(
                "{} {}",
                &text(&event["start"])[5..16],
                text(&event["summary"])
            )
        };
        list(&self.events()).iter().map(line).collect()
    }

    #[track_caller]
    fn write(&self, operation: &str, mut arguments: Value) -> Reply {
        arguments["collection"] = COLLECTION.into();
        self.world.wire(WRITE, operation, arguments)
    }

    #[track_caller]
    fn create_haircut(&self) -> Value {
        let haircut = json!({
            "summary": "Haircut", "start": "2027-03-16 15:00", "reminder": ["45m"],
            "location": "Salon Öz; upstairs, left", "key": "haircut",
        });
        self.write("create", haircut).ok()
    }

    #[track_caller]
    fn undo(&self, made: &Value) -> Reply {
        self.world
            .wire(WRITE, "undo", json!({"change": made["change"]}))
    }
}

fn on_each_server(job: impl Fn(&Calendar)) {
    on_each(QUICK, LONG, |(server, _sink)| job(&Calendar::on(server)));
}

/// An hour on 16 March 2027, from this hour in Berlin.
fn lesson(hour: u32) -> Event {
    let utc = |hour: u32| format!("20270316T{:02}0000Z", hour - 1);
    event("lesson")
        .summary("Lesson")
        .at(&utc(hour), &utc(hour + 1))
}

#[test]
fn doctor_passes_and_each_change_shows_at_once_in_events_and_free_time() {
    on_each_server(|calendar| {
        let logins = doctor(&calendar.world, "login");
        assert_eq!(each(&logins.into(), "level"), ["ok", "ok"]);
        let free = || {
            let day = json!({
                "start": "2027-03-16", "end": "2027-03-17", "duration": "30m", "hours": "08:00-20:00",
            });
            let slots = calendar.world.wire(READ, "free", day).ok()["slots"].take();
            let hours =
                |slot: &Value| ["start", "end"].map(|key| text(&slot[key])[11..13].to_owned());
            Vec::from_iter(list(&slots).iter().map(|slot| hours(slot).join("-")))
        };

        // Several of these fall within one second, which is all that SOGo's tokens can tell apart.
        for hour in 10..18 {
            calendar.put("lesson.ics", &ics([lesson(hour)]));
            assert_eq!(calendar.agenda(), [format!("03-16T{hour}:00 Lesson")]);
            assert_eq!(free(), [format!("08-{hour}"), format!("{}-20", hour + 1)]);
        }
        let item = format!("{}/lesson.ics", calendar.path());
        calendar.server.app().delete(&item).unwrap();

        assert_eq!(free(), ["08-20"]);
        assert_eq!(calendar.events(), json!([]));
    });
}

#[test]
fn an_event_is_created_updated_and_deleted_and_all_is_undone_newest_first() {
    on_each_server(|calendar| {
        let created = calendar.create_haircut();
        assert_eq!(calendar.create_haircut()["uid"], created["uid"]);
        let read = calendar.events()[0].take();
        assert_eq!(read["location"], "Salon Öz; upstairs, left");

        let later = json!({"uid": read["uid"], "etag": read["etag"], "start": "2027-03-18 16:00"});
        let updated = calendar.write("update", later).ok();
        assert_eq!(calendar.agenda(), ["03-18T16:00 Haircut"]);
        let deleted = calendar.write("delete", json!({"uid": read["uid"]})).ok();
        assert_eq!(calendar.events(), json!([]));

        calendar.undo(&deleted).ok();
        assert_eq!(calendar.agenda(), ["03-18T16:00 Haircut"]);
        assert_eq!(calendar.undo(&created).code(), "conflict");
        calendar.undo(&updated).ok();
        assert_eq!(calendar.agenda(), ["03-16T15:00 Haircut"]);
        calendar.undo(&created).ok();
        assert_eq!(calendar.events(), json!([]));
    });
}

#[test]
fn occurrences_are_changed_across_the_start_of_summer_time_and_changed_back() {
    on_each_server(|calendar| {
        let choir = (event("choir").summary("Choir"))
            .in_zone("Europe/Berlin", "20270311T190000", "20270311T203000")
            .repeating("FREQ=WEEKLY;COUNT=5")
            .line("X-VOICE:tenor");
        calendar.put("from-phone.ics", &ics([choir]));
        let thursdays =
            ["03-11", "03-18", "03-25", "04-01", "04-08"].map(|day| format!("{day}T19:00 Choir"));
        assert_eq!(calendar.agenda(), thursdays);

        let changes = [
            (
                "update",
                json!({"occurrence": "2027-03-18 19:00", "start": "2027-03-19 18:00"}),
            ),
            ("delete", json!({"occurrence": "2027-03-25 19:00"})),
            (
                "update",
                json!({"occurrence": "2027-04-08 19:00", "following": true, "summary": "Concert"}),
            ),
        ]
        .map(|(operation, mut arguments)| {
            arguments["uid"] = "choir".into();
            calendar.write(operation, arguments).ok()
        });

        assert_eq!(
            calendar.agenda(),
            [
                "03-11T19:00 Choir",
                "03-19T18:00 Choir",
                "04-01T19:00 Choir",
                "04-08T19:00 Concert"
            ]
        );
        for change in changes.iter().rev() {
            calendar.undo(change).ok();
        }
        assert_eq!(calendar.agenda(), thursdays);
        let (file, item) = calendar.only_item();
        assert_eq!(file, "from-phone.ics");
        assert!(item.contains("X-VOICE:tenor"), "{item}");
    });
}

/// SOGo's ETag counts an item's versions, and starts again when the item is put back.
#[test]
fn the_owners_edit_wins_even_when_an_etag_comes_again() {
    on_each_server(|calendar| {
        let created = calendar.create_haircut();
        let uid = &created["uid"];
        let stale = json!({"uid": uid, "etag": calendar.events()[0]["etag"]});
        let (file, item) = calendar.only_item();
        calendar.put(&file, &item.replace("SUMMARY:Haircut", "SUMMARY:Shave"));

        assert_eq!(calendar.write("delete", stale).code(), "conflict");
        assert_eq!(calendar.undo(&created).code(), "conflict");
        let deleted = calendar.write("delete", json!({"uid": uid})).ok();
        calendar.undo(&deleted).ok();
        assert_eq!(calendar.undo(&created).code(), "conflict");

        assert_eq!(calendar.agenda(), ["03-16T15:00 Shave"]);
    });
}

#[test]
fn a_tag_does_not_hold_for_an_event_that_the_owner_put_in_its_place() {
    on_each_server(|calendar| {
        let item = format!("{}/lesson.ics", calendar.path());
        let target = |etag: &Value| json!({"uid": "lesson", "etag": etag});
        calendar.put("lesson.ics", &ics([lesson(10)]));
        let stale = calendar.events()[0]["etag"].take();
        calendar.server.app().delete(&item).unwrap();
        calendar.put("lesson.ics", &ics([lesson(10).summary("Exam")]));

        assert_eq!(calendar.write("delete", target(&stale)).code(), "conflict");

        let mut moved = target(&calendar.events()[0]["etag"]);
        moved["location"] = "Hall; east, 2".into();
        let moved = calendar.write("update", moved).ok();
        assert_eq!(calendar.events()[0]["etag"], moved["etag"]);
        calendar.write("delete", target(&moved["etag"])).ok();
    });
}

#[test]
fn an_event_that_was_put_back_is_read_anew() {
    on_each_server(|calendar| {
        calendar.put("lesson.ics", &ics([lesson(10)]));
        assert_eq!(calendar.agenda(), ["03-16T10:00 Lesson"]);

        // With no reading in between, the next one finds the same name, and on SOGo the same ETag.
        calendar
            .write(
                "update",
                json!({"uid": "lesson", "start": "2027-03-17 12:00"}),
            )
            .ok();
        let deleted = calendar.write("delete", json!({"uid": "lesson"})).ok();
        calendar.undo(&deleted).ok();

        assert_eq!(calendar.agenda(), ["03-17T12:00 Lesson"]);
    });
}

#[test]
fn cyrus_mails_guests_only_with_allow_scheduling() {
    let Some((server, Some(sink))) = unless_missing(cyrus()) else {
        return;
    };
    let mut calendar = Calendar::on(server);
    let meeting = lesson(10)
        .line(&format!("ORGANIZER:mailto:{OWNER}"))
        .line("ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:kim@partner.example");
    calendar.put("lesson.ics", &ics([meeting]));
    assert_eq!(sink.take().len(), 1, "the owner's own invitation goes out");
    let later = json!({"uid": "lesson", "start": "2027-03-19 10:00"});

    assert_eq!(calendar.write("update", later.clone()).code(), "denied");
    assert_eq!(
        calendar.write("delete", json!({"uid": "lesson"})).code(),
        "denied"
    );
    calendar.undo(&calendar.create_haircut()).ok();
    assert_eq!(sink.take().len(), 0);

    calendar.world.set("calendar.main.allow_scheduling", true);
    calendar.world.restart(WRITE);
    calendar.write("update", later).ok();

    let [notice] = &sink.take()[..] else {
        panic!("not one mail")
    };
    assert_eq!(notice.recipients, ["kim@partner.example"]);
    assert!(notice.text.contains(":20270319T"), "{}", notice.text);
}
