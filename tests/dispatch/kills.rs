//! Each daemon is killed at each step of a ticket. `ORGA_FAULT_SEEDS` picks the schedules.

use std::sync::Mutex;
use std::{fs, thread};

use strum::VariantArray;

use super::driver::{folders, sh};
use super::events::comment;
use super::services::*;
use super::*;
use Step::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum Step {
    BeforeTheEvent,
    Accepted,
    InTheModelCall,
    InTheTool,
    BeforeWriteBack,
    CommentOnItsWay,
    CommentUnanswered,
    AfterWriteBack,
}

/// Side by side, since they mostly wait.
const DESKS: usize = 4;

#[test]
fn no_event_is_lost_no_ticket_runs_twice_and_nothing_is_written_back_twice() {
    let seeds = Mutex::new(crate::chaos::seeds(0..Step::VARIANTS.len() * DAEMONS.len()));
    let next = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..DESKS {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let (daemon, step) = (
                        DAEMONS[seed % DAEMONS.len()],
                        Step::VARIANTS[seed / DAEMONS.len() % Step::VARIANTS.len()],
                    );
                    withstands(
                        daemon,
                        step,
                        &format!("ORGA_FAULT_SEEDS={seed}: {daemon}, {step:?}"),
                    );
                }
            });
        }
    });
}

fn withstands(daemon: &str, fatal: Step, schedule: &str) {
    println!("{schedule}");
    let [thinking, on_its_way, unanswered] = [(); 3].map(|()| Gate::default());
    let (held, is_first) = (thinking.clone(), |asked: &Conversation| {
        asked.prompt().contains("Aardvark")
    });
    let mut desk = Desk::new(
        [github_policy(
            json!({"allow": ["shell"], "write_back": true}),
        )],
        move |asked| match asked.results().last() {
            _ if !is_first(asked) => Move::Say("Second.".into()),
            None => {
                held.pass();
                Move::call(
                    "exec_shell",
                    sh("touch begun; until [ -e go ]; do sleep 0.1; done").1,
                )
            }
            Some(job) if job["running"] == true => {
                Move::call("job_result", json!({"id": job["id"]}))
            }
            Some(_) => Move::Say("First.".into()),
        },
    );
    let github = Services::start();
    github.commit(&[("README", "Hello.")]);
    github.serve(&mut desk);
    desk.start(&[]);
    let at = |step| {
        if step == fatal {
            desk.world.restart(daemon);
        }
    };
    let post = |id, text| {
        assert_eq!(
            desk.post_github("issue_comment", &comment(id, text)),
            202,
            "{schedule}"
        )
    };
    let breaks_off = [InTheModelCall, InTheTool].contains(&fatal)
        && !["dispatch-hook", "dispatch-deliver"].contains(&daemon);

    at(BeforeTheEvent);
    let stop = desk.world.write("STOP", "");
    post(1, "@orga-bot Aardvark");
    at(Accepted);
    let id = desk.newest();
    fs::remove_file(&stop).unwrap();
    thinking.await_arrival();
    at(InTheModelCall);
    thinking.open();
    let runs = || desk.show(&id)["state"] == "dispatched";
    let working = || {
        folders(&desk)
            .into_iter()
            .find(|folder| folder.join("begun").exists())
    };
    eventually("the tool runs", || working().is_some() || !runs());
    at(InTheTool);
    desk.world.write("STOP", "");
    // The folder may be gone with its ticket.
    let _ = working().map(|folder| fs::write(folder.join("go"), ""));
    eventually("the work is over", || !runs());
    at(BeforeWriteBack);
    if !breaks_off {
        github.next(COMMENT, Fate::Held(on_its_way.clone(), unanswered.clone()));
    }
    fs::remove_file(&stop).unwrap();
    if !breaks_off {
        for (gate, step) in [
            (on_its_way, CommentOnItsWay),
            (unanswered, CommentUnanswered),
        ] {
            gate.await_arrival();
            at(step);
            gate.open();
        }
    }
    desk.ended(&id);
    at(AfterWriteBack);
    // Whatever would be done again is done before a later ticket has ended.
    post(1, "@orga-bot Aardvark");
    post(2, "@orga-bot Quokka");
    desk.ended(&desk.newest());

    let (state, expected) = match breaks_off {
        true => ("failed", &["Second."][..]),
        false => ("done", &["First.", "Second."][..]),
    };
    assert_eq!(
        each(&desk.tickets(), "state"),
        ["done", state],
        "{schedule}"
    );
    assert_eq!(
        desk.show(&id)["reason"],
        json!(breaks_off.then_some("dispatch-unavailable")),
        "{schedule}"
    );
    let beginnings = desk
        .model
        .asked()
        .into_iter()
        .filter(|asked| is_first(asked) && asked.step() == 0);
    assert_eq!(beginnings.count(), 1, "{schedule}");
    let comments = github.made(COMMENT);
    let said = Vec::from_iter(
        comments
            .iter()
            .flat_map(|one| text(&one["body"]).lines().last()),
    );
    assert_eq!(said, expected, "{schedule}");
    eventually("no folder is left", || folders(&desk).is_empty());
}
