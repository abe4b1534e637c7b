//! Calendar items for tests.

use std::fmt;

/// An event called "Meeting", on 1 September 2026 from 10:00 to 11:00 UTC.
pub fn event(uid: &str) -> Event {
    Event(Vec::new())
        .set("UID", uid)
        .set("DTSTAMP", "20260101T000000Z")
        .summary("Meeting")
        .at("20260901T100000Z", "20260901T110000Z")
}

/// A whole `.ics` file around these components: [`Event`]s, or any text.
pub fn ics(components: impl IntoIterator<Item = impl ToString>) -> String {
    let components: Vec<_> = components
        .into_iter()
        .map(|part| part.to_string().trim().to_owned())
        .collect();
    let lines = components.join("\n");
    let text = format!(
        "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Orga//Tests//EN\n{lines}\nEND:VCALENDAR\n"
    );
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

/// A VEVENT being built. Values go out exactly as given, so times are in iCalendar's form.
#[derive(Clone)]
pub struct Event(Vec<String>);

impl Event {
    pub fn summary(self, summary: &str) -> Self {
        self.set("SUMMARY", summary)
    }

    /// In UTC with a `Z`, and floating without.
    pub fn at(self, start: &str, end: &str) -> Self {
        self.span("", start, end)
    }

    /// In a zone, by its TZID.
    pub fn in_zone(self, zone: &str, start: &str, end: &str) -> Self {
        self.span(&format!(";TZID={zone}"), start, end)
    }

    /// From one date up to, and not including, another.
    pub fn all_day(self, start: &str, end: &str) -> Self {
        self.span(";VALUE=DATE", start, end)
    }

    pub fn repeating(self, rule: &str) -> Self {
        self.set("RRULE", rule)
    }

    /// Sets a property, which may have parameters, in place of any with that name.
    pub fn set(self, property: &str, value: &str) -> Self {
        self.without(name_of(property))
            .line(&format!("{property}:{value}"))
    }

    /// Adds a line, or several, such as an attendee or a whole alarm.
    pub fn line(mut self, line: &str) -> Self {
        self.0.push(line.to_owned());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|line| name_of(line) != name);
        self
    }

    fn span(self, parameters: &str, start: &str, end: &str) -> Self {
        self.set(&format!("DTSTART{parameters}"), start)
            .set(&format!("DTEND{parameters}"), end)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "BEGIN:VEVENT\n{}\nEND:VEVENT", self.0.join("\n"))
    }
}

fn name_of(line: &str) -> &str {
    line.split([';', ':']).next().unwrap()
}
