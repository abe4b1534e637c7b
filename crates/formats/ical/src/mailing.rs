//! Whom a server that schedules (RFC 6638) mails when an item goes from one version to the next.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;

use crate::details::{Answer, Person, Status};
use crate::expand::Occurrence;
use crate::inspect::{is_among, is_named};
use crate::item::{Item, Overview};
use crate::line::Line;
use crate::time::Moment;

/// What a mail about a meeting tells its reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Notice {
    /// They are invited.
    Invitation,
    /// What they are invited to has changed.
    Update,
    /// They are no longer invited.
    Cancellation,
    /// A guest has answered them.
    Reply,
}

/// Who hears of one write. Addresses are in lower case.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mailing {
    /// The owner's address in the meeting. A server sends only if it knows that as the login's.
    pub sender: Option<String>,
    /// Those for whom something changes.
    pub notices: BTreeMap<String, Notice>,
    /// The others whom a server may mail. RFC 6638 leaves it free to tell guests of any change.
    pub possible: BTreeSet<String>,
    /// All whom either version names, for a server that follows no standard.
    pub everyone: BTreeSet<String>,
}

/// The mail for a write of the event with this UID. A version is `None` where there is no item.
pub fn mailing(
    before: Option<&[u8]>,
    after: Option<&[u8]>,
    uid: &str,
    owner: &[String],
) -> Mailing {
    let mut everyone = BTreeSet::new();
    let mut left_to_clients = BTreeSet::new();
    for line in before.into_iter().chain(after).flat_map(people) {
        let agent = line.parameter("SCHEDULE-AGENT");
        if agent.is_some_and(|agent| !agent.eq_ignore_ascii_case("SERVER")) {
            left_to_clients.insert(address(&Person::read(&line)));
        }
        everyone.insert(address(&Person::read(&line)));
    }
    let items = [before, after].map(|source| Item::parse(source?).ok());
    let [before, after] = items
        .each_ref()
        .map(|item| Meeting::of(item.as_ref()?, uid));

    let mut mailing = match after.as_ref().or(before.as_ref()) {
        Some(meeting) if is_among(&meeting.organizer, owner) => {
            let guests = everyone.iter().filter(|one| **one != meeting.organizer);
            let notice = |guest: &String| Some((guest.clone(), notice(&before, &after, guest)?));
            Mailing {
                sender: Some(meeting.organizer.clone()),
                notices: guests.filter_map(notice).collect(),
                possible: everyone.clone(),
                ..Mailing::default()
            }
        }
        Some(meeting) => reply(&before, &after, meeting, owner, &everyone),
        None => Mailing {
            possible: everyone.clone(),
            ..Mailing::default()
        },
    };
    (mailing.notices).retain(|address, _| !left_to_clients.contains(address));
    (mailing.possible).retain(|one| !mailing.notices.contains_key(one) && !is_among(one, owner));
    everyone.retain(|one| mailing.notices.contains_key(one) || !is_among(one, owner));
    Mailing {
        everyone,
        ..mailing
    }
}

/// Those of whom the server has noted in a stored item that it could not reach them.
pub fn undelivered(source: &[u8]) -> BTreeSet<String> {
    let has_failed = |line: &Line| {
        (line.parameter("SCHEDULE-STATUS")).is_some_and(|code| code.starts_with(['3', '5']))
    };
    let failed = people(source).filter(has_failed);
    failed.map(|line| address(&Person::read(&line))).collect()
}

/// The lines that name someone, in any component.
fn people(source: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let names_someone = |line: &Line| {
        ["ATTENDEE", "ORGANIZER"]
            .iter()
            .any(|name| is_named(line.text(), name))
    };
    Line::split(source).filter(names_someone)
}

fn address(person: &Person) -> String {
    person.address.to_ascii_lowercase()
}

fn notice(before: &Option<Meeting>, after: &Option<Meeting>, guest: &str) -> Option<Notice> {
    match [before, after].map(|meeting| meeting.as_ref()?.as_seen_by(guest)) {
        [before, after] if before == after => None,
        [None, _] => Some(Notice::Invitation),
        [_, None] => Some(Notice::Cancellation),
        _ => Some(Notice::Update),
    }
}

/// In someone else's meeting, only the organizer hears from the owner. Deleting it declines it.
fn reply(
    before: &Option<Meeting>,
    after: &Option<Meeting>,
    meeting: &Meeting,
    owner: &[String],
    everyone: &BTreeSet<String>,
) -> Mailing {
    let attendees = BTreeSet::from_iter(meeting.parts().flat_map(|part| part.answers.keys()));
    let own = Vec::from_iter(attendees.iter().filter(|one| is_among(one, owner)));
    let is_answered = |own: &&str| match (before, after) {
        (Some(before), Some(after)) => before.answers_of(own) != after.answers_of(own),
        (None, Some(after)) => after.parts().any(|part| {
            (part.answers.get(*own)).is_some_and(|answer| *answer != Answer::NeedsAction)
        }),
        (_, None) => true,
    };
    let answered = own.iter().map(|own| own.as_str()).find(is_answered);
    let is_no_fellow_guest = |one: &&String| **one == meeting.organizer || !attendees.contains(one);
    Mailing {
        sender: answered.map(str::to_owned),
        notices: BTreeMap::from_iter(answered.map(|_| (meeting.organizer.clone(), Notice::Reply))),
        possible: everyone
            .iter()
            .filter(is_no_fellow_guest)
            .cloned()
            .collect(),
        ..Mailing::default()
    }
}

/// An event that has an organizer.
struct Meeting<'a> {
    organizer: String,
    overview: Overview<'a>,
    master: Option<Part<'a>>,
    overrides: Vec<Part<'a>>,
}

/// A series, or one changed occurrence.
struct Part<'a> {
    original_start: Option<Moment>,
    facts: Facts<'a>,
    /// By attendee.
    answers: BTreeMap<String, Answer>,
}

/// What guests are told of. Reminders and the like are the organizer's own business.
#[derive(Clone, Copy, PartialEq)]
struct Facts<'a> {
    start: Moment,
    seconds: i64,
    texts: [&'a Option<String>; 3],
    status: Option<Status>,
}

/// A series' rule, its added dates and its deleted ones.
type Dates<'a> = (Option<&'a str>, &'a [Moment], &'a [Moment]);

/// A meeting as one guest's calendar has it.
#[derive(PartialEq)]
struct GuestsCopy<'a> {
    series: Option<(Facts<'a>, Dates<'a>)>,
    /// By original start, the occurrences that differ from the series. `None` leaves one out.
    exceptions: Vec<(Option<Moment>, Option<Facts<'a>>)>,
}

impl<'a> Meeting<'a> {
    fn of(item: &'a Item, uid: &str) -> Option<Self> {
        let overview = (item.overviews(&TimeZone::UTC)).find(|one| one.main.uid == uid)?;
        Some(Self {
            organizer: address(overview.main.details.organizer.as_ref()?),
            master: overview.has_master.then(|| Part::of(&overview.main)),
            overrides: overview.changed.iter().map(Part::of).collect(),
            overview,
        })
    }

    fn parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.master.iter().chain(&self.overrides)
    }

    /// `None` if they are not invited to any of it.
    fn as_seen_by(&self, guest: &str) -> Option<GuestsCopy<'_>> {
        let facts = |part: &Part<'a>| part.answers.contains_key(guest).then_some(part.facts);
        let series = self.master.as_ref().and_then(facts);
        let exceptions = self.overrides.iter().filter_map(|part| {
            let usual =
                (series.zip(part.original_start)).map(|(facts, start)| Facts { start, ..facts });
            (facts(part) != usual).then(|| (part.original_start, facts(part)))
        });
        let Overview {
            main,
            listed,
            deleted,
            ..
        } = &self.overview;
        let copy = GuestsCopy {
            series: series.map(|facts| (facts, (main.rrule, &listed[..], &deleted[..]))),
            exceptions: exceptions.collect(),
        };
        (copy.series.is_some() || !copy.exceptions.is_empty()).then_some(copy)
    }

    /// A guest's answer to the series, and to each occurrence for which it is another.
    fn answers_of(&self, guest: &str) -> Vec<(Option<Moment>, Option<Answer>)> {
        let answer = |part: &Part| part.answers.get(guest).copied();
        let usual = self.master.as_ref().and_then(answer);
        let differing = self.overrides.iter().filter(|part| answer(part) != usual);
        let differing = differing.map(|part| (part.original_start, answer(part)));
        let deleted = self
            .overview
            .deleted
            .iter()
            .map(|start| (Some(*start), None));
        [(None, usual)]
            .into_iter()
            .chain(differing)
            .chain(deleted)
            .collect()
    }
}

impl<'a> Part<'a> {
    fn of(occurrence: &Occurrence<'a>) -> Self {
        let details = occurrence.details;
        let [start, end] = [occurrence.start, occurrence.end]
            .map(|moment| moment.timestamp(&TimeZone::UTC).as_second());
        let answer = |one: &Person| (address(one), one.answer.unwrap_or(Answer::NeedsAction));
        Self {
            original_start: occurrence.original_start,
            facts: Facts {
                start: occurrence.start,
                seconds: end - start,
                texts: [&details.summary, &details.location, &details.description],
                status: details.status,
            },
            answers: details.attendees.iter().map(answer).collect(),
        }
    }
}
