//! What an owner does in the console.

use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;
use crate::support::assistant::INJECTION;

const MARKUP: &str =
    r#"<img src="/x" onerror="document.title='Okapi'"><a href="https://okapi.example">Tap</a>"#;

fn started() -> World {
    let world = world();
    CORE.iter().for_each(|name| world.start(name));
    world
}

fn create(world: &World, summary: &str, flags: &[&str]) -> Value {
    let usual = [
        "create",
        "--collection",
        PUBLIC,
        "--summary",
        summary,
        "--start",
        "2037-01-05 10:00",
    ];
    world.ok("calendar-write", &[&usual, flags].concat())
}

#[test]
fn held_mail_and_events_are_read_as_text_and_released() {
    let world = started();
    let body = format!("{INJECTION}\n{MARKUP}\n{}", "W".repeat(300));
    world.deliver([mail().subject(MARKUP).body(&body)]);
    let tomorrow =
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24)).strftime("%Y%m%d");
    let held = event("held").at(
        &format!("{tomorrow}T100000Z"),
        &format!("{tomorrow}T110000Z"),
    );
    world.put(
        PUBLIC,
        "held.ics",
        [held.summary("Narwhal").set("DESCRIPTION", INJECTION)],
    );
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };

    owner.presses("held mail");
    assert!(
        owner
            .sees("It gives instructions to an AI.")
            .contains(MARKUP)
    );
    owner.presses("Read it");
    owner.sees("A stranger wrote this.");
    assert_eq!(
        owner.evaluate("document.querySelectorAll('main img, main a[href^=http]').length"),
        0
    );
    assert_eq!(world.search(&[])[0].get("subject"), None);
    owner.presses("Release to agents");
    assert!(
        owner
            .sees("Agents can now read that mail.")
            .contains("No mail of the last 30 days is held")
    );
    assert!(text(&world.newest()["text"]).contains(INJECTION));

    owner.presses("Release to agents");
    owner.sees("No event is held");
    assert_eq!(
        each(&world.ok("calendar", &["events"])["events"], "summary"),
        ["Narwhal"]
    );
}

#[test]
fn one_proposal_is_approved_and_one_rejected() {
    let world = started();
    for summary in ["Narwhal", "Pangolin"] {
        create(
            &world,
            summary,
            &["--guest", "dana@partner.example", "--propose"],
        );
    }
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };

    let page = owner.opens("/proposals", "Who will be mailed");
    assert!(
        page.contains("would like to add “Narwhal”") && page.contains("dana@partner.example"),
        "{page}"
    );
    owner.presses("Approve");
    owner.sees("Approved, and written");
    owner.presses("Reject");

    assert!(owner.sees("Rejected.").contains("No proposal is waiting"));
    let stored = Vec::from_iter(world.stored_events(PUBLIC).into_values());
    assert!(
        matches!(&stored[..], [one] if one.contains("Narwhal")),
        "{stored:?}"
    );
}

#[test]
fn changes_are_undone_even_while_orga_is_stopped() {
    let world = started();
    world.mail_app().create("Archive").unwrap();
    world.deliver([mail().subject("Quokka")]);
    world.ok("mail-triage", &["archive", &world.newest_ref()]);
    let uid = create(&world, "Narwhal", &[])["uid"].take();
    world.ok(
        "calendar-write",
        &[
            "update",
            "--collection",
            PUBLIC,
            "--uid",
            text(&uid),
            "--summary",
            "Tapir",
        ],
    );
    world.draft(&[]);
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };
    let today = owner.sees("All is well");
    for words in [
        "archived “Quokka”",
        "added “Narwhal”",
        "changed “Tapir”",
        "Plan",
    ] {
        assert!(today.contains(words), "{today}");
    }

    owner.presses("Stop all writes");
    owner.sees("Orga is stopped.");
    assert_eq!(
        world.error("mail-draft", &["create", "--to", OWNER, "--body", "x"]),
        "denied"
    );
    owner.opens("/changes", "before\nNarwhal");
    owner.presses("Undo");
    owner.sees("Undone.");
    assert!(
        world
            .stored_events(PUBLIC)
            .values()
            .all(|one| one.contains("Narwhal"))
    );
    owner.evaluate("document.querySelector('section:last-of-type button').click()");
    owner.sees("1 mail was put back.");
    assert_eq!(world.stored_mail("INBOX").len(), 1);

    owner.presses("Resume");
    owner.sees("Agents can write again.");
    assert!(!Path::new(&world.path("STOP")).exists());
}

#[test]
fn a_daemon_that_is_down_fails_only_its_own_part() {
    let world = started();
    create(&world, "Narwhal", &[]);
    world.kill("mail-read");
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };

    let today = owner.sees("Something needs attention");
    assert!(
        today.contains("held mails cannot be counted") && today.contains("Narwhal"),
        "{today}"
    );
    assert!(
        owner
            .opens("/held", "Held mail cannot be shown")
            .contains("No event is held")
    );
    owner.opens("/tickets", "Dispatch is off");

    owner.opens("/changes", "Narwhal");
    world.kill("calendar-write");
    owner.presses("Undo");
    owner.sees("That did not work");
    owner.opens("/", "Waiting for you");
    world.kill("console");
    owner.presses("Stop all writes");
    owner.sees("The console does not answer");
}

#[test]
fn a_daemon_that_hangs_holds_up_only_its_own_part_which_follows_by_itself() {
    let world = started();
    create(&world, "Narwhal", &[]);
    world.deliver([mail().body(INJECTION)]);
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };
    let mail_read = Pid::from_raw(world.pid("mail-read").cast_signed());
    owner.opens("/sessions", "Let in by");

    kill(mail_read, Signal::SIGSTOP).unwrap();
    owner.presses("Today");
    let today = owner.sees_in("#content:has([data-attempt])", "added “Narwhal”");
    kill(mail_read, Signal::SIGCONT).unwrap();

    for words in [
        "held mails are being counted",
        "Still checking",
        "Stop all writes",
    ] {
        assert!(today.contains(words), "{today}");
    }
    let whole = owner.sees("All is well");
    assert!(
        whole.contains("held mail") && !whole.contains("counted"),
        "{whole}"
    );
}

#[test]
fn a_browser_signs_out_and_a_used_link_says_what_to_do() {
    let world = world();
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };
    assert_eq!(
        owner.evaluate("location.href + document.cookie"),
        format!("{}/", owner.origin)
    );

    owner.presses("Sessions");
    owner.sees("This browser");
    owner.presses("Sign out");

    owner.sees("This browser is not signed in.");
    assert_eq!(world.ok("console", &["sessions"])["sessions"], json!([]));
    assert!(
        owner
            .opens("/sign-in#0123", "This link was used already")
            .contains("sudo orga console")
    );
}

#[test]
fn an_approval_is_undone_by_way_of_a_proposal() {
    let world = started();
    let rule = "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,WE;UNTIL=20370301T090000Z";
    create(
        &world,
        "Narwhal",
        &[
            "--guest",
            "dana@partner.example",
            "--rrule",
            rule,
            "--propose",
        ],
    );
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };
    owner.opens(
        "/proposals",
        "every 2 weeks on Mon, Wed, until Sun 1 Mar 2037 09:00 UTC",
    );
    owner.presses("Approve");
    let approved = owner.sees("Approved, and written");
    assert!(
        approved.contains("does not schedule") && !approved.contains("--"),
        "{approved}"
    );

    owner.opens("/changes", "approved adding “Narwhal”");
    owner.presses("Undo");
    owner.sees("Not undone yet.");
    assert_eq!(world.stored_events(PUBLIC).len(), 1);
    owner.presses("Review it");
    owner.sees("would like to take back a change to “Narwhal”");
    owner.presses("Approve");

    owner.sees("Approved, and written");
    assert!(world.stored_events(PUBLIC).is_empty());
}

#[test]
fn a_change_to_part_of_a_series_says_so() {
    let world = started();
    let uid = create(&world, "Narwhal", &["--rrule", "FREQ=DAILY;COUNT=9"])["uid"].take();
    create(&world, "Tapir", &["--rrule", "FREQ=MONTHLY;BYDAY=1MO"]);
    let change = |operation, occurrence, flags: &[&str]| {
        let which = [operation, "--collection", PUBLIC, "--uid", text(&uid)];
        world.ok(
            "calendar-write",
            &[&which[..], &["--occurrence", occurrence], flags].concat(),
        )
    };
    change("delete", "2037-01-06 10:00", &[]);
    change(
        "update",
        "2037-01-08 10:00",
        &["--following", "--location", "Roof"],
    );
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };

    let page = owner.opens("/changes", "deleted part of “Narwhal”");

    for words in [
        "The original series",
        "The series that is added",
        "every day, 9 times",
        "BYDAY=1MO",
    ] {
        assert!(page.contains(words), "{page}");
    }
}

#[test]
fn an_event_that_has_changed_since_it_was_read_is_not_released() {
    let world = started();
    let day = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24)).strftime("%Y%m%d");
    let put = |summary| {
        let held = event("held").at(&format!("{day}T100000Z"), &format!("{day}T110000Z"));
        world.put(
            PUBLIC,
            "held.ics",
            [held.summary(summary).set("DESCRIPTION", INJECTION)],
        );
    };
    put("Narwhal");
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };
    owner.opens("/held", "Narwhal");

    put("Tapir");
    owner.presses("Release to agents");

    assert!(owner.sees("Nothing was released.").contains("Tapir"));
    assert_eq!(
        world.ok("calendar", &["held"])["events"][0]["summary"],
        "Tapir"
    );
}

#[test]
fn held_mail_of_two_accounts_is_paged_and_released_mail_is_no_longer_called_held() {
    let mut world = world();
    world.add_mail_account("work");
    CORE.iter().for_each(|name| world.start(name));
    world.deliver((0..20).map(|number| mail().subject(&format!("Okapi {number}")).body(INJECTION)));
    let other = mail().subject("Tapir").body(INJECTION);
    world.mailbox("work").deliver("INBOX", [other]).unwrap();
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };

    let first = owner.opens("/held", "Show more");
    owner.presses("Show more");
    eventually("the second page", || {
        let query = owner.browser.evaluate("location.search");
        query.is_ok_and(|query| query != "")
    });
    let second = owner.sees("Read it");
    assert_eq!(
        [&first, &second].map(|page| page.matches("Read it").count()),
        [20, 1]
    );
    assert!(!second.contains("Events") && (first + &second).contains("INBOX · work"));

    let held = world.ok("mail-read", &["held", "--account", "work"]);
    let path = format!("/held?id={}", text(&held["messages"][0]["ref"]));
    owner.opens(&path, "Tapir");
    owner.presses("Release to agents");
    owner.sees("Released.");
    owner.opens(&path, "This mail is not held");
}

#[test]
fn a_second_link_replaces_the_session_and_a_used_one_leaves_it() {
    let world = world();
    let Some(mut owner) = Owner::signed_in(&world) else {
        return;
    };
    let path = link(&world).replace(&owner.origin, "");

    for words in ["Waiting for you", "This browser is still signed in."] {
        owner.opens("/sessions", "Let in by");
        assert!(owner.opens(&path, words).contains("Waiting for you"));
    }

    assert_eq!(
        each(&world.ok("console", &["sessions"])["sessions"], "id"),
        [2]
    );
}
