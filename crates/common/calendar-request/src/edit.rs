//! A request to change or delete an event.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use orga_api::calendar::{CollectionPath, Uid, format_duration};
use orga_api::calendar_write::{Delete, Field, Tag, Update};
use orga_api::value::{Time, invalid};
use orga_api::{Error, Result};
use orga_ical::{Change, Changes, Context, EditError, End, Moment, NewEvent, Scope};
use serde_json::{Value, json};

use crate::{canonical, explain, guests, times};

/// The event that a request means, and which part of it.
#[derive(Clone, Debug)]
pub struct Target {
    pub collection: CollectionPath,
    pub uid: Uid,
    /// The version that the caller has seen.
    pub etag: Option<Tag>,
    pub scope: Scope,
    pub context: Context,
}

impl Target {
    /// As [`explain`], with a better hint where the request allows one.
    pub fn explain(&self, error: EditError) -> Error {
        match (error, self.scope) {
            // Taking the day's only occurrence would be a guess: another may have been moved there.
            (
                EditError::NoSuchOccurrence,
                Scope::Occurrence(Moment::Date(_)) | Scope::Following(Moment::Date(_)),
            ) => explain(error).hint(
                "A date alone names an occurrence only in an all-day series. Give the \
                 `occurrence` that `events` shows, with its time of day if it has one.",
            ),
            _ => explain(error),
        }
    }
}

/// An `update` or `delete` that was checked.
#[derive(Clone, Debug)]
pub struct Edit {
    pub target: Target,
    /// `None` deletes.
    pub changes: Option<Changes>,
    /// Whether it is to wait for an owner.
    pub is_proposed: bool,
}

impl Edit {
    /// Checks an `update`. `now` is in the configured zone.
    pub fn check_update(request: &Update, now: &ZonedDateTime) -> Result<Self> {
        let context = times::context(
            now,
            request.timezone.as_ref(),
            request.end_timezone.as_ref(),
        );
        let occurrence = request.occurrence.as_ref();
        let scope = scope(occurrence, request.following, request.series, &context)?;
        let changes = changes(request, &context)?;
        if matches!(scope, Scope::Occurrence(_)) && changes.rrule != Change::Keep {
            return Err(explain(EditError::RuleOnOccurrence).hint("Add --following."));
        }
        check_by_building(&changes, &context)?;
        let target = Target {
            collection: request.collection.clone(),
            uid: request.uid.clone(),
            etag: request.etag.clone(),
            scope,
            context,
        };
        Ok(Self {
            target,
            changes: Some(changes),
            is_proposed: request.propose,
        })
    }

    /// Checks a `delete`. `now` is in the configured zone.
    pub fn check_delete(request: &Delete, now: &ZonedDateTime) -> Result<Self> {
        let context = times::context(now, request.timezone.as_ref(), None);
        let occurrence = request.occurrence.as_ref();
        let target = Target {
            collection: request.collection.clone(),
            uid: request.uid.clone(),
            etag: request.etag.clone(),
            scope: scope(occurrence, request.following, request.series, &context)?,
            context,
        };
        Ok(Self {
            target,
            changes: None,
            is_proposed: request.propose,
        })
    }

    /// What is asked for, apart from the account and a dry run. Times are in the `configured` zone,
    /// unless the event is to be stored in another.
    pub fn canonical(&self, configured: &TimeZone) -> Value {
        let target = &self.target;
        let changes = self.changes.clone().unwrap_or_default();
        let new_zone = changes.rezone.then_some(&target.context.zone);
        let moment = |moment| canonical::moment(moment, new_zone.unwrap_or(configured));
        let occurrence = match target.scope {
            Scope::Occurrence(start) | Scope::Following(start) => Some(start),
            Scope::Single | Scope::Series => None,
        };
        let (end, duration) = match changes.end {
            Some(End::At(end)) => (Some(end), None),
            Some(End::After(length)) => (None, Some(length)),
            None => (None, None),
        };
        let end_zone = target.context.end_zone.as_ref();
        let end =
            end.map(|end| canonical::moment(end, end_zone.or(new_zone).unwrap_or(configured)));
        let cleared = [
            ("description", changes.description == Change::Clear),
            ("location", changes.location == Change::Clear),
            ("reminders", changes.reminders.as_deref() == Some(&[])),
            ("rrule", changes.rrule == Change::Clear),
            ("transparent", changes.transparent == Some(false)),
        ];
        let cleared = cleared.iter().filter(|(_, is_cleared)| *is_cleared);
        canonical::without_empty(json!({
            "collection": target.collection,
            "uid": target.uid,
            "etag": target.etag,
            "occurrence": occurrence.map(moment),
            "following": matches!(target.scope, Scope::Following(_)),
            "series": target.scope == Scope::Series,
            "summary": changes.summary,
            "start": changes.start.map(moment),
            "end": end,
            "duration": duration.map(format_duration),
            "timezone": new_zone.and_then(TimeZone::iana_name),
            "end_timezone": end_zone.and_then(TimeZone::iana_name),
            "location": text(&changes.location),
            "description": text(&changes.description),
            "rrule": text(&changes.rrule).as_deref().map(canonical::rule),
            "reminder": changes.reminders.as_deref().map(canonical::reminders),
            "transparent": changes.transparent,
            "clear": cleared.map(|(name, _)| *name).collect::<Vec<_>>(),
            "guest": guests::canonical(&changes.guests.added),
            "remove_guest": changes.guests.removed,
            "propose": self.is_proposed,
        }))
    }
}

fn scope(
    occurrence: Option<&Time>,
    following: bool,
    series: bool,
    context: &Context,
) -> Result<Scope> {
    let start = occurrence.map(|time| times::moment("occurrence", time, context));
    match (start.transpose()?, following, series) {
        (Some(_), _, true) => Err(invalid("give an occurrence or the series, not both")),
        (None, true, _) => Err(invalid("`following` needs the occurrence to start from")),
        (Some(start), true, false) => Ok(Scope::Following(start)),
        (Some(start), false, false) => Ok(Scope::Occurrence(start)),
        (None, false, true) => Ok(Scope::Series),
        (None, false, false) => Ok(Scope::Single),
    }
}

fn changes(request: &Update, context: &Context) -> Result<Changes> {
    let start = request.start.as_ref();
    let start = (start.map(|time| times::moment("start", time, context))).transpose()?;
    let rule = request.rrule.as_deref().map(orga_ical::normalize_rule);
    let rule = rule.transpose().map_err(|error| explain(error.into()))?;
    let reminders = request.reminder.as_deref().map(times::reminders);
    let text = |field, given: Option<&str>| -> Result<Change> {
        Ok(match or_cleared(request, field, given)? {
            None => Change::Keep,
            Some("") => Change::Clear,
            Some(text) => Change::Set(text.to_owned()),
        })
    };
    Ok(Changes {
        summary: request.summary.as_deref().map(str::to_owned),
        start,
        end: times::end(start, request.end.as_ref(), request.duration, context)?,
        rezone: request.timezone.is_some() && matches!(start, Some(Moment::Instant(_))),
        location: text(Field::Location, request.location.as_deref())?,
        description: text(Field::Description, request.description.as_deref())?,
        rrule: text(Field::Rrule, rule.as_deref())?,
        reminders: or_cleared(request, Field::Reminders, reminders)?,
        transparent: or_cleared(request, Field::Transparent, request.transparent)?,
        guests: guests::check(&request.guest, &request.remove_guest, request.propose)?,
    })
}

/// The value that was given, or the empty one if the field is to be cleared.
fn or_cleared<T: Default>(request: &Update, field: Field, given: Option<T>) -> Result<Option<T>> {
    match (request.clear.contains(&field), given) {
        (false, given) => Ok(given),
        (true, None) => Ok(Some(T::default())),
        (true, Some(_)) => {
            let name = format!("{field:?}").to_lowercase();
            Err(invalid(format!("`{name}` is both given and cleared")))
        }
    }
}

/// Builds an event of the changes alone, to find the errors that do not depend on the stored one.
fn check_by_building(changes: &Changes, context: &Context) -> Result<()> {
    if *changes == Changes::default() {
        return Err(explain(EditError::NoChanges));
    }
    let event = NewEvent {
        uid: "trial".to_owned(),
        summary: changes.summary.clone().unwrap_or_default(),
        start: (changes.start).unwrap_or(Moment::Instant(Timestamp::UNIX_EPOCH)),
        end: changes.start.and(changes.end),
        location: text(&changes.location),
        description: text(&changes.description),
        // Whether it fits the start depends on the zone that the stored event has.
        rrule: None,
        reminders: changes.reminders.clone().unwrap_or_default(),
        transparent: false,
        guests: Vec::new(),
    };
    orga_ical::create(&event, context)
        .map(drop)
        .map_err(explain)
}

fn text(change: &Change) -> Option<String> {
    match change {
        Change::Set(text) => Some(text.clone()),
        Change::Keep | Change::Clear => None,
    }
}
