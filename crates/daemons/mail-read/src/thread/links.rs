//! Which messages belong together. No I/O.

use std::collections::{HashSet, VecDeque};

use orga_mime::Identifiers;

/// The Message-IDs that are known to be in one conversation.
#[derive(Default)]
pub(super) struct Conversation {
    ids: HashSet<String>,
    unsearched: VecDeque<String>,
}

impl Conversation {
    pub(super) fn new(seed: &Identifiers) -> Self {
        let mut conversation = Self::default();
        conversation.add(seed);
        conversation
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(super) fn is_searched(&self) -> bool {
        self.unsearched.is_empty()
    }

    /// Whether a message is, names or is named by one of the conversation.
    pub(super) fn has(&self, message: &Identifiers) -> bool {
        ids(message).any(|id| self.ids.contains(id))
    }

    /// Takes in each candidate that belongs, also by way of other candidates.
    pub(super) fn absorb<'a>(&mut self, candidates: impl Iterator<Item = &'a Identifiers>) {
        let mut outside: Vec<_> = candidates.collect();
        loop {
            let inside: Vec<_> = outside.extract_if(.., |one| self.has(one)).collect();
            if inside.is_empty() {
                return;
            }
            inside.into_iter().for_each(|one| self.add(one));
        }
    }

    pub(super) fn take_unsearched(&mut self, count: usize) -> Vec<String> {
        self.unsearched
            .drain(..count.min(self.unsearched.len()))
            .collect()
    }

    fn add(&mut self, message: &Identifiers) {
        for id in ids(message) {
            if self.ids.insert(id.clone()) {
                self.unsearched.push_back(id.clone());
            }
        }
    }
}

fn ids(message: &Identifiers) -> impl Iterator<Item = &String> {
    message
        .message_id
        .iter()
        .chain(&message.references)
        .chain(&message.in_reply_to)
}

/// A subject without the `Re:`, `AW:` and `[list]` in front of it.
pub(super) fn base_subject(mut subject: &str) -> &str {
    loop {
        subject = subject.trim();
        let tag = subject
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'));
        let prefix = subject.split_once(':').filter(|(word, _)| word.len() <= 4);
        match tag.or(prefix) {
            Some((_, rest)) if !rest.trim().is_empty() => subject = rest,
            _ => return subject,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(id: &str, answers: &[&str]) -> Identifiers {
        Identifiers {
            message_id: Some(id.to_owned()),
            in_reply_to: answers.iter().map(|id| (*id).to_owned()).collect(),
            references: Vec::new(),
        }
    }

    #[test]
    fn a_chain_is_followed_in_any_order_and_a_stranger_stays_out() {
        let candidates = [
            message("d", &["c"]),
            message("x", &["y"]),
            message("c", &["b"]),
            message("b", &["a"]),
        ];
        let mut conversation = Conversation::new(&message("a", &[]));
        conversation.absorb(candidates.iter());
        assert_eq!(
            candidates.map(|one| conversation.has(&one)),
            [true, false, true, true]
        );
        assert_eq!(conversation.take_unsearched(9), ["a", "b", "c", "d"]);
    }

    #[test]
    fn prefixes_are_dropped_from_a_subject() {
        assert_eq!(base_subject("AW: [club] Re: Agenda: May"), "Agenda: May");
        assert_eq!(base_subject("[club]"), "[club]");
    }
}
