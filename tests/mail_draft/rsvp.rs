//! Answers to invitations.

use serde_json::{Value, json};

use super::{part, plain, update};
use crate::support::calls::Reply;
use crate::support::*;

const ORGANIZER: &str = "ORGANIZER;CN=Tom:mailto:tom@acme.example";
const ALIAS: &str = "shop@home.example";

/// An event with these lines besides its UID and times.
fn meeting(lines: &str) -> String {
    format!(
        "BEGIN:VEVENT\nUID:m\nDTSTART:20370105T130000Z\nDTEND:20370105T140000Z\n{lines}\nEND:VEVENT\n"
    )
}

fn invited() -> String {
    format!("{ORGANIZER}\nATTENDEE;RSVP=TRUE:mailto:{OWNER}\nATTENDEE:mailto:kim@acme.example")
}

/// Delivers a mail with this calendar, and answers it.
fn answer(world: &World, method: &str, components: &str, mut arguments: Value) -> Reply {
    let calendar =
        format!("BEGIN:VCALENDAR\nVERSION:2.0\nMETHOD:{method}\n{components}END:VCALENDAR\n");
    world.deliver([mail().attach("invite.ics", "text/calendar", calendar)]);
    arguments["reply"] = world.newest_ref().into();
    world.wire("mail-draft", "create", arguments)
}

/// The newest draft's calendar, unfolded and without its time stamps.
fn calendar(world: &World) -> String {
    let source = String::from_utf8(part(world, "calendar").unwrap()).unwrap();
    let unfolded = source.replace("\r\n ", "");
    assert_eq!(
        unfolded.matches("\nDTSTAMP:").count(),
        unfolded.matches("BEGIN:VEVENT").count()
    );
    let lines = unfolded
        .split("\r\n")
        .filter(|line| !line.starts_with("DTSTAMP:"));
    Vec::from_iter(lines).join("\n")
}

#[test]
fn an_answer_goes_to_the_organizer_and_has_only_the_owners_status() {
    let world = World::new();
    let lines = "SEQUENCE:2\nSUMMARY:Review\\, part 2\nDESCRIPTION:https://acme.example/SECRET";
    let event = meeting(&format!("{lines}\n{}", invited()));
    let saved = answer(&world, "REQUEST", &event, json!({"rsvp": "decline"})).ok();
    assert_eq!(saved["recipients"], json!(["tom@acme.example"]));
    assert!(saved.get("warning").is_none());
    assert_eq!(plain(&world), "I decline this invitation.");
    let id = text(&saved["draft"]["id"]);
    update(&world, id, 1, &["--body", "Sorry."]).ok();

    assert_eq!(
        calendar(&world),
        format!(
            "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Orga//Orga//EN\nMETHOD:REPLY\nBEGIN:VEVENT\n\
             UID:m\nSEQUENCE:2\n{ORGANIZER}\nDTSTART:20370105T130000Z\nDTEND:20370105T140000Z\n\
             SUMMARY:Review\\, part 2\n\
             ATTENDEE;PARTSTAT=DECLINED;CN=\"Robin Keller\":mailto:{OWNER}\n\
             END:VEVENT\nEND:VCALENDAR\n"
        )
    );
    assert!(world.drafts()[0].text().contains("method=REPLY"));
    let shown = world.shown_draft(id);
    assert_eq!(shown["subject"], "Declined: Review, part 2");
    assert_eq!(shown["to"], json!(["Tom <tom@acme.example>"]));
}

#[test]
fn one_occurrence_is_answered_in_its_own_zone_by_the_alias_that_was_invited() {
    let mut world = World::new();
    world.set("mail.main.aliases", [ALIAS]);
    let zone = |name: &str, extra: &str| {
        format!(
            "BEGIN:VTIMEZONE\nTZID:{name}\n{extra}BEGIN:STANDARD\nDTSTART:19700101T000000\n\
             TZOFFSETFROM:+0300\nTZOFFSETTO:+0300\nEND:STANDARD\nEND:VTIMEZONE\n"
        )
    };
    let id = "RECURRENCE-ID;TZID=Office:20370112T130000";
    let event = meeting(&format!(
        "{id}\n{ORGANIZER}\nATTENDEE:MAILTO:Shop@home.example"
    ));
    let components = zone("Office", "COMMENT:Wombat\n") + &zone("Unused", "") + &event;
    answer(&world, "REQUEST", &components, json!({"rsvp": "tentative"})).ok();

    let sent = calendar(&world);
    for kept in [
        id,
        &zone("Office", ""),
        "=TENTATIVE;",
        ":mailto:Shop@home.example\n",
    ] {
        assert!(sent.contains(kept), "{kept} in {sent}");
    }
    assert!(!sent.contains("Unused"));
    assert!(world.drafts()[0].header("From").unwrap().contains(ALIAS));
}

#[test]
fn a_series_is_answered_with_its_changed_occurrences_and_no_other_event() {
    let world = World::new();
    let with = |line: &str| meeting(&format!("{line}\n{}", invited()));
    let components = [
        with("RECURRENCE-ID:20370112T130000Z"),
        with("RRULE:FREQ=WEEKLY"),
        with("SEQUENCE:1").replace("UID:m", "UID:other"),
    ];
    let saved = answer(
        &world,
        "REQUEST",
        &components.concat(),
        json!({"rsvp": "accept"}),
    )
    .ok();
    let sent = calendar(&world);
    assert_eq!(sent.matches("PARTSTAT=ACCEPTED").count(), 2);
    assert!(sent.contains("RECURRENCE-ID") && !sent.contains("UID:other"));
    assert!(text(&saved["warning"]).contains("other events"));
}

#[test]
fn an_owner_who_was_invited_through_a_list_answers_with_a_warning() {
    let world = World::new();
    let event = meeting(&format!("{ORGANIZER}\nATTENDEE:mailto:all@acme.example"));
    let saved = answer(&world, "REQUEST", &event, json!({"rsvp": "accept"})).ok();
    assert!(text(&saved["warning"]).contains("does not list the owner"));
    let sent = calendar(&world);
    assert!(sent.contains(OWNER) && !sent.contains("all@"), "{sent}");
}

#[test]
fn what_cannot_be_answered_is_refused_with_its_cause() {
    let world = World::new();
    let (usual, accept) = (meeting(&invited()), json!({"rsvp": "accept"}));
    let with = |line: &str| meeting(&format!("{line}\n{}", invited()));
    for (method, event, cause) in [
        ("CANCEL", usual.clone(), "cancelled"),
        ("REQUEST", with("STATUS:CANCELLED"), "cancelled"),
        ("PUBLISH", usual.clone(), "asks for no answer"),
        ("REQUEST", meeting("SUMMARY:Alone"), "no organizer"),
        (
            "REQUEST",
            with(&format!("ORGANIZER:mailto:{OWNER}")),
            "is the organizer",
        ),
        (
            "REQUEST",
            with("ORGANIZER:https://a.example/SECRET"),
            "no usable",
        ),
        (
            "REQUEST",
            with("SUMMARY:a\rATTENDEE:mailto:kim@acme.example"),
            "damaged",
        ),
        ("REQUEST", String::new(), "no invitation"),
    ] {
        let reply = answer(&world, method, &event, accept.clone());
        assert_eq!(reply.code(), "invalid_request");
        assert!(
            reply.message().contains(cause) && !reply.line.contains("SECRET"),
            "{}",
            reply.line
        );
    }
    let elsewhere = json!({"rsvp": "accept", "to": ["kim@acme.example"]});
    assert_eq!(
        answer(&world, "REQUEST", &usual, elsewhere).code(),
        "invalid_request"
    );
    assert!(world.drafts().is_empty());
}
