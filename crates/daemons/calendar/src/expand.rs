//! Expands items, and notes what an answer lacks because one could not be read.

use orga_api::KIB;
use orga_api::calendar::Warning;
use orga_ical::Occurrence;

use crate::entry::Entry;
use crate::present::Screen;
use crate::view::{View, Views};
use crate::window::Window;

const MAX_WARNINGS: usize = 200;
/// Of their UIDs and messages. A stranger chooses a UID's length.
const MAX_WARNING_BYTES: usize = 24 * KIB;
const PROVISIONAL: &str = "the calendar is still being read, so an event that the server misplaces \
                           may be missing; to be sure, ask again in a few seconds";

/// Expands items in one window.
pub(crate) struct Expander<'a> {
    window: &'a Window,
    screen: &'a Screen,
    warnings: Vec<Warning>,
    warning_bytes: usize,
    unlisted: usize,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(window: &'a Window, screen: &'a Screen, views: &Views) -> Self {
        let mut expander = Self {
            window,
            screen,
            warnings: Vec::new(),
            warning_bytes: 0,
            unlisted: 0,
        };
        for view in views.all.iter().filter(|view| view.is_provisional) {
            expander.warn(view, None, PROVISIONAL.to_owned());
        }
        expander
    }

    /// An item's occurrences by start. Whatever may be missing from them leaves a warning.
    pub(crate) fn expand<'e>(&mut self, view: &View, entry: &'e Entry) -> Vec<Occurrence<'e>> {
        let item = match &entry.item {
            Ok(item) => item,
            Err(fault) => {
                self.warn(view, None, fault.to_string());
                return Vec::new();
            }
        };
        let expanded = item.occurrences(self.window.range.clone(), &self.window.zone);
        let mut faults = Vec::from_iter(expanded.as_ref().err().map(ToString::to_string));
        let occurrences = expanded.unwrap_or_default();
        // An unknown zone moves an event by hours, so it cannot hide one from a window that has none.
        let matters = |warning: &&orga_ical::Warning| {
            **warning != orga_ical::Warning::UnknownZone || !occurrences.is_empty()
        };
        let warnings = item.warnings().iter().filter(matters);
        faults.extend(warnings.map(ToString::to_string));
        if !faults.is_empty() {
            self.warn(view, item.uid(), faults.join("; "));
        }
        occurrences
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

    fn warn(&mut self, view: &View, uid: Option<&str>, message: String) {
        if self.warnings.len() == MAX_WARNINGS || self.warning_bytes > MAX_WARNING_BYTES {
            self.unlisted += 1;
            return;
        }
        let uid = (uid.filter(|_| view.is_shown)).map(|uid| self.screen.bare_uid(uid));
        self.warning_bytes += message.len() + uid.as_ref().map_or(0, String::len);
        self.warnings.push(Warning {
            account: view.label.clone(),
            collection: view.is_shown.then(|| view.path.to_string()),
            uid,
            message,
        });
    }
}
