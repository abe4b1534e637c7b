//! `create`, and the key that makes it safe to repeat.

use jiff::Timestamp;
use orga_api::calendar_write::{Create, Outcome};
use orga_api::value::{Key, hex};
use orga_api::{Code, Result};
use orga_calendar_request::Creation;
use orga_daemon::{Call, Claim, Keys};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::CalendarWrite;
use crate::account::Calendar;
use crate::journal::{Change, Progress};
use crate::step::Step;
use crate::write::Attempt;

/// What is remembered with a key. The version of `keys.sqlite` covers it.
#[derive(Serialize, Deserialize)]
struct Made {
    uid: String,
    change: String,
    etag: Option<String>,
}

pub(crate) async fn create(service: &CalendarWrite, call: &Call, asked: Create) -> Result<Outcome> {
    let creation = Creation::check(&asked, &call.now)?;
    let account = asked.account.as_ref();
    let calendar = service.calendar(call, account, &asked.collection).await?;
    if asked.dry_run {
        calendar.check_kind().await?;
        return Ok(calendar.dry_run(None, Some(creation.canonical)));
    }
    let fresh = Made {
        uid: calendar.account.new_uid(),
        change: Change::new_id(),
        etag: None,
    };
    match &asked.key {
        None => {
            let permit = call.permit_write()?;
            let change = plan(&calendar, &creation, &fresh).await?;
            calendar.commit(change, &permit).await
        }
        Some(key) => {
            let keyed = Keyed {
                keys: &service.keys,
                calendar: &calendar,
                key,
            };
            let fingerprint = fingerprint(&asked, &creation, call);
            keyed.make_once(&creation, &fingerprint, fresh).await
        }
    }
}

async fn plan(calendar: &Calendar<'_>, creation: &Creation, made: &Made) -> Result<Change> {
    calendar.check_kind().await?;
    let step = Step::creating(&made.uid, creation.item(&made.uid)?)?;
    Ok(Change {
        id: made.change.clone(),
        ..calendar.change("create", vec![step])
    })
}

/// Stands for the arguments. They are read as at one fixed time, so that a repeat of `--start +1h`
/// is the same request a minute later.
fn fingerprint(asked: &Create, creation: &Creation, call: &Call) -> String {
    let fixed = Timestamp::UNIX_EPOCH.to_zoned_datetime(call.zone().clone());
    let timeless = Creation::check(asked, &fixed);
    let canonical = &timeless.as_ref().unwrap_or(creation).canonical;
    let fields = canonical.as_object().into_iter().flatten();
    let mut fields: Vec<_> = fields
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    fields.sort();
    hex(&Sha256::digest(fields.join("\n")))
}

struct Keyed<'a> {
    keys: &'a Keys,
    calendar: &'a Calendar<'a>,
    key: &'a Key,
}

impl Keyed<'_> {
    async fn make_once(
        &self,
        creation: &Creation,
        fingerprint: &str,
        fresh: Made,
    ) -> Result<Outcome> {
        let (calendar, key) = (self.calendar, self.key);
        let (call, account) = (calendar.call, &calendar.account.name);
        let (mut made, outcome) = match self.keys.claim(call, account, key, fingerprint, fresh)? {
            Claim::Done(made) => return Ok(self.outcome(made)),
            Claim::New(made) => {
                let outcome = self.make(creation, &made, Attempt::First).await;
                if (outcome.as_ref()).is_err_and(|error| error.code != Code::OutcomeUnknown) {
                    self.keys.forget(call, account, key);
                }
                (made, outcome?)
            }
            Claim::Unfinished(made) => {
                let outcome = self.resume(creation, &made).await?;
                (made, outcome)
            }
        };
        made.etag.clone_from(&outcome.etag);
        self.keys.finish(call, account, key, &made);
        Ok(outcome)
    }

    async fn make(&self, creation: &Creation, made: &Made, attempt: Attempt) -> Result<Outcome> {
        let permit = self.calendar.call.permit_write()?;
        let change = plan(self.calendar, creation, made).await?;
        self.calendar.send(change, attempt, &permit).await
    }

    /// The same UID and name are used again, so even a first attempt that arrives late is no twin.
    async fn resume(&self, creation: &Creation, made: &Made) -> Result<Outcome> {
        let (calendar, call) = (self.calendar, self.calendar.call);
        let permit = call.permit_write()?;
        calendar.settle_event(&made.uid, &permit).await?;
        let Some(change) = calendar.journal.find(call, &made.change)? else {
            return self.make(creation, made, Attempt::Overdue).await;
        };
        if change.progress.is_settled() && change.progress != Progress::NotMade {
            return Ok(change.outcome());
        }
        calendar.check_kind().await?;
        calendar.send_again(change, &permit).await
    }

    fn outcome(&self, made: Made) -> Outcome {
        Outcome {
            collection: self.calendar.path.to_string(),
            uid: Some(made.uid),
            etag: made.etag,
            change: Some(made.change),
            ..Outcome::default()
        }
    }
}
