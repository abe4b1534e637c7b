//! Sample states for tests.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, ZonedDateTime};

use super::*;
use crate::schedule;

/// The default rules, with these lines of `[outbox]` on top.
pub(crate) fn pace(lines: &str) -> Pace {
    let account = "host = 'h'\nuser = 'u'\nfrom = 'robin@home.example'";
    let config = orga_config::Config::parse(&format!(
        "[mail.main]\n{account}\n[outbox]\n{account}\n{lines}"
    ));
    config.unwrap().outbox.unwrap().pace().unwrap()
}

/// A local time in Berlin.
pub(crate) fn berlin(time: &str) -> ZonedDateTime {
    let zone = TimeZone::get("Europe/Berlin").unwrap();
    zone.to_zoned_datetime(time.parse::<DateTime>().unwrap())
        .unwrap()
}

impl SequenceState {
    /// Approves, for 21 days, three steps to each `NAME@NAME.example`. The Message-IDs are
    /// `<SEQUENCE.NAME.STEP@home.example>`.
    pub(crate) fn approve(&mut self, id: &str, names: &[&str], time: &str) {
        let row = |name: &&str| Row {
            id: name.parse().unwrap(),
            to: format!("{name}@{name}.example"),
            subject: format!("A spam filter for {name}'s office"),
            message_ids: Vec::from_iter(
                (0..3).map(|step| format!("<{id}.{name}.{step}@home.example>")),
            ),
            sent: Vec::new(),
            state: RowState::Pending,
            deferrals: 0,
            because_of: None,
        };
        let now = berlin(time).timestamp();
        let sequence = Sequence {
            id: id.parse().unwrap(),
            not_before: now,
            expires: now
                .checked_add(SignedDuration::from_hours(21 * 24))
                .unwrap(),
            follow_ups_only: false,
            halts: Vec::new(),
            rows: names.iter().map(row).collect(),
        };
        self.add(sequence, now).unwrap();
    }

    /// A tick at a server that accepts everything: `NAME STEP`, or why nothing went.
    pub(crate) fn tick(&mut self, pace: &Pace, now: &ZonedDateTime) -> Result<String, TickResult> {
        let due = schedule::next(self, pace, now)?;
        assert!(self.claim(&due, now.timestamp(), pace.gap_seconds[1]));
        self.record_outcome(&due, &Outcome::Accepted, pace);
        Ok(format!("{} {}", self.row(due.at).id, due.step + 1))
    }
}
