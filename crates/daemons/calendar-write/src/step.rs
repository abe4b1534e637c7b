//! One conditional write, and what the state of its item says about it. Nothing here does I/O.
//!
//! Versions are told apart by content. An ETag can come again: SOGo's is a counter that starts anew
//! when an item is put back.

use orga_api::{Code, Result};
use orga_caldav::{Etag, ItemName, Stored};

use crate::compare::{
    is_annotated, looks_alike, recurrence, same_content, same_lines, same_request,
};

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
    /// The text of that version, once it was read back. Servers add to an event, and rewrite it.
    pub(crate) stored: Option<Vec<u8>>,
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
    pub(crate) fn new(
        name: ItemName,
        uid: &str,
        before: Option<Stored>,
        after: Option<Vec<u8>>,
    ) -> Self {
        Self {
            name,
            uid: uid.to_owned(),
            before,
            after,
            after_etag: None,
            stored: None,
        }
    }

    /// The step that stores a new item, under the usual name.
    pub(crate) fn creating(uid: &str, item: Vec<u8>) -> Result<Self> {
        let name = usual_name(uid).ok_or_else(|| Code::Internal.because("a new UID is no name"))?;
        Ok(Self::new(name, uid, None, Some(item)))
    }

    /// The bytes of the larger of its two versions.
    pub(crate) fn size(&self) -> usize {
        let before = self.before.as_ref().map_or(0, |before| before.bytes.len());
        before.max(self.after.as_ref().map_or(0, Vec::len))
    }

    /// Whether the item is as this step leaves it.
    pub(crate) fn is_after(&self, current: Option<&Stored>) -> bool {
        match (current, &self.after) {
            (Some(current), Some(_)) => self.leaves(&current.bytes),
            (current, after) => current.is_none() && after.is_none(),
        }
    }

    /// If the item was never read back, the owner has had time to edit it. So only the changes that
    /// no app would make are put down to the server.
    fn leaves(&self, item: &[u8]) -> bool {
        match (&self.stored, &self.after) {
            (Some(stored), _) => same_content(stored, item),
            (None, Some(after)) => same_content(after, item) || is_annotated(after, item),
            (None, None) => false,
        }
    }

    /// Whether the item is as this step found it.
    pub(crate) fn is_before(&self, current: Option<&Stored>) -> bool {
        self.starts_from(current.map(|current| &current.bytes[..]))
    }

    fn starts_from(&self, item: Option<&[u8]>) -> bool {
        match (item, &self.before) {
            (Some(item), Some(before)) => same_content(item, &before.bytes),
            (item, before) => item.is_none() && before.is_none(),
        }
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
        let start = earlier.before.as_ref();
        is_same_item && is_same_result && self.meets_precondition(start) && self.is_before(start)
    }

    /// Whether its result is the state that `other` started from.
    pub(crate) fn leads_to(&self, other: &Self) -> bool {
        other.starts_from(self.after.as_deref())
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
            _ => {
                (looks_alike(after, current) && !looks_alike(after, &before.bytes)).then_some(true)
            }
        }
    }

    /// Whether an item that was read right after the write is what the server made of it, and not
    /// an edit that came in between.
    pub(crate) fn is_read_back(&self, current: &Stored) -> bool {
        let is_alike = |after: &Vec<u8>| looks_alike(after, &current.bytes);
        match &self.after_etag {
            // Here an ETag will do: the item is not deleted and put back within one round trip.
            Some(etag) => *etag == current.etag || self.leaves(&current.bytes),
            None => self.leaves(&current.bytes) || self.after.as_ref().is_some_and(is_alike),
        }
    }

    /// Notes what the server made of this step.
    pub(crate) fn note_stored(&mut self, stored: Stored) {
        self.after_etag = Some(stored.etag);
        self.stored = Some(stored.bytes);
    }

    /// Where a later undo put this step's result back, the server has rewritten that once more.
    pub(crate) fn follow(&mut self, undo: Self) {
        if undo.stored.is_some() && undo.after.is_some_and(|restored| self.leaves(&restored)) {
            self.stored = undo.stored;
        }
    }

    /// As [`Self::reversal`], for a write that arrived after it was taken back. The owner may have
    /// made the same edit by hand, which only the stamps would show.
    pub(crate) fn late_reversal(&self, current: Option<Stored>) -> Reversal {
        if let (Some(current), Some(_), Some(after)) = (&current, &self.before, &self.after) {
            let is_stored = |stored: &Vec<u8>| same_lines(stored, &current.bytes);
            if !is_annotated(after, &current.bytes) && !self.stored.as_ref().is_some_and(is_stored)
            {
                return Reversal::Conflict;
            }
        }
        self.reversal(current)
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
        self.is_after(current.as_ref()).then(|| {
            let earlier = self.before.as_ref().map(|before| before.bytes.clone());
            Self::new(self.name.clone(), &self.uid, current, earlier)
        })
    }
}

/// The name that Orga, like most apps, gives the item with this UID.
pub(crate) fn usual_name(uid: &str) -> Option<ItemName> {
    ItemName::new(format!("{uid}.ics")).filter(|_| !uid.contains(['/', '\\']))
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
        let name = ItemName::new("a.ics").unwrap();
        Step::new(
            name,
            "a",
            Some(stored("1", before)),
            Some(stored("2", after).bytes),
        )
    }

    #[test]
    fn an_equal_etag_proves_nothing() {
        let mut rename = step("SUMMARY:Old", "SUMMARY:New");
        rename.note_stored(stored("2", "SUMMARY:New"));
        assert!(!rename.is_after(Some(&stored("2", "SUMMARY:New\nX-TRAVEL:5"))));
        assert_eq!(rename.was_made(Some(&stored("1", "SUMMARY:Mine"))), None);
        assert!(!step("SUMMARY:Mine", "SUMMARY:New").repeats(&rename));
    }

    #[test]
    fn the_same_edit_by_hand_is_no_late_write() {
        let rename = step("SUMMARY:Old", "SUMMARY:New\nDTSTAMP:20260101T000000Z");
        for (stamp, is_late) in [("20260101T000000Z", true), ("20260101T000500Z", false)] {
            let current = stored("3", &format!("SUMMARY:New\nDTSTAMP:{stamp}"));
            assert_eq!(
                matches!(rename.late_reversal(Some(current)), Reversal::Step(_)),
                is_late
            );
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
