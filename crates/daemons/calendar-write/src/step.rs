//! One conditional write, and what the state of its item says about it. Nothing here does I/O.

use orga_api::{Code, Result};
use orga_caldav::{Etag, ItemName, Stored};

use crate::compare::{recurrence, same_fields, same_lines, same_request};

/// Takes an item from one state to another.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) name: ItemName,
    pub(crate) uid: String,
    /// `None` creates it.
    pub(crate) before: Option<Stored>,
    /// `None` deletes it.
    pub(crate) after: Option<Vec<u8>>,
    /// The version that the server made of `after`, once that is known.
    pub(crate) after_etag: Option<Etag>,
}

/// What it takes to get an item back to where it was before a step.
pub(crate) enum Reversal {
    /// It is there already.
    NotNeeded,
    Step(Step),
    /// Someone else has changed it.
    Conflict,
}

impl Step {
    /// The step that stores a new item, under the usual name.
    pub(crate) fn creating(uid: &str, item: Vec<u8>) -> Result<Self> {
        let name = usual_name(uid).ok_or_else(|| Code::Internal.because("a new UID is no name"))?;
        Ok(Self {
            name,
            uid: uid.to_owned(),
            before: None,
            after: Some(item),
            after_etag: None,
        })
    }

    /// The bytes of the larger of its two versions.
    pub(crate) fn size(&self) -> usize {
        let before = self.before.as_ref().map_or(0, |before| before.bytes.len());
        before.max(self.after.as_ref().map_or(0, Vec::len))
    }

    /// Whether the item is as this step leaves it.
    pub(crate) fn is_after(&self, current: Option<&Stored>) -> bool {
        is_version(current, self.after.as_deref(), self.after_etag.as_ref())
    }

    /// Whether the item is as this step found it.
    pub(crate) fn is_before(&self, current: Option<&Stored>) -> bool {
        let before = self.before.as_ref();
        let bytes = before.map(|before| &before.bytes[..]);
        is_version(current, bytes, before.map(|before| &before.etag))
    }

    /// Whether the item meets this step's condition, so that a delayed write would succeed.
    pub(crate) fn meets_precondition(&self, current: Option<&Stored>) -> bool {
        current.map(|current| &current.etag) == self.before.as_ref().map(|before| &before.etag)
    }

    /// Whether both do the same to the same version, apart from when and under which new UID.
    pub(crate) fn repeats(&self, earlier: &Self) -> bool {
        let is_same_item = self.before.is_none() || self.name == earlier.name;
        let is_same_result = match (&self.after, &earlier.after) {
            (Some(own), Some(other)) => same_request(own, other),
            (own, other) => own == other,
        };
        is_same_item && is_same_result && self.meets_precondition(earlier.before.as_ref())
    }

    /// Whether its result is the state that `other` started from.
    pub(crate) fn leads_to(&self, other: &Self) -> bool {
        self.is_after(other.before.as_ref())
    }

    /// Whether a write that got no answer was made, or `None` if the item does not show it. In
    /// either case, the item may have been edited since.
    pub(crate) fn was_made(&self, current: Option<&Stored>) -> Option<bool> {
        if self.is_after(current) {
            return Some(true);
        }
        if self.is_before(current) {
            return Some(false);
        }
        let current = &current?.bytes;
        let (Some(before), Some(after)) = (&self.before, &self.after) else {
            return Some(self.before.is_none());
        };
        // A split changes the rule, which an edit of anything else leaves alone.
        let rule = recurrence(current);
        match (rule == recurrence(&before.bytes), rule == recurrence(after)) {
            (true, false) => Some(false),
            (false, true) => Some(true),
            _ => same_fields(current, after).then_some(true),
        }
    }

    /// The ETag of an item that was read back right after the write, if it is what was written.
    pub(crate) fn written_etag(&self, current: Option<Stored>) -> Option<Etag> {
        let is_ours = |current: &Stored| {
            let mut after = self.after.iter();
            after.any(|after| {
                same_lines(&current.bytes, after) || same_fields(&current.bytes, after)
            })
        };
        current.filter(is_ours).map(|current| current.etag)
    }

    pub(crate) fn reversal(&self, current: Option<Stored>) -> Reversal {
        if self.is_before(current.as_ref()) {
            return Reversal::NotNeeded;
        }
        self.inverse(current)
            .map_or(Reversal::Conflict, Reversal::Step)
    }

    /// The step that puts back what was there. `None` unless the item is as this step left it.
    pub(crate) fn inverse(&self, current: Option<Stored>) -> Option<Self> {
        self.is_after(current.as_ref()).then(|| Self {
            name: self.name.clone(),
            uid: self.uid.clone(),
            before: current,
            after: self.before.as_ref().map(|before| before.bytes.clone()),
            after_etag: None,
        })
    }
}

/// The name that Orga, like most apps, gives the item with this UID.
pub(crate) fn usual_name(uid: &str) -> Option<ItemName> {
    ItemName::new(format!("{uid}.ics")).filter(|_| !uid.contains(['/', '\\']))
}

fn is_version(current: Option<&Stored>, bytes: Option<&[u8]>, etag: Option<&Etag>) -> bool {
    match (current, bytes) {
        (Some(current), Some(bytes)) => {
            etag == Some(&current.etag) || same_lines(&current.bytes, bytes)
        }
        (current, bytes) => current.is_none() && bytes.is_none(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(etag: &str, lines: &str) -> Stored {
        let event = format!("BEGIN:VEVENT\nUID:a\nDTSTART:20261012T090000Z\n{lines}\nEND:VEVENT");
        Stored {
            etag: Etag::new(etag).unwrap(),
            bytes: format!("BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n").into(),
        }
    }

    fn step(before: &str, after: &str) -> Step {
        Step {
            name: ItemName::new("a.ics").unwrap(),
            uid: "a".into(),
            before: Some(stored("1", before)),
            after: Some(stored("2", after).bytes),
            after_etag: None,
        }
    }

    #[test]
    fn a_split_is_told_by_its_rule_even_after_an_edit() {
        let split = step("RRULE:FREQ=DAILY", "RRULE:FREQ=DAILY;COUNT=2");
        for (lines, expected) in [
            ("RRULE:FREQ=DAILY\nSUMMARY:Edited", Some(false)),
            ("RRULE:FREQ=DAILY;COUNT=2\nSUMMARY:Edited", Some(true)),
            ("RRULE:FREQ=WEEKLY", None),
        ] {
            assert_eq!(split.was_made(Some(&stored("3", lines))), expected);
        }
        assert_eq!(split.was_made(None), None);
    }

    #[test]
    fn a_repeat_differs_only_in_its_stamps() {
        let first = step("SUMMARY:Old", "SUMMARY:New\nDTSTAMP:20260101T000000Z");
        assert!(step("SUMMARY:Old", "SUMMARY:New\nDTSTAMP:20260101T000009Z").repeats(&first));
        assert!(!step("SUMMARY:Old", "SUMMARY:Newer").repeats(&first));
        let on_another_version = Step {
            before: Some(stored("7", "SUMMARY:Old")),
            ..first.clone()
        };
        assert!(!on_another_version.repeats(&first));
    }

    #[test]
    fn only_an_item_that_is_as_it_was_left_can_be_put_back() {
        let rename = step("SUMMARY:Old", "SUMMARY:New");
        assert!(rename.inverse(Some(stored("9", "SUMMARY:New"))).is_some());
        for current in [None, Some(stored("9", "SUMMARY:New\nCOLOR:red"))] {
            assert!(rename.inverse(current).is_none());
        }
    }
}
