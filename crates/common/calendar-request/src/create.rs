//! A request to create an event.

use jiff::ZonedDateTime;
use orga_api::calendar_write::Create;
use orga_api::{Code, Result};
use orga_ical::{Context, Item, NewEvent};
use serde_json::{Value, json};

use crate::{canonical, explain, times};

/// A `create` that was checked.
#[derive(Debug)]
pub struct Creation {
    event: NewEvent,
    context: Context,
    /// What is asked for, apart from the account, the key and a dry run.
    pub canonical: Value,
}

impl Creation {
    /// Checks the request by building its event. `now` is in the configured zone.
    pub fn check(request: &Create, now: &ZonedDateTime) -> Result<Self> {
        let context = times::context(now, request.timezone.as_ref());
        let start = times::moment("start", &request.start, &context)?;
        let event = NewEvent {
            uid: "trial".to_owned(),
            summary: request.summary.to_string(),
            start,
            end: times::end(
                Some(start),
                request.end.as_ref(),
                request.duration,
                &context,
            )?,
            location: request.location.as_deref().map(str::to_owned),
            description: request.description.as_deref().map(str::to_owned),
            rrule: request.rrule.as_deref().map(str::to_owned),
            reminders: times::reminders(&request.reminder),
            transparent: request.transparent,
        };

        // Parsing the built event gives it with its defaults, and with the rule fitted to the start.
        let zone = &context.zone;
        let item = Item::parse(orga_ical::create(&event, &context).map_err(explain)?).ok();
        let built = item.as_ref().and_then(|item| item.overview(zone));
        let built = built.ok_or_else(|| Code::Internal.because("a new event is unreadable"))?;
        let canonical = canonical::without_empty(json!({
            "collection": request.collection,
            "summary": event.summary,
            "start": canonical::moment(built.main.start, zone),
            "end": canonical::moment(built.main.end, zone),
            "timezone": zone.iana_name().filter(|_| !built.main.is_all_day()),
            "location": event.location,
            "description": event.description,
            "rrule": built.main.rrule.map(canonical::rule),
            "reminder": canonical::reminders(&event.reminders),
            "transparent": event.transparent,
        }));
        Ok(Self {
            event,
            context,
            canonical,
        })
    }

    /// The item to store.
    pub fn item(&self, uid: &str) -> Result<Vec<u8>> {
        let event = NewEvent {
            uid: uid.to_owned(),
            ..self.event.clone()
        };
        orga_ical::create(&event, &self.context).map_err(explain)
    }
}
