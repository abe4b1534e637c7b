//! What to ask about a folder whose STATUS is no longer the one in the index. No I/O.

use orga_imap::FolderStatus;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Question {
    /// The status that the index has once it knows the answer.
    pub(super) after: FolderStatus,
    pub(super) is_renumbered: bool,
    /// The UIDs from this one up are listed.
    pub(super) first_uid: u32,
    pub(super) flags: FlagsToAsk,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum FlagsToAsk {
    None,
    All,
    Changed { since: u64, with_vanished: bool },
}

/// `None` if nothing has changed. `before` has no UIDNEXT if the folder is new to the index.
pub(super) fn question(
    before: FolderStatus,
    now: FolderStatus,
    has_qresync: bool,
) -> Option<Question> {
    // Where flags are not followed, the count of unread mail tells nothing of use.
    let without_flags = FolderStatus {
        unread: 0,
        highest_modseq: 0,
        ..now
    };
    let is_new = before.uid_next == 0;
    if is_new || now.uid_validity != before.uid_validity || now.uid_next < before.uid_next {
        return Some(Question {
            after: if now.highest_modseq > 0 {
                now
            } else {
                without_flags
            },
            is_renumbered: !is_new,
            first_uid: 1,
            flags: FlagsToAsk::None,
        });
    }
    let (since, arrivals) = (before.highest_modseq, now.uid_next - before.uid_next);
    let has_lost_none = before.messages.checked_add(arrivals) == Some(now.messages);
    // A server whose MODSEQ has missed a change is not asked for changed flags again.
    let has_changed = has_lost_none && (arrivals > 0 || now.unread != before.unread);
    let has_flags =
        since > 0 && now.highest_modseq > 0 && !(has_changed && now.highest_modseq == since);
    let after = if has_flags { now } else { without_flags };
    let flags = match now.highest_modseq {
        _ if !has_flags => FlagsToAsk::None,
        modseq if modseq == since => FlagsToAsk::None,
        // The server has rebuilt its own index.
        modseq if modseq < since => FlagsToAsk::All,
        _ => FlagsToAsk::Changed {
            since,
            with_vanished: has_qresync && !has_lost_none,
        },
    };
    let knows_the_gone = has_lost_none
        || matches!(
            flags,
            FlagsToAsk::Changed {
                with_vanished: true,
                ..
            }
        );
    (after != before).then_some(Question {
        after,
        is_renumbered: false,
        first_uid: if knows_the_gone { before.uid_next } else { 1 },
        flags,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status([messages, unread, uid_next, modseq]: [u32; 4]) -> FolderStatus {
        FolderStatus {
            messages,
            unread,
            uid_validity: 7,
            uid_next,
            highest_modseq: modseq.into(),
        }
    }

    fn ask(before: [u32; 4], now: [u32; 4], has_qresync: bool) -> (u32, FlagsToAsk, u64) {
        let question = question(status(before), status(now), has_qresync).unwrap();
        (
            question.first_uid,
            question.flags,
            question.after.highest_modseq,
        )
    }

    fn changed(with_vanished: bool) -> FlagsToAsk {
        FlagsToAsk::Changed {
            since: 20,
            with_vanished,
        }
    }

    #[test]
    fn all_uids_are_listed_only_if_nothing_else_tells_what_is_gone() {
        let before = [5, 1, 10, 20];
        assert_eq!(question(status(before), status(before), true), None);
        assert_eq!(ask(before, [7, 3, 12, 22], false), (10, changed(false), 22));
        assert_eq!(ask(before, [5, 1, 11, 22], true), (10, changed(true), 22));
        assert_eq!(ask(before, [5, 1, 11, 22], false), (1, changed(false), 22));
        assert_eq!(ask(before, [4, 0, 10, 20], true), (1, FlagsToAsk::None, 20));
    }

    #[test]
    fn a_modseq_that_misses_a_change_or_goes_back_is_not_believed() {
        let before = [5, 1, 10, 20];
        assert_eq!(ask(before, [5, 2, 10, 20], true), (10, FlagsToAsk::None, 0));
        assert_eq!(ask(before, [5, 1, 10, 3], true), (10, FlagsToAsk::All, 3));
        assert_eq!(
            question(status([5, 0, 10, 0]), status([5, 2, 10, 30]), true),
            None
        );
    }

    #[test]
    fn a_folder_whose_uids_went_back_is_read_anew() {
        let question = question(status([5, 1, 10, 20]), status([5, 1, 6, 20]), true);
        assert!(question.unwrap().is_renumbered);
    }
}
