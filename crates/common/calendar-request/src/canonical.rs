//! The canonical form of a request. Hashes of it are kept, so it is a stored format.

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use orga_api::calendar::format_duration;
use orga_api::value::format_time;
use orga_ical::Moment;
use serde_json::Value;

/// An object without what is null, false or empty, since that is the same as not given.
pub(crate) fn without_empty(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| match value {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            _ => true,
        });
    }
    object
}

/// A date, or a time with the offset that `zone` has then.
pub fn moment(moment: Moment, zone: &TimeZone) -> String {
    match moment {
        Moment::Date(date) => date.to_string(),
        Moment::Instant(instant) => format_time(instant, zone),
    }
}

pub(crate) fn reminders(reminders: &[SignedDuration]) -> Vec<String> {
    reminders.iter().copied().map(format_duration).collect()
}

/// A checked rule with its parts and their values in order, and without default parts.
pub(crate) fn rule(rule: &str) -> String {
    let mut parts: Vec<String> = (rule.split(';').filter_map(|part| part.split_once('=')))
        .filter(|part| !matches!(part, ("INTERVAL", "1") | ("WKST", "MO")))
        .map(|(name, values)| {
            let mut values: Vec<&str> = values.split(',').collect();
            values.sort_unstable();
            values.dedup();
            format!("{name}={}", values.join(","))
        })
        .collect();
    parts.sort_by_cached_key(|part| (!part.starts_with("FREQ="), part.clone()));
    parts.join(";")
}
