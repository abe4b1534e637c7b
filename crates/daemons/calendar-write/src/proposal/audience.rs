//! Whom this server mails about a change, and in whose name.

use std::collections::BTreeSet;

use orga_api::Result;
use orga_caldav::Scheduling;
use orga_ical::mailing;
use serde::{Deserialize, Serialize};

use crate::calendar::Calendar;
use crate::step::Step;

/// Who hears of a change. It is stored as JSON, so a field is never renamed.
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Audience {
    /// Each mail's address, and the name of its [`Notice`](orga_ical::Notice).
    pub(super) mailed: BTreeSet<(String, String)>,
    pub(super) perhaps_mailed: BTreeSet<String>,
    pub(super) silence: Option<Silence>,
}

/// Why a server will not send the mail that a change calls for.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Silence {
    NoScheduling,
    UnknownSender,
}

impl Silence {
    pub(super) fn explain(self) -> &'static str {
        match self {
            Self::NoScheduling => {
                "This calendar server does not schedule: it stores the change, and mails nobody \
                 unless it has a hook of its own. Tell them in a draft, with `--rsvp` to answer an invitation."
            }
            Self::UnknownSender => {
                "This calendar server does not schedule for the address that the owner has in this \
                 event: it stores the change, and is not expected to mail anyone. Tell them in a draft."
            }
        }
    }
}

impl Calendar<'_> {
    /// Only a proposal needs it, so other writes are spared the round trips.
    pub(crate) async fn scheduling_if(&self, is_proposed: bool) -> Result<Option<Scheduling>> {
        if !is_proposed {
            return Ok(None);
        }
        self.collection.scheduling().await.map(Some)
    }

    /// The owner's address to invite under. A server sends only for one that it knows.
    pub(crate) fn organizer(&self, scheduling: &Scheduling) -> Option<String> {
        let own = &self.account.owner_addresses;
        let known = own.iter().find(|address| knows(scheduling, address));
        known.or(own.first()).cloned()
    }

    pub(super) async fn audience(
        &self,
        steps: &[Step],
        scheduling: &Scheduling,
    ) -> Result<Audience> {
        let (steps, scheduling) = (steps.to_vec(), scheduling.clone());
        let owner = self.account.owner_addresses.clone();
        let bytes = steps.iter().map(Step::size).sum();
        (self.compute(bytes, move || audience(&steps, &scheduling, &owner))).await
    }
}

fn audience(steps: &[Step], scheduling: &Scheduling, owner: &[String]) -> Audience {
    let mut audience = Audience::default();
    for step in steps {
        let before = step.before.as_ref().map(|before| &before.bytes[..]);
        let mail = mailing(before, step.after.as_deref(), &step.uid, owner);
        let silence = match &mail.sender {
            _ if !scheduling.is_automatic => Some(Silence::NoScheduling),
            Some(sender) if !knows(scheduling, sender) => Some(Silence::UnknownSender),
            _ => None,
        };
        if silence.is_none() {
            let notices = mail.notices.into_iter();
            (audience.mailed)
                .extend(notices.map(|(address, notice)| (address, notice.to_string())));
            audience.perhaps_mailed.extend(mail.possible);
        } else if !mail.everyone.is_empty() {
            audience.silence = silence;
            audience.perhaps_mailed.extend(mail.everyone);
        }
    }
    for (address, _) in &audience.mailed {
        audience.perhaps_mailed.remove(address);
    }
    audience
}

/// A server that does not name the login's addresses is taken to know them all.
fn knows(scheduling: &Scheduling, address: &str) -> bool {
    scheduling.addresses.is_empty() || scheduling.addresses.contains(&address.to_lowercase())
}
