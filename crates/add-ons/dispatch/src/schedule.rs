//! Policies that are due at a time.

use std::cell::Cell;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use orga_api::Result;
use orga_api::dispatch::{Scope, Source};
use orga_api::value::hex;
use orga_config::dispatch::{Mode, Policy};
use orga_daemon::{Background, Call};
use sha2::{Digest, Sha256};

use crate::Router;
use crate::gate::{Admission, Arrival};
use crate::intake::{self, Words};

const PAUSE: Duration = Duration::from_secs(1);
/// A new schedule is due for the minute in which it was first seen.
const GRACE: SignedDuration = SignedDuration::from_secs(60);
/// A time that passed while the router was down is caught up for this long. Then it is stale.
const CATCH_UP: SignedDuration = SignedDuration::from_hours(6);

struct Schedule<'a> {
    policy: &'a Policy,
    name: String,
    /// The last time at which it was due, once that is taken in or known to be stale.
    settled: Cell<Option<Timestamp>>,
}

pub(crate) async fn follow(router: &Router, background: &Background<'_>) {
    let all = router.table.policy.iter();
    let policies = Vec::from_iter(all.filter(|policy| policy.when.is_some()));
    let schedules = Vec::from_iter(policies.iter().enumerate().map(|(at, policy)| Schedule {
        policy,
        name: name(policy, &policies[..at]),
        settled: Cell::new(None),
    }));
    if !schedules.is_empty() {
        let check_all = async |call: &Call| {
            for schedule in &schedules {
                check(router, call, schedule).await?;
            }
            Ok(())
        };
        background.repeat(PAUSE, check_all).await;
    }
}

/// What a schedule is stored under. It stays when its rights change, so that nothing runs again.
/// Two that differ only in those, such as one for each account, are numbered.
fn name(policy: &Policy, earlier: &[&Policy]) -> String {
    let words = |policy: &Policy| {
        let (when, task) = (policy.when.as_ref()?, policy.task.as_ref()?);
        Some(format!("{when}\n{task}"))
    };
    let own = words(policy);
    let twins = earlier.iter().filter(|other| words(other) == own).count();
    let hash = Sha256::digest(own.unwrap_or_default());
    format!("{}.{twins}", hex(&hash[..8]))
}

async fn check(router: &Router, call: &Call, schedule: &Schedule<'_>) -> Result<()> {
    let Schedule {
        policy,
        name,
        settled,
    } = schedule;
    let (now, mode) = (call.now.timestamp(), router.table.mode_of(policy));
    let (Some(when), Some(task), false) = (&policy.when, &policy.task, mode == Mode::Off) else {
        return Ok(());
    };
    let due = when.last_due(now, call.zone());
    let Some(due) = due.filter(|due| settled.get() != Some(*due)) else {
        return Ok(());
    };
    if is_fresh(due, router.store.schedule_known_since(name, now)?, now) {
        let admission = Admission {
            mandate: policy.mandate(Scope::None, true),
            mode,
        };
        let words = Words {
            own: task.to_string(),
            others: String::new(),
        };
        let key = format!("schedule:{name}:{}", due.as_second());
        let arrival = Arrival {
            source: Source::Schedule,
            actor: when.to_string(),
            scope: Scope::None,
            is_mentioned: true,
        };
        intake::take(router, call, key, arrival, Ok(admission), words).await?;
    }
    settled.set(Some(due));
    Ok(())
}

fn is_fresh(due: Timestamp, known_since: Timestamp, now: Timestamp) -> bool {
    known_since.duration_since(due) < GRACE && now.duration_since(due) < CATCH_UP
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_caught_up_only_if_the_schedule_was_known_and_it_is_not_stale() {
        let at = |time: &str| format!("2026-09-01T{time}Z").parse().unwrap();
        assert!(is_fresh(at("07:30:00"), at("07:30:40"), at("07:30:40")));
        assert!(is_fresh(at("07:30:00"), at("01:00:00"), at("12:00:00")));
        assert!(!is_fresh(at("07:30:00"), at("08:00:00"), at("08:00:00")));
        assert!(!is_fresh(at("07:30:00"), at("01:00:00"), at("14:00:00")));
    }
}
