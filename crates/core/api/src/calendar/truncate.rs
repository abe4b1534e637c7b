//! Bounds on what a reply repeats of an event, which a stranger may have written.

use super::fields::MaxChars;
use super::reply::Content;
use crate::calendar_write::Snapshot;
use crate::value::{cut, cut_list};

/// A longer rule is left out, since a part of it would mean something else.
const MAX_RULE_BYTES: usize = 2000;
const MAX_REMINDERS: usize = 50;
/// Of the changed occurrences of a series, and again of the deleted ones.
const MAX_EXCEPTIONS: usize = 200;

impl Content {
    /// Cuts each text to `max_chars`, and says whether anything was left out. A list of people
    /// counts as one text.
    pub fn truncate(&mut self, max_chars: MaxChars) -> bool {
        let (max_chars, chars) = (max_chars.get(), |person: &String| person.chars().count());
        cut(&mut self.summary, max_chars)
            | cut(&mut self.location, max_chars)
            | cut(&mut self.description, max_chars)
            | drop_long_url(&mut self.url, max_chars)
            | cut(&mut self.organizer, max_chars)
            | cut_list(&mut self.attendees, max_chars, chars)
            | cut_list(&mut self.declined, max_chars, chars)
            | drop_long_rule(&mut self.rrule)
            | keep_last(&mut self.reminders, MAX_REMINDERS)
    }
}

impl Snapshot {
    /// Cuts each text to `max_chars`, and sets `truncated` if anything was left out.
    pub fn truncate(&mut self, max_chars: MaxChars) {
        self.truncated = cut(&mut self.summary, max_chars.get())
            | cut(&mut self.location, max_chars.get())
            | cut(&mut self.description, max_chars.get())
            | cut(&mut self.organizer, max_chars.get())
            | cut_list(&mut self.attendees, max_chars.get(), |one| {
                one.chars().count()
            })
            | drop_long_rule(&mut self.rrule)
            | keep_last(&mut self.reminders, MAX_REMINDERS)
            | keep_last(&mut self.changed, MAX_EXCEPTIONS)
            | keep_last(&mut self.deleted, MAX_EXCEPTIONS);
        for occurrence in &mut self.changed {
            occurrence.truncate(max_chars);
            self.truncated |= occurrence.truncated;
        }
    }
}

/// A part of a link would lead somewhere else.
fn drop_long_url(url: &mut String, max_chars: usize) -> bool {
    let is_long = url.chars().count() > max_chars;
    if is_long {
        *url = String::new();
    }
    is_long
}

fn drop_long_rule(rule: &mut Option<String>) -> bool {
    rule.take_if(|rule| rule.len() > MAX_RULE_BYTES).is_some()
}

fn keep_last<T>(list: &mut Vec<T>, most: usize) -> bool {
    let surplus = list.len().saturating_sub(most);
    *list = list.split_off(surplus);
    surplus > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_cut_by_characters_and_people_stay_whole() {
        let mut content = Content {
            summary: "ä".repeat(2000),
            attendees: vec!["a@example.org".into()],
            ..Content::default()
        };
        assert!(!content.truncate(MaxChars::default()));

        content.summary.push('ö');
        content.attendees.insert(0, "x".repeat(2001));
        assert!(content.truncate(MaxChars::default()));
        assert_eq!(content.summary, "ä".repeat(2000));
        assert_eq!(content.attendees, ["a@example.org"]);
    }

    #[test]
    fn a_series_keeps_its_latest_exceptions_and_reports_a_cut_in_any() {
        let exception = |description| Snapshot {
            description,
            ..Snapshot::default()
        };
        let mut series = Snapshot {
            changed: vec![exception("x".repeat(2001))],
            ..Snapshot::default()
        };
        series.truncate(MaxChars::default());
        assert!(series.truncated && series.changed[0].description.len() == 2000);

        series.deleted = (0..201).map(|day| day.to_string()).collect();
        series.truncate(MaxChars::default());
        assert!(series.truncated && series.deleted.len() == 200 && series.deleted[0] == "1");
    }
}
