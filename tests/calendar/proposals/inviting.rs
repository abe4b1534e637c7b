//! The owner's own meetings. Who is mailed is who the owner was shown.

use super::*;

#[test]
fn a_meeting_is_made_changed_and_left_by_its_last_guest() {
    let Some(cyrus) = Cyrus::start() else { return };
    let guests = json!({"guest": ["\"Öz; Dana: \\\"D\\\\\" <dana@Example.org>", DANA]});
    let id = cyrus.propose("create", with(review(), guests));
    assert_eq!(cyrus.approve(&id), ["dana invitation"]);
    let stored = cyrus.stored();
    for part in [
        &*format!("ORGANIZER:mailto:{OWNER}"),
        "CN=\"Öz; Dana: 'D\"",
        "PARTSTAT=NEEDS-ACTION;RSVP=TRUE",
    ] {
        assert!(stored.contains(part), "{part} in {stored}");
    }
    let uid = decide(&cyrus.world, "proposal", &id).ok()["uid"].take();
    let update = |changes| cyrus.carry_out("update", with(json!({"uid": uid}), changes));

    assert_eq!(update(json!({"guest": [KIM]})), ["kim invitation"]);
    assert!(
        !cyrus.stored().contains("SEQUENCE:1"),
        "Dana's answer would be to an old version"
    );
    assert_eq!(
        update(json!({"reminder": ["5m"], "transparent": true})),
        [""; 0]
    );
    assert_eq!(
        update(json!({"location": "Hall"})),
        ["dana update", "kim update"]
    );
    assert_eq!(
        update(json!({"remove_guest": ["DANA@example.org"], "guest": [TOM]})),
        ["dana cancellation", "tom invitation"]
    );
    assert_eq!(
        update(json!({"remove_guest": [KIM, TOM]})),
        ["kim cancellation", "tom cancellation"]
    );

    assert!(cyrus.stored().contains("SEQUENCE:4"));
    cyrus.ask("delete", json!({"uid": uid})).ok();
    assert_eq!(
        cyrus.mailed(),
        [""; 0],
        "with no guest, it is an event like any other"
    );
}

#[test]
fn only_a_new_time_voids_the_guests_answers() {
    let Some(cyrus) = Cyrus::start() else { return };
    cyrus.put([meeting().line("ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:own@example.org")]);
    let answers = |id: &Value| shown(&cyrus.world, id)["events"][0]["after"]["attendees"][0].take();

    let renamed = cyrus.propose("update", json!({"uid": "m", "summary": "Retro"}));
    assert_eq!(answers(&renamed), "dana@example.org (accepted)");
    assert_eq!(
        shown(&cyrus.world, &renamed)["perhaps_mailed"],
        json!(["own@example.org"])
    );
    assert_eq!(cyrus.approve(&renamed), ["dana update"]);
    let moved = cyrus.propose("update", json!({"uid": "m", "start": "2090-01-03 09:00"}));
    assert_eq!(answers(&moved), "dana@example.org (needs-action)");
    assert_eq!(cyrus.approve(&moved), ["dana update"]);

    assert!(cyrus.stored().contains("SEQUENCE:2"));
    assert_eq!(
        cyrus.carry_out("delete", json!({"uid": "m"})),
        ["dana cancellation"]
    );
}

#[test]
fn a_series_has_guests_for_one_occurrence_for_all_and_from_one_on() {
    let Some(cyrus) = Cyrus::start() else { return };
    cyrus.put([plain().repeating(DAILY)]);
    let update = |arguments| cyrus.carry_out("update", arguments);
    let series = |more| with(json!({"uid": "m", "series": true}), more);

    assert_eq!(
        update(on_day(3, json!({"guest": [KIM]}))),
        ["kim invitation"]
    );
    assert_eq!(
        update(series(json!({"guest": [DANA]}))),
        ["dana invitation"]
    );
    assert_eq!(
        update(on_day(4, json!({"start": "2090-01-04 15:00"}))),
        ["dana update"]
    );
    assert_eq!(
        update(on_day(2, json!({"remove_guest": [DANA]}))),
        ["dana update"]
    );
    assert_eq!(
        cyrus.carry_out("delete", on_day(3, json!({}))),
        ["dana update", "kim cancellation"]
    );
    assert_eq!(
        update(on_day(5, json!({"following": true, "guest": [TOM]}))),
        ["dana invitation", "dana update", "tom invitation"]
    );
}

#[test]
fn an_undo_that_mails_is_a_proposal_too() {
    let Some(cyrus) = Cyrus::start() else { return };
    cyrus.put([plain()]);
    let invited = cyrus.propose("update", json!({"uid": "m", "guest": [DANA]}));
    cyrus.approve(&invited);

    let refused = undo(&cyrus.world, &json!({"change": invited}));
    assert_eq!(refused.code(), "denied");
    assert!(refused.line.contains("--propose"));
    assert_eq!(
        cyrus.carry_out("undo", json!({"change": invited})),
        ["dana cancellation"]
    );

    let changes = cyrus.world.ok(WRITE, &["changes"])["changes"].take();
    assert_eq!(each(&changes, "state"), ["done", "undone"]);
    assert_eq!(each(&changes, "operation"), ["approve"; 2]);
    assert!(!cyrus.stored().contains(DANA));

    cyrus.put([meeting()]);
    let deleted = cyrus.propose("delete", json!({"uid": "m"}));
    cyrus.approve(&deleted);
    assert_eq!(
        cyrus.carry_out("undo", json!({"change": deleted})),
        ["dana invitation"]
    );
}

#[test]
fn the_owner_is_told_if_the_server_does_not_send_for_an_alias() {
    let Some(mut cyrus) = Cyrus::start() else {
        return;
    };
    cyrus
        .world
        .set("screening.owner_addresses", ["alias@home.example", OWNER]);
    cyrus.put([meeting().set("ORGANIZER", "mailto:alias@home.example")]);

    let made = cyrus
        .ask("update", proposed(json!({"uid": "m", "guest": [KIM]})))
        .ok();
    let approved = decide(&cyrus.world, "approve", &made["proposal"]).ok();

    assert!(text(&made["warning"]).contains("does not schedule for the address"));
    assert_eq!(
        (&approved["mailed"], &approved["cautions"][0]),
        (&json!([]), &made["warning"])
    );
    assert_eq!(cyrus.mailed(), [""; 0]);
    assert_eq!(cyrus.carry_out("create", review()), ["dana invitation"]);
}
