//! Follows a mail through the journal, to tell Orga's own later changes from the owner's. No I/O.

use orga_imap::Ref;

use crate::change::{Action, Marks, Step};
use crate::journal::Made;

/// How a mail is now if nobody but Orga has touched it.
pub(crate) struct Trail {
    pub(crate) at: Ref,
    pub(crate) marks: Marks,
    /// Whether a change on the way found it marked in another way than the one before had left it.
    pub(crate) was_marked_elsewhere: bool,
    /// Whether an undo that still stands has taken the step back.
    pub(crate) is_taken_back: bool,
    /// The latest change that still stands, and did to it something like the step.
    pub(crate) latest: Option<String>,
}

impl Trail {
    /// From one step of `change`, through all that was made of the same mail from that change on.
    pub(crate) fn follow(change: &str, step: &Step, history: &[Made]) -> Self {
        let mut trail = Self {
            at: step.source,
            marks: step.before,
            was_marked_elsewhere: false,
            is_taken_back: false,
            latest: None,
        };
        let mut previous = change;
        for made in history {
            if made.step.source != trail.at && !trail.was_renumbered_to(made.step.source) {
                continue;
            }
            // Each step of one change has the marks from before all of them.
            if made.change != previous {
                trail.was_marked_elsewhere |= made.step.before != trail.marks;
                previous = &made.change;
            }
            trail.at = made.step.result();
            if let Action::Mark(flag, value) = made.step.action {
                trail.marks.set(flag, value);
            }
            if made.step.is_like(step) && made.change != change && !made.is_undone {
                trail.is_taken_back |= made.undoes.as_deref() == Some(change);
                trail.latest = made
                    .undoes
                    .is_none()
                    .then(|| made.change.clone())
                    .or(trail.latest);
            }
        }
        trail
    }

    fn was_renumbered_to(&self, later: Ref) -> bool {
        later.is_beside(&self.at) && later.validity != self.at.validity
    }
}
