//! Plays one schedule: the write, its repeats, and the checks after each.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::director::Director;
use super::ledger::{Claim, Ledger, Sight};
use super::schedule::{Arrival, Schedule};
use super::{Request, Scene};
use crate::support::World;

/// `timeout_seconds`, which is how long a stall lasts.
const SHORTEST_TIME_LIMIT: u64 = 2;
const LONGEST_TIME_LIMIT: u64 = 32;
/// Two faults can spoil three calls, if one hits the daemon's own repair.
const ATTEMPTS: usize = 4;

/// A world that is used for one schedule after another.
pub struct Stage<S: Scene> {
    world: Arc<World>,
    director: Arc<Mutex<Director<S>>>,
}

/// Plays a schedule, on a new stage if there is none. An error is the report of a failure.
///
/// On a loaded machine a call can run out of time with no stall, and its write can then arrive
/// after the checks. So a failure that took that long only counts under the longest limit, unless
/// it is one that no late write excuses.
pub fn play<S: Scene>(stage: &mut Option<Stage<S>>, schedule: &Schedule<S>) -> Result<(), String> {
    let mut limit = SHORTEST_TIME_LIMIT;
    loop {
        let current = stage.take().unwrap_or_else(|| Stage::new(limit));
        let began = Instant::now();
        let Err(panic) = catch_unwind(AssertUnwindSafe(|| current.perform(schedule))) else {
            *stage = Some(current).filter(|_| limit == SHORTEST_TIME_LIMIT);
            return Ok(());
        };
        let director = (current.director.lock()).unwrap_or_else(PoisonError::into_inner);
        let one_time_out = Duration::from_secs(limit).mul_f32(0.8);
        let was_slow = began.elapsed() > one_time_out * (director.progress.stalls + 1);
        let cause = panic.downcast_ref::<String>().map_or("", String::as_str);
        let trace = director.progress.trace.join("\n  ");
        let report = format!("{schedule}\n  {trace}\n{cause}");
        let is_grave = ["doubled\"", "\"lost\""]
            .iter()
            .any(|word| cause.contains(word));
        let is_excused =
            was_slow && !(is_grave && (S::BEARS_LATE_WRITES || schedule.late.is_some()));
        if !is_excused || limit >= LONGEST_TIME_LIMIT {
            return Err(report);
        }
        println!("too slow to count, and played again: {report}");
        limit *= 4;
    }
}

impl<S: Scene> Stage<S> {
    fn new(time_limit: u64) -> Self {
        let mut world = World::new();
        world.set("limits.timeout_seconds", time_limit);
        world.environment.insert("RUST_LOG".into(), "warn".into());
        let world = Arc::new(world);
        world.start(S::DAEMON);
        let director = Arc::new(Mutex::new(Director::new(Arc::clone(&world))));
        Self { world, director }
    }

    /// The steps that each write has when nothing goes wrong, or only those that change something.
    pub fn rehearse(only_writes: bool) -> Vec<(S::Write, Vec<usize>)> {
        let stage = Self::new(LONGEST_TIME_LIMIT);
        let count = |write: &S::Write| {
            stage.perform(&Schedule::calm(*write));
            let progress = &stage.director().progress;
            let steps =
                (0..progress.steps).filter(|at| !only_writes || progress.writes.contains(at));
            (*write, steps.collect())
        };
        S::WRITES.iter().map(count).collect()
    }

    /// The tap waits for this, so the owner never acts in the middle of a look.
    fn director(&self) -> MutexGuard<'_, Director<S>> {
        self.director.lock().unwrap()
    }

    fn perform(&self, schedule: &Schedule<S>) {
        self.director().begin(schedule);
        let request = self.director().scene.set_up(schedule.write);
        let start = self.director().scene.look();
        let mut ledger = Ledger::new(start, request.makes_something, S::SHOWS_GAPS);
        let may_have_twin = schedule.late.is_some() && !S::BEARS_LATE_WRITES;
        if may_have_twin {
            ledger.bear_twins();
        }
        if schedule.starts_cold {
            self.world.restart(S::DAEMON);
        }
        for _ in 0..ATTEMPTS {
            if !self.attempt(&request, &mut ledger) {
                break;
            }
            if schedule.restarts {
                self.world.start(S::DAEMON);
                self.world.kill(S::DAEMON);
            }
        }

        let director = &mut *self.director();
        let taken = director.progress.taken;
        if !director.is_due(Arrival::AfterUndo) || taken.is_some() || !S::CAN_TAKE_BACK {
            director.hasten(Arrival::AfterRepeats);
        }
        arrive(director, Arrival::AfterRepeats, &mut ledger);
        director.scene.settle(schedule.late.is_some());
        let seen = director.scene.look();
        // Without a key a repeat is another draft, and a draft that the owner edited is theirs.
        let is_unguarded = request.operation == "create" && request.arguments["key"].is_null();
        if !(may_have_twin && seen.new == 2 && (is_unguarded || taken.is_some())) {
            assert_eq!(ledger.end(seen, taken), Ok(()), "in the end: {seen:?}");
        }
        if taken.is_none() && S::CAN_TAKE_BACK {
            director.scene.take_back();
            if director.deliver(Arrival::AfterUndo) {
                director.scene.settle(true);
                // A late create or delete could be the owner's doing, so it waits for another undo.
                if director.scene.look() != start {
                    director.scene.take_back();
                }
            }
            assert_eq!(director.scene.look(), start, "after an undo");
        }
    }

    /// Makes the call, checks its answer, and says whether that advises to repeat it.
    fn attempt(&self, request: &Request, ledger: &mut Ledger) -> bool {
        let kills = self.director().progress.kills;
        let was_holding = self.director().is_holding();
        let (tap, director) = (S::tap(&self.world), Arc::clone(&self.director));
        tap.intercept(move |passage| director.lock().unwrap().decide(passage));
        let arguments = [request.operation, "--input", "-"];
        let reply =
            (self.world).call_with_input(S::DAEMON, &arguments, request.arguments.to_string());
        tap.heal();

        let director = &mut *self.director();
        director.progress.is_out = false;
        let (seen, taken) = (director.scene.look(), director.progress.taken);
        let taken = taken.unwrap_or_default();
        director.note(format!("{} leaves {seen:?}", reply.line.trim_end()));

        let error = &reply.json["error"];
        let claim = match error["code"].as_str() {
            None => Claim::Done,
            Some("conflict" | "not_found" | "unavailable") => Claim::NothingChanged,
            Some("outcome_unknown") => Claim::Unknown,
            Some(other) => panic!("no fault is a reason for {other}"),
        };
        // An answer speaks for its own call, and not for an earlier one's write.
        let is_overtaken = was_holding && !director.is_holding() && claim != Claim::Done;
        let checked = if is_overtaken { Claim::Unknown } else { claim };
        assert_eq!(ledger.answer(checked, seen, taken), Ok(()));
        if claim == Claim::Unknown {
            assert!(error["hint"].is_string(), "there is no hint in {error}");
            // A client whose daemon died has no way to know what it had begun.
            if director.progress.kills == kills {
                director.scene.check_leads(error);
            }
        }
        arrive(director, Arrival::AfterLook, ledger);
        match claim {
            Claim::Unknown => may_repeat(request, director.scene.look(), taken),
            _ => error["code"] == "unavailable",
        }
    }
}

/// If the held write is due, lets the daemon look for it in vain, and then lets it arrive.
fn arrive<S: Scene>(director: &mut Director<S>, now: Arrival, ledger: &mut Ledger) {
    if director.is_due(now) {
        director.scene.settle(false);
    }
    if director.deliver(now) {
        let (seen, taken) = (director.scene.look(), director.progress.taken);
        assert_eq!(ledger.arrival(seen, taken.unwrap_or_default()), Ok(()));
    }
}

/// With a key a write is repeated blindly. Without one the caller has to look first, and does not
/// make again what the owner has had.
fn may_repeat(request: &Request, seen: Sight, taken: Sight) -> bool {
    let is_guarded = request.operation != "create";
    request.arguments["key"].is_string() || taken.new == 0 && (is_guarded || seen.new == 0)
}

impl<S: Scene> Drop for Stage<S> {
    /// After a failure the tap may still hold the director, and with it the world.
    fn drop(&mut self) {
        S::tap(&self.world).heal();
    }
}
