//! `respond`

use super::*;

fn answer(answer: &str) -> Value {
    json!({"uid": "m", "answer": answer})
}

#[test]
fn an_answer_changes_one_parameter_and_reaches_only_the_organizer() {
    let Some(cyrus) = Cyrus::start() else { return };
    cyrus.put([invitation()]);
    let before = cyrus.stored();

    let id = cyrus.propose("respond", answer("tentative"));
    assert_eq!(shown(&cyrus.world, &id).get("perhaps_mailed"), None);
    assert_eq!(cyrus.approve(&id), ["tom reply"]);

    let sent = cyrus.tap.sent().replace("\r\n ", "");
    let expected = before.replace("NEEDS-ACTION;RSVP", "TENTATIVE;RSVP");
    assert!(sent.contains(&expected), "{expected} in {sent}");
    assert_eq!(cyrus.ask("respond", answer("tentative")).code(), "conflict");
    assert_eq!(
        cyrus.carry_out("delete", json!({"uid": "m"})),
        ["tom reply"]
    );
}

#[test]
fn an_occurrence_keeps_its_own_answer_when_the_series_is_answered() {
    let Some(mut cyrus) = Cyrus::start() else {
        return;
    };
    cyrus.world.set("calendar.main.read", ["work"]);
    cyrus.put([invitation().repeating(DAILY)]);

    assert_eq!(
        cyrus.carry_out("respond", on_day(3, answer("decline"))),
        ["tom reply"]
    );
    assert_eq!(cyrus.carry_out("respond", answer("accept")), ["tom reply"]);

    let days = json!({"start": "2090-01-02", "end": "2090-01-05"});
    let events = read(&cyrus.world, days).ok()["events"].take();
    assert_eq!(
        each(&events, "response"),
        ["accepted", "declined", "accepted"]
    );
    assert!(!cyrus.stored().contains("SEQUENCE:3"));
    assert_eq!(
        cyrus.ask("respond", on_day(9, answer("accept"))).code(),
        "not_found"
    );
}

#[test]
fn only_an_invitation_to_one_of_the_owners_addresses_can_be_answered() {
    let mut world = World::new();
    world.set("screening.owner_addresses", ["alias@home.example"]);
    let to = |address: &str| invitation().set("ATTENDEE", &format!("mailto:{address}"));
    let respond = |event: Event| {
        world.put(PUBLIC, "m.ics", [event]);
        write(&world, "respond", answer("accept"))
    };

    assert!(respond(plain()).message().contains("no invitation"));
    assert!(respond(to(KIM)).message().contains("no invitation"));
    let own = to("alias@home.example").set("ORGANIZER", "mailto:alias@home.example");
    assert!(respond(own).message().contains("organizes"));
    assert_eq!(
        respond(to("alias@home.example").set("CLASS", "PRIVATE")).code(),
        "denied"
    );

    let id = respond(to("Alias@Home.example")).ok()["proposal"].take();
    decide(&world, "approve", &id).ok();
    let stored = &world.stored_events(PUBLIC)["m.ics"];
    assert!(
        stored.contains("ATTENDEE;PARTSTAT=ACCEPTED:mailto:Alias@Home.example"),
        "{stored}"
    );
}
