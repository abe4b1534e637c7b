//! A request to answer an invitation.

use jiff::ZonedDateTime;
use orga_api::Result;
use orga_api::calendar_write::{self, Respond};
use orga_ical::{Answer, Scope};
use serde_json::{Value, json};

use crate::{Target, canonical, times};

/// A `respond` that was checked.
#[derive(Debug)]
pub struct Response {
    target: Target,
    answer: Answer,
    /// What is asked for, apart from the account and a dry run.
    pub canonical: Value,
}

impl Response {
    /// Checks the request. `now` is in the configured zone.
    pub fn check(request: &Respond, now: &ZonedDateTime) -> Result<Self> {
        let context = times::context(now, request.timezone.as_ref(), None);
        let occurrence = request.occurrence.as_ref();
        let occurrence = occurrence.map(|time| times::moment("occurrence", time, &context));
        let occurrence = occurrence.transpose()?;
        Ok(Self {
            target: Target {
                collection: request.collection.clone(),
                uid: request.uid.clone(),
                etag: None,
                scope: occurrence.map_or(Scope::Series, Scope::Occurrence),
                context,
            },
            answer: match request.answer {
                calendar_write::Answer::Accept => Answer::Accepted,
                calendar_write::Answer::Tentative => Answer::Tentative,
                calendar_write::Answer::Decline => Answer::Declined,
            },
            canonical: canonical::without_empty(json!({
                "collection": request.collection,
                "uid": request.uid,
                "occurrence": occurrence.map(|start| canonical::moment(start, now.time_zone())),
                "answer": request.answer,
            })),
        })
    }

    /// A stored item with the answer of the owner, who has these addresses.
    pub fn apply(&self, item: &[u8], owner: &[String]) -> Result<Vec<u8>> {
        let Target { uid, context, .. } = &self.target;
        let occurrence = match self.target.scope {
            Scope::Occurrence(start) => Some(start),
            _ => None,
        };
        orga_ical::respond(item, uid, occurrence, self.answer, owner, context)
            .map_err(|error| self.target.explain(error))
    }
}
