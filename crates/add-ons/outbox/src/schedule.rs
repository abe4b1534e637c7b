//! Which message is next, and whether it may go now. No I/O: the clock is an argument.

use jiff::civil::{Date, Time, Weekday};
use jiff::{Timestamp, ZonedDateTime};
use orga_api::outbox::TickResult;
use orga_config::Pace;

use crate::state::{Due, Row, SequenceState};

/// Each failure in a row doubles the gap, so that an outage does not fail a whole batch.
const MOST_DOUBLINGS: u8 = 8;

/// The message to send, or why there is none.
pub(crate) fn next(
    state: &SequenceState,
    pace: &Pace,
    now: &ZonedDateTime,
) -> Result<Due, TickResult> {
    let day_of = |moment: &Timestamp| now.time_zone().to_datetime(*moment).date();
    let waiting = state.rows().filter_map(|(at, row)| {
        let sequence = &state.sequences[at.sequence];
        let step = sequence.next_step(row)?;
        let is_approved = (sequence.not_before..sequence.expires).contains(&now.timestamp());
        let is_due = step == 0 || follow_up_day(row, pace, day_of)? <= now.date();
        (is_approved && is_due).then_some((at, row, step))
    });
    // Follow-ups first, and a row that the server has deferred behind the others.
    let first = waiting.min_by_key(|(_, row, step)| (*step == 0, row.deferrals));
    let (at, row, step) = first.ok_or(TickResult::NothingDue)?;

    if !is_open(pace, now) {
        return Err(TickResult::WindowClosed);
    }
    let sent = state
        .rows()
        .flat_map(|(_, row)| row.sent.iter().enumerate());
    let today = Vec::from_iter(sent.filter(|(_, moment)| day_of(moment) == now.date()));
    let first_messages = today.iter().filter(|(step, _)| *step == 0).count();
    if today.len() >= pace.messages_per_day
        || step == 0 && first_messages >= pace.first_messages_per_day
    {
        return Err(TickResult::DailyCap);
    }
    if is_pausing(state, pace, now.timestamp()) {
        return Err(TickResult::Gap);
    }
    Ok(Due {
        at,
        step,
        message_id: row.message_ids[step].clone(),
    })
}

/// In local time, whatever the length of the day.
fn is_open(pace: &Pace, now: &ZonedDateTime) -> bool {
    let time_of_day = now.time().duration_since(Time::midnight());
    pace.days.contains(now.weekday())
        && (pace.window.from..pace.window.until).contains(&time_of_day)
}

fn is_pausing(state: &SequenceState, pace: &Pace, now: Timestamp) -> bool {
    let [shortest, longest] = pace.gap_seconds;
    state.shared.pause.is_some_and(|pause| {
        // The configuration may have changed since the pause was drawn.
        let seconds = i64::from(pause.seconds.clamp(shortest, longest));
        now.duration_since(pause.from).as_secs()
            < seconds << state.shared.consecutive_failures.min(MOST_DOUBLINGS)
    })
}

/// The day from which a row's next follow-up is due. After one that went late, the next keeps its
/// distance. `None` if `follow_up_days` no longer has it.
fn follow_up_day(row: &Row, pace: &Pace, day_of: impl Fn(&Timestamp) -> Date) -> Option<Date> {
    let after_first = |step: usize| match step {
        0 => Some(0),
        _ => pace.follow_up_days.get(step - 1).copied(),
    };
    let wait = after_first(row.sent.len())?;
    let from = |(step, sent)| business_days_after(day_of(sent), wait - after_first(step)?);
    row.sent.iter().enumerate().map(from).max()?
}

pub(crate) fn business_days_after(day: Date, count: u8) -> Option<Date> {
    let later = std::iter::successors(day.tomorrow().ok(), |day| day.tomorrow().ok());
    let business =
        later.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday));
    std::iter::once(day).chain(business).nth(count.into())
}

#[cfg(test)]
mod tests;
