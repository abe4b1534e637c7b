//! A request to create an event.

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use orga_api::calendar_write::Create;
use orga_api::{Code, Result};
use orga_ical::{Context, EditError, Item, NewEvent, Person};
use serde_json::{Value, json};

use crate::{canonical, explain, guests, times};

/// A `create` that was checked.
#[derive(Debug)]
pub struct Creation {
    event: NewEvent,
    guests: Vec<Person>,
    context: Context,
    /// What is asked for, apart from the account, the key and a dry run.
    pub canonical: Value,
}

impl Creation {
    /// Checks the request by building its event. `now` is in the configured zone.
    pub fn check(request: &Create, now: &ZonedDateTime) -> Result<Self> {
        let context = times::context(
            now,
            request.timezone.as_ref(),
            request.end_timezone.as_ref(),
        );
        let guests = guests::check(&request.guest, &[], request.propose)?.added;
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
            guests: Vec::new(),
        };

        // Parsing the built event gives it with its defaults, and with the rule fitted to the start.
        let zone = &context.zone;
        let end_zone = context.end_zone.as_ref().filter(|own| *own != zone);
        let item = Item::parse(orga_ical::create(&event, &context).map_err(explain)?).ok();
        let built = item.as_ref().and_then(|item| item.overview(zone));
        let built = built.ok_or_else(|| Code::Internal.because("a new event is unreadable"))?;
        let canonical = canonical::without_empty(json!({
            "collection": request.collection,
            "summary": event.summary,
            "start": canonical::moment(built.main.start, zone),
            "end": canonical::moment(built.main.end, end_zone.unwrap_or(zone)),
            "timezone": zone.iana_name().filter(|_| !built.main.is_all_day()),
            "end_timezone": end_zone.and_then(TimeZone::iana_name),
            "location": event.location,
            "description": event.description,
            "rrule": built.main.rrule.map(canonical::rule),
            "reminder": canonical::reminders(&event.reminders),
            "transparent": event.transparent,
            "guest": guests::canonical(&guests),
            "propose": request.propose,
        }));
        Ok(Self {
            event,
            guests,
            context,
            canonical,
        })
    }

    /// Names the owner's address, under which any guests are invited.
    pub fn organized_by(mut self, organizer: Option<String>) -> Result<Self> {
        let is_organizer = |guest: &Person| {
            organizer
                .iter()
                .any(|own| own.eq_ignore_ascii_case(&guest.address))
        };
        if self.guests.iter().any(is_organizer) {
            return Err(explain(EditError::OrganizerAsGuest));
        }
        if organizer.is_none() && !self.guests.is_empty() {
            return Err(explain(EditError::NoOrganizer));
        }
        self.context.organizer = organizer;
        Ok(self)
    }

    /// The item to store.
    pub fn item(&self, uid: &str) -> Result<Vec<u8>> {
        let event = NewEvent {
            uid: uid.to_owned(),
            guests: self.guests.clone(),
            ..self.event.clone()
        };
        orga_ical::create(&event, &self.context).map_err(explain)
    }
}
