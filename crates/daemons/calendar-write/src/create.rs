//! `create`, and the key that makes it safe to repeat.

use jiff::{Timestamp, ZonedDateTime};
use orga_api::calendar_write::{Create, Outcome, ProposalState};
use orga_api::value::{Key, hex};
use orga_api::{Code, Result};
use orga_caldav::Scheduling;
use orga_calendar_request::Creation;
use orga_daemon::{Call, Claim, Keys};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::calendar::Calendar;
use crate::change::{Attempt, Change, Progress};
use crate::daemon::{CalendarWrite, checked};
use crate::step::Step;

/// What is remembered with a key. It is stored as JSON, so a field is never renamed.
#[derive(Serialize, Deserialize)]
struct Made {
    uid: String,
    change: String,
    etag: Option<String>,
}

pub(crate) async fn create(service: &CalendarWrite, call: &Call, asked: Create) -> Result<Outcome> {
    call.set_dry_run(asked.dry_run);
    let ((creation, fingerprint), asked) = checked(call, asked, check).await?;
    let account = asked.account.as_ref();
    let calendar = service.calendar(call, account, &asked.collection).await?;
    let scheduling = calendar.scheduling_if(asked.propose).await?;
    let organizer = (scheduling.as_ref()).and_then(|scheduling| calendar.organizer(scheduling));
    let creation = creation.organized_by(organizer)?;
    if asked.dry_run {
        calendar.check_kind().await?;
        return Ok(calendar.dry_run(None, Some(creation.canonical)));
    }
    let fresh = Made {
        uid: calendar.account.new_uid(),
        change: Change::new_id(),
        etag: None,
    };
    let Some(key) = &asked.key else {
        let permit = call.permit_write()?;
        let change = plan(&calendar, creation, &fresh).await?;
        return match scheduling {
            Some(scheduling) => calendar.propose(change, &scheduling).await,
            None => calendar.commit(change, &permit).await,
        };
    };
    let keyed = Keyed {
        keys: &service.keys,
        calendar: &calendar,
        key,
    };
    let claim = (service.keys).claim(call, &calendar.account.name, key, &fingerprint, fresh)?;
    if let Some(scheduling) = scheduling {
        let (Claim::New(made) | Claim::Unfinished(made) | Claim::Done(made)) = claim;
        return keyed.propose(creation, made, &scheduling).await;
    }
    match claim {
        Claim::New(made) => keyed.make(creation, made).await,
        Claim::Unfinished(made) => keyed.resume(creation, made).await,
        Claim::Done(made) => keyed.repeat(made).await,
    }
}

async fn plan(calendar: &Calendar<'_>, creation: Creation, made: &Made) -> Result<Change> {
    calendar.check_kind().await?;
    let uid = made.uid.clone();
    let item = calendar.call.compute(move || creation.item(&uid)).await??;
    Ok(Change {
        id: made.change.clone(),
        ..calendar.change("create", vec![Step::creating(&made.uid, item)?])
    })
}

/// The event, and a hash of the arguments. For that they are resolved at one fixed time, so that a
/// repeat of `--start +1h` is the same request a minute later.
fn check(asked: &Create, now: &ZonedDateTime) -> Result<(Creation, String)> {
    let creation = Creation::check(asked, now)?;
    let fixed = Timestamp::UNIX_EPOCH.to_zoned_datetime(now.time_zone().clone());
    let timeless = Creation::check(asked, &fixed);
    let canonical = &timeless.as_ref().unwrap_or(&creation).canonical;
    let fields = canonical.as_object().into_iter().flatten();
    let mut fields: Vec<_> = fields
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    fields.sort();
    Ok((creation, hex(&Sha256::digest(fields.join("\n")))))
}

struct Keyed<'a> {
    keys: &'a Keys,
    calendar: &'a Calendar<'a>,
    key: &'a Key,
}

impl Keyed<'_> {
    async fn make(&self, creation: Creation, mut made: Made) -> Result<Outcome> {
        // The key is freed if this fails or is dropped before anything is sent.
        let unsent = scopeguard::guard((), |()| self.forget());
        let permit = self.calendar.call.permit_write()?;
        let change = plan(self.calendar, creation, &made).await?;
        scopeguard::ScopeGuard::into_inner(unsent);

        let outcome = self.calendar.send(change, Attempt::First, &permit).await;
        match &outcome {
            Ok(outcome) => self.finish(&mut made, outcome),
            Err(error) if error.code == Code::OutcomeUnknown => {}
            Err(_) => self.forget(),
        }
        outcome
    }

    /// The key names the proposal, whose own state tells a repeat what became of it.
    async fn propose(
        &self,
        creation: Creation,
        made: Made,
        scheduling: &Scheduling,
    ) -> Result<Outcome> {
        let calendar = self.calendar;
        if let Some(earlier) = calendar.proposals.find(calendar.call, &made.change)? {
            let outcome = calendar.proposed(&earlier)?;
            let is_gone = outcome.state == Some(ProposalState::Done)
                && calendar.find(&made.uid, None).await?.is_none();
            return Ok(Outcome {
                gone: is_gone.then_some(true),
                ..outcome
            });
        }
        let unstored = scopeguard::guard((), |()| self.forget());
        calendar.call.permit_write()?;
        let change = plan(calendar, creation, &made).await?;
        let outcome = calendar.propose_anew(change, scheduling).await?;
        scopeguard::ScopeGuard::into_inner(unstored);
        Ok(outcome)
    }

    /// The UID and name are used again, so a first attempt that arrives late makes no duplicate.
    async fn resume(&self, creation: Creation, mut made: Made) -> Result<Outcome> {
        let (calendar, call) = (self.calendar, self.calendar.call);
        let permit = call.permit_write()?;
        calendar.recover_event(&made.uid, &permit).await?;
        let outcome = match calendar.journal.find(call, &made.change)? {
            Some(change) if change.progress.is_final() && change.progress != Progress::NotMade => {
                self.finish(&mut made, &calendar.outcome(&change).await);
                return self.repeat(made).await;
            }
            Some(change) => {
                calendar.check_kind().await?;
                calendar.send_again(change, &permit).await?
            }
            None => {
                let change = plan(calendar, creation, &made).await?;
                calendar.send(change, Attempt::LateRetry, &permit).await?
            }
        };
        self.finish(&mut made, &outcome);
        Ok(outcome)
    }

    /// Answers as the first call did, and says if its event is no longer there.
    async fn repeat(&self, made: Made) -> Result<Outcome> {
        let calendar = self.calendar;
        calendar.call.touch(&made.change);
        calendar.check_kind().await?;
        let is_gone = calendar.find(&made.uid, None).await?.is_none();
        Ok(Outcome {
            collection: calendar.path.to_string(),
            uid: Some(made.uid),
            etag: made.etag.filter(|_| !is_gone),
            change: Some(made.change),
            gone: is_gone.then_some(true),
            ..Outcome::default()
        })
    }

    fn finish(&self, made: &mut Made, outcome: &Outcome) {
        let Calendar { call, account, .. } = self.calendar;
        made.etag.clone_from(&outcome.etag);
        self.keys.finish(call, &account.name, self.key, made);
    }

    fn forget(&self) {
        let Calendar { call, account, .. } = self.calendar;
        self.keys.forget(call, &account.name, self.key);
    }
}
