//! A zone from a calendar's own `VTIMEZONE`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use jiff::civil::{DateTime, date};
use jiff::tz::{Offset, TimeZone};

use crate::budget::Budget;
use crate::document::Component;
use crate::rule::{Recurrence, Rule};
use crate::time::{Frame, Time};

/// Rules are followed between these years. Outlook starts its rules in 1601.
const FIRST: DateTime = date(1900, 1, 1).at(0, 0, 0, 0);
const LAST: DateTime = date(2200, 1, 1).at(0, 0, 0, 0);
const MAX_TRANSITIONS: usize = 2000;
const MAX_SHARED: usize = 64;
const MAX_SHARED_BYTES: usize = 64 * 1024;

/// Zones by their definition. Thousands of items repeat one definition, and so share one table.
static SHARED: Mutex<BTreeMap<Vec<u8>, TimeZone>> = Mutex::new(BTreeMap::new());

/// The offsets before and after each change, by its Unix time.
type Transitions = BTreeMap<i64, (Offset, Offset)>;

pub(super) fn zone(definition: &Component, budget: &mut Budget) -> Option<TimeZone> {
    let shared = || SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    // Many spellings of one id can each ask for the same large definition.
    budget.spend(1).ok()?;
    let bytes = definition.to_bytes();
    budget.spend(bytes.len() / 8).ok()?;
    if let Some(zone) = shared().get(&bytes) {
        return Some(zone.clone());
    }
    let mut transitions = Transitions::new();
    for observance in definition
        .components("DAYLIGHT")
        .chain(definition.components("STANDARD"))
    {
        add_transitions(observance, &mut transitions, budget)?;
    }
    let zone = TimeZone::tzif("Custom", &tzif(&transitions)?).ok()?;
    if bytes.len() <= MAX_SHARED_BYTES {
        let mut shared = shared();
        if shared.len() == MAX_SHARED {
            shared.clear();
        }
        shared.insert(bytes, zone.clone());
    }
    Some(zone)
}

fn add_transitions(
    observance: &Component,
    transitions: &mut Transitions,
    budget: &mut Budget,
) -> Option<()> {
    let offset = |name| parse_offset(observance.line(name)?.value());
    let after = offset("TZOFFSETTO")?;
    let before = offset("TZOFFSETFROM").unwrap_or(after);
    let frame = Frame::Zoned(TimeZone::fixed(before));
    let start = frame.at(Time::parse(observance.line("DTSTART")?.value(), &frame)?.wall);
    let mut add = |time: &Time| {
        transitions.insert(time.key().as_second(), (before, after));
        if transitions.len() > MAX_TRANSITIONS {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    };
    add(&start).continue_value()?;
    for value in observance.lines("RDATE").flat_map(|line| line.values()) {
        add(&Time::parse(value, &frame)?).continue_value()?;
    }
    for line in observance.lines("RRULE") {
        let recurrence = Recurrence::new(Rule::parse(line.value()).ok()?, &start, budget).ok()?;
        let flow = recurrence.visit(FIRST..=LAST, budget, |wall| add(&frame.at(wall)));
        flow.ok()?.continue_value()?;
    }
    Some(())
}

pub(super) fn parse_offset(text: &str) -> Option<Offset> {
    let text = text.trim().replace(':', "");
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let text = text.trim_start_matches(['+', '-']);
    let is_plain = matches!(text.len(), 4 | 6) && text.bytes().all(|byte| byte.is_ascii_digit());
    let number: i32 = format!("{text:0<6}").parse().ok().filter(|_| is_plain)?;
    let seconds = number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100;
    Offset::from_seconds(sign * seconds).ok()
}

/// The transitions as a TZif file (RFC 8536), the one form in which jiff takes a table.
fn tzif(transitions: &Transitions) -> Option<Vec<u8>> {
    let (earliest, _) = transitions.values().next()?;
    let mut offsets = vec![*earliest];
    let mut indexes = Vec::new();
    for (_, after) in transitions.values() {
        if !offsets.contains(after) {
            offsets.push(*after);
        }
        indexes.push(u8::try_from(offsets.iter().position(|offset| offset == after)?).ok()?);
    }
    // Version 2 begins with a block of 32-bit times, which may be empty.
    let mut file = tzif_block(&[], &[], &[*earliest]);
    let times: Vec<u8> = transitions
        .keys()
        .flat_map(|time| time.to_be_bytes())
        .collect();
    file.extend(tzif_block(&times, &indexes, &offsets));
    file.extend(b"\n\n");
    Some(file)
}

fn tzif_block(times: &[u8], indexes: &[u8], offsets: &[Offset]) -> Vec<u8> {
    const ABBREVIATION: &[u8] = b"LCL\0";
    let mut block = b"TZif2".to_vec();
    block.resize(20, 0);
    for count in [0, 0, 0, indexes.len(), offsets.len(), ABBREVIATION.len()] {
        block.extend((count as u32).to_be_bytes());
    }
    block.extend(times);
    block.extend(indexes);
    for offset in offsets {
        block.extend(offset.seconds().to_be_bytes());
        block.extend([0, 0]);
    }
    block.extend(ABBREVIATION);
    block
}
