//! Commands, and the one place where a string is encoded.

use std::fmt::Write;
use std::rc::Rc;

/// A command without its tag. Its keywords are `&'static str`, so text from outside can only
/// enter as a number or through [`Command::string`].
#[derive(Clone, Debug)]
pub struct Command {
    pub(crate) name: &'static str,
    /// Each literal, with the text that comes before it.
    pub(crate) literals: Vec<(String, Rc<Vec<u8>>)>,
    /// The text after the last literal.
    pub(crate) tail: String,
    /// How many bytes of mail it asks for, at most.
    pub(crate) expected_bytes: usize,
}

impl Command {
    /// A command such as `NOOP` or `UID FETCH`.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            literals: Vec::new(),
            tail: name.to_owned(),
            expected_bytes: 0,
        }
    }

    /// Adds fixed syntax.
    #[must_use]
    pub fn keyword(self, keyword: &'static str) -> Self {
        self.raw(keyword)
    }

    /// Adds a set of messages.
    #[must_use]
    pub fn set(self, set: &UidSet) -> Self {
        self.raw(set)
    }

    /// Adds any text: quoted if it is printable ASCII, and else as a literal, whose length is
    /// counted, so that nothing in it can end the command.
    #[must_use]
    pub fn string(self, text: &str) -> Self {
        if !text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return self.literal(Rc::new(text.into()));
        }
        let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
        self.raw(format_args!("\"{escaped}\""))
    }

    /// Adds bytes as a literal.
    #[must_use]
    pub fn literal(mut self, bytes: Rc<Vec<u8>>) -> Self {
        self.literals.push((std::mem::take(&mut self.tail), bytes));
        self
    }

    pub(crate) fn raw(mut self, syntax: impl std::fmt::Display) -> Self {
        let _ = write!(self.tail, " {syntax}");
        self
    }
}

/// UIDs, or sequence numbers, as ranges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UidSet(Vec<(u32, u32)>);

impl UidSet {
    /// From `first` to `last`, both included.
    pub fn range(first: u32, last: u32) -> Self {
        Self(vec![(first.max(1), last.max(1))])
    }

    /// From `first` up. A server also matches its last message if that is below `first`, so check
    /// what comes back with [`Self::contains`].
    pub fn from(first: u32) -> Self {
        Self::range(first, u32::MAX)
    }

    /// Whether the number is in the set.
    pub fn contains(&self, uid: u32) -> bool {
        self.0
            .iter()
            .any(|(first, last)| (*first..=*last).contains(&uid))
    }

    pub(crate) fn len(&self) -> usize {
        (self
            .0
            .iter()
            .map(|(first, last)| last.abs_diff(*first) as usize + 1))
        .sum()
    }
}

impl FromIterator<u32> for UidSet {
    fn from_iter<I: IntoIterator<Item = u32>>(uids: I) -> Self {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for uid in std::collections::BTreeSet::from_iter(uids) {
            match ranges.last_mut() {
                Some((_, last)) if *last + 1 == uid => *last = uid,
                _ => ranges.push((uid, uid)),
            }
        }
        Self(ranges)
    }
}

impl std::fmt::Display for UidSet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ranges = self.0.iter().map(|range| match range {
            (first, last) if first == last => first.to_string(),
            (first, u32::MAX) => format!("{first}:*"),
            (first, last) => format!("{first}:{last}"),
        });
        formatter.write_str(&ranges.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_string_can_end_a_command() {
        let quoted = Command::new("X").string(r#"say "hi" \ {5}"#);
        assert_eq!(quoted.tail, r#"X "say \"hi\" \\ {5}""#);
        for text in ["a\r\nb CREATE Oops", "Grüße", "a\0"] {
            let command = Command::new("X").string(text).keyword("Y");
            let [(before, literal)] = &command.literals[..] else {
                panic!("{command:?}")
            };
            assert_eq!((&**before, &literal[..]), ("X", text.as_bytes()));
            assert_eq!(command.tail, " Y");
        }
    }

    #[test]
    fn a_set_is_written_as_ranges() {
        assert_eq!(
            UidSet::from_iter([7, 1, 3, 2, 7, 9, 10]).to_string(),
            "1:3,7,9:10"
        );
        assert_eq!(UidSet::from(5).to_string(), "5:*");
        assert!(!UidSet::from(5).contains(4));
    }
}
