//! Expands items, and notes what an answer lacks because one could not be read.

use std::ops::Range;

use jiff::Timestamp;
use orga_api::KIB;
use orga_api::calendar::Warning;
use orga_ical::Occurrence;

use crate::busy::reach;
use crate::entry::Entry;
use crate::present::Screen;
use crate::view::View;
use crate::window::Window;

const MAX_WARNINGS: usize = 200;
/// Of their UIDs and messages. A stranger chooses a UID's length.
const MAX_WARNING_BYTES: usize = 24 * KIB;

/// Expands items in one window.
pub(crate) struct Expander<'a> {
    window: &'a Window,
    screen: &'a Screen,
    warnings: Vec<Warning>,
    warning_bytes: usize,
    unlisted: usize,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(window: &'a Window, screen: &'a Screen) -> Self {
        Self {
            window,
            screen,
            warnings: Vec::new(),
            warning_bytes: 0,
            unlisted: 0,
        }
    }

    /// An item's occurrences in a range by start, or `None` if they cannot be worked out. Whatever
    /// may be missing from the window leaves a warning.
    pub(crate) fn expand<'e>(
        &mut self,
        view: &View,
        entry: &'e Entry,
        range: Range<Timestamp>,
    ) -> Option<Vec<Occurrence<'e>>> {
        let item = match &entry.item {
            Ok(item) => item,
            Err(fault) => {
                self.warn(view, entry, fault.to_string());
                return None;
            }
        };
        let expanded = item.occurrences(range, &self.window.zone);
        let mut faults = Vec::from_iter(expanded.as_ref().err().map(ToString::to_string));
        // An unknown zone moves an event by hours, so it does not matter far from the window.
        let is_far = || {
            let near = item.occurrences(reach(item, self.window), &self.window.zone);
            near.is_ok_and(|near| near.is_empty())
        };
        let matters = |warning: &&orga_ical::Warning| {
            **warning != orga_ical::Warning::UnknownZone || !is_far()
        };
        let warnings = item.warnings().iter().filter(matters);
        faults.extend(warnings.map(ToString::to_string));
        let Window { range, zone } = self.window;
        for one in item.disputed(zone) {
            if one.start.timestamp(zone) < range.end && range.start < one.end.timestamp(zone) {
                let day = self.window.format(one.start);
                faults.push(format!(
                    "its end is unclear: Outlook would also show it on {day}"
                ));
            }
        }
        if !faults.is_empty() {
            self.warn(view, entry, faults.join("; "));
        }
        expanded.ok()
    }

    pub(crate) fn into_warnings(mut self) -> Vec<Warning> {
        if self.unlisted > 0 {
            self.warnings.push(Warning {
                message: format!("{} more items could not be read in full", self.unlisted),
                ..Warning::default()
            });
        }
        self.warnings
    }

    fn warn(&mut self, view: &View, entry: &Entry, message: String) {
        if self.warnings.len() == MAX_WARNINGS || self.warning_bytes > MAX_WARNING_BYTES {
            self.unlisted += 1;
            return;
        }
        let uid = self.screen.item_uid(view, entry);
        self.warning_bytes += message.len() + uid.as_ref().map_or(0, String::len);
        self.warnings.push(Warning {
            account: view.label.clone(),
            collection: view.is_shown.then(|| view.path.to_string()),
            uid,
            message,
        });
    }
}
