//! Using an INBOX that is still open, without opening it again.
//!
//! Opening a large folder can cost a server more than all that is then asked of it: Dovecot reads
//! the name of every file again. So a pipeline that follows another asks only for updates. No other
//! folder is treated so, since any other can be renamed or deleted while it is open.

use std::time::{Duration, Instant};

use async_imap::imap_proto::{AttributeValue, MailboxDatum, Response, ResponseCode};

use crate::{Answer, Command, Replies};

/// It bounds the harm of a server that delays its updates.
const REOPEN_AFTER: Duration = Duration::from_secs(30);
/// Dovecot runs later commands ahead of a NOOP, unless four are waiting.
const NOOPS: usize = 4;

/// What a session knows of the folder that it has open.
#[derive(Default)]
pub(crate) struct OpenFolder {
    inbox: Option<Inbox>,
    exists: u32,
    order: Order,
}

struct Inbox {
    opened: Instant,
    uid_validity: u32,
    uid_next: u32,
}

/// The order in which unsolicited updates and requested data have come in this exchange.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Order {
    #[default]
    Neither,
    DataOnly,
    /// A command that found nothing may have run before the updates.
    UpdatesOnly,
    UpdatesFirst,
    DataFirst,
}

impl OpenFolder {
    /// What to send in place of opening INBOX, if it is still open.
    pub(crate) fn refresh(&self) -> Option<Vec<Command>> {
        let is_recent = self.inbox.as_ref()?.opened.elapsed() < REOPEN_AFTER;
        is_recent.then(|| vec![Command::new("NOOP"); NOOPS])
    }

    /// What opening INBOX would have said. `None` unless the data surely reflects all updates.
    pub(crate) fn as_if_opened(&self) -> Option<Answer> {
        let is_current = !matches!(self.order, Order::UpdatesOnly | Order::DataFirst);
        let inbox = self.inbox.as_ref().filter(|_| is_current)?;
        Some(Answer {
            uid_validity: Some(inbox.uid_validity),
            uid_next: Some(inbox.uid_next),
            exists: Some(self.exists),
            ..Answer::default()
        })
    }

    /// INBOX was opened, and nothing else since.
    pub(crate) fn opened_inbox(&mut self, replies: &Replies) {
        self.inbox = Some(Inbox {
            opened: Instant::now(),
            uid_validity: replies.uid_validity,
            uid_next: replies.uid_next,
        });
    }

    /// A server tells UIDNEXT only as it opens a folder, so it is raised past what a pipeline met.
    pub(crate) fn raise_uid_next(&mut self, replies: &mut Replies) {
        let highest = replies.hits.last().max(replies.messages.keys().next_back());
        let past_it = highest.map_or(0, |uid| uid.saturating_add(1));
        replies.uid_next = replies.uid_next.max(past_it);
        if let Some(inbox) = &mut self.inbox {
            inbox.uid_next = replies.uid_next;
        }
    }

    pub(crate) fn begin_exchange(&mut self) {
        self.order = Order::Neither;
    }

    pub(crate) fn note_command(&mut self, name: &str) {
        if matches!(name, "EXAMINE" | "SELECT") {
            self.inbox = None;
        }
    }

    pub(crate) fn note(&mut self, response: &Response<'_>) {
        match response {
            Response::MailboxData(MailboxDatum::Exists(count)) if *count != self.exists => {
                self.exists = *count;
                self.note_update();
            }
            Response::Expunge(_) => {
                self.exists = self.exists.saturating_sub(1);
                self.note_update();
            }
            Response::MailboxData(MailboxDatum::Search(_)) => self.note_data(),
            Response::Fetch(_, items) => self.note_fetch(items),
            Response::Data { outcome, .. } => {
                if let Some(ResponseCode::UidValidity(_)) = outcome.code {
                    self.inbox = None;
                }
            }
            _ => {}
        }
    }

    fn note_fetch(&mut self, items: &[AttributeValue<'_>]) {
        use AttributeValue::{BodySection, BodyStructure, Rfc822Size};
        let has = |test: fn(&AttributeValue<'_>) -> bool| items.iter().any(test);
        if has(|item| matches!(item, Rfc822Size(_) | BodySection { .. })) {
            self.note_data();
        } else if !has(|item| matches!(item, BodyStructure(_))) {
            // Flags alone are an unsolicited update. A BODYSTRUCTURE is neither update nor data.
            self.note_update();
        }
    }

    fn note_update(&mut self) {
        self.order = match self.order {
            Order::Neither | Order::UpdatesOnly => Order::UpdatesOnly,
            _ => Order::DataFirst,
        };
    }

    fn note_data(&mut self) {
        self.order = match self.order {
            Order::Neither => Order::DataOnly,
            Order::UpdatesOnly => Order::UpdatesFirst,
            known => known,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size of an INBOX that had five messages, if an exchange with these responses counts.
    fn size_after(responses: &[&str]) -> Option<u32> {
        let mut open = OpenFolder {
            exists: 5,
            ..OpenFolder::default()
        };
        open.opened_inbox(&Replies::default());
        for line in responses.iter().map(|line| format!("* {line}\r\n")) {
            open.note(&Response::parse(line.as_bytes()).unwrap().1);
        }
        open.as_if_opened()?.exists
    }

    #[test]
    fn data_counts_only_if_all_updates_came_before_it() {
        let data = "3 FETCH (UID 3 RFC822.SIZE 9)";
        assert_eq!(size_after(&[]), Some(5));
        assert_eq!(size_after(&[data, "5 EXISTS"]), Some(5));
        assert_eq!(size_after(&["2 EXPUNGE", "SEARCH"]), Some(4));
        assert_eq!(size_after(&["2 EXPUNGE", "7 EXISTS", data]), Some(7));

        for update in ["6 EXISTS", "2 EXPUNGE", r"3 FETCH (FLAGS (\Seen))"] {
            assert_eq!(size_after(&[update]), None, "{update}");
            assert_eq!(size_after(&[data, update]), None, "{update}");
        }
        assert_eq!(size_after(&["OK [UIDVALIDITY 2] new", data]), None);
    }
}
