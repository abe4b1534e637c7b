//! The connection is cut, the server stalls or the daemon is killed, at each step of a send.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use orga_testbed::Fate;

use super::{Office, body};
use crate::support::calls::Reply;
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Cut,
    Stall,
    Kill,
}

/// Runs `attempt` with the fault at a step, where each request and each reply is one. `None` if
/// there is no such step.
fn strike(
    office: &Office,
    fault: Fault,
    step: usize,
    attempt: impl Fn() -> Reply,
) -> Option<Reply> {
    let daemon = Pid::from_raw(office.pid("outbox").cast_signed());
    let struck = Arc::new(AtomicBool::new(false));
    let (noted, mut steps) = (struck.clone(), 0..);
    office.tap.intercept(move |_| {
        if steps.next() != Some(step) {
            return Fate::Pass;
        }
        noted.store(true, Ordering::SeqCst);
        match fault {
            Fault::Cut => Fate::Cut,
            Fault::Stall => Fate::Stall,
            // What the daemon had written still reaches the server.
            Fault::Kill => kill(daemon, Signal::SIGKILL).map(|()| Fate::Pass).unwrap(),
        }
    });
    let reply = attempt();
    office.tap.heal();
    office.restart("outbox");
    struck.load(Ordering::SeqCst).then_some(reply)
}

fn office(fault: Fault) -> Office {
    let mut office = Office::new();
    if fault == Fault::Stall {
        // These two keep the default timeout.
        office.start("mail-read");
        office.start("mail-draft");
        office.set("limits.timeout_seconds", 2);
    }
    office
}

fn copies(office: &Office, mark: &str) -> Vec<String> {
    Vec::from_iter(
        office
            .server
            .messages()
            .into_iter()
            .filter(|one| one.contains(mark)),
    )
}

fn no_draft_goes_twice(fault: Fault) {
    let office = office(fault);
    for step in 0.. {
        let subject = format!("Step {step}.");
        let id = office.reply(&["--subject", &subject]);
        let approved = office.drafts().pop().unwrap().text();
        let hash = office.hash(&id);
        let send = || office.outbox(&["send", "--id", &id, "--hash", &hash]);
        let Some(first) = strike(&office, fault, step, send) else {
            return assert!(step > 15, "only {step} steps");
        };
        let second = send();

        let copies = copies(&office, &subject);
        let story = format!(
            "{fault:?} at {step}: {}{}{copies:?}",
            first.line, second.line
        );
        assert!(
            copies.len() <= 1 && copies.iter().all(|one| body(one) == body(&approved)),
            "{story}"
        );
        if first.json["ok"] == true || second.json["ok"] == true {
            assert_eq!(copies.len(), 1, "{story}");
        }
        match first.json["error"]["code"].as_str() {
            None => assert_eq!(second.code(), "conflict", "{story}"),
            Some("outcome_unknown") if fault == Fault::Kill => {}
            Some("outcome_unknown") => assert_eq!(second.code(), "conflict", "{story}"),
            Some(_) => assert_eq!(second.json["ok"], true, "{story}"),
        }
        let is_kept = office
            .drafts()
            .iter()
            .any(|one| one.text().contains(&subject));
        assert!(is_kept || copies.len() == 1, "{story}");
    }
}

fn no_step_goes_twice(fault: Fault) {
    let office = office(fault);
    let mut uncertain = 0;
    for step in 0.. {
        let name = format!("r{step}");
        office.approve(&name, &[&name]);
        let tick = || office.outbox(&["sequence", "tick"]);
        let Some(first) = strike(&office, fault, step, tick) else {
            return assert!(
                step > 15 && uncertain >= 8,
                "{step} steps, {uncertain} uncertain"
            );
        };
        let second = office.tick();

        let copies = copies(&office, &format!("To: {name}@"));
        let state = office.states(&name).remove(0);
        let story = format!(
            "{fault:?} at {step}: {}{second} {state} {copies:?}",
            first.line
        );
        assert!(
            copies.len() <= 1 && copies.iter().all(|one| body(one) == "Hi\r\n"),
            "{story}"
        );
        assert!(
            state == "uncertain" || state == "active" && copies.len() == 1,
            "{story}"
        );
        match first.json["result"].as_str() {
            Some("failed") => assert_eq!(second, "sent", "{story}"),
            Some(_) => assert_eq!(second, "nothing_due", "{story}"),
            None => assert_eq!(fault, Fault::Kill, "{story}"),
        }
        uncertain += usize::from(state == "uncertain");
    }
}

#[test]
fn a_cut_doubles_nothing() {
    no_draft_goes_twice(Fault::Cut);
    no_step_goes_twice(Fault::Cut);
}

#[test]
fn a_kill_doubles_nothing() {
    no_draft_goes_twice(Fault::Kill);
    no_step_goes_twice(Fault::Kill);
}

#[test]
fn a_stall_doubles_no_draft() {
    no_draft_goes_twice(Fault::Stall);
}

#[test]
fn a_stall_doubles_no_step() {
    no_step_goes_twice(Fault::Stall);
}

#[test]
fn a_draft_that_could_not_be_removed_is_not_sent_again() {
    let office = Office::new();
    let id = office.reply(&[]);
    let stop_file = office.path("STOP");
    office.tap.rewrite_text(move |reply| {
        if reply.contains("Kept") {
            std::fs::write(&stop_file, "").unwrap();
        }
        reply
    });
    assert!(text(&office.send(&id).ok()["warning"]).contains("still in Drafts"));

    std::fs::remove_file(office.path("STOP")).unwrap();
    office.restart("outbox");
    assert_eq!(office.send(&id).code(), "conflict");
    assert_eq!(
        (office.drafts().len(), office.server.messages().len()),
        (0, 1)
    );
}
