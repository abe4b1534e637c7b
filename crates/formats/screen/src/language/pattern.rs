//! The notation of the vocabulary, and matching it against a sentence.
//!
//! A line `@name = word word …` defines a class of words, and goes on over indented lines.
//! A line `[name]` starts the patterns of a sign, one to a line, made of:
//!
//! | Element | Matches |
//! |---|---|
//! | `a\|b\|@class` | One of these words. `stem*` and `*ending` match part of a word |
//! | `a\|b?` | The same, or nothing |
//! | `~3` | Up to three words of any kind |
//! | `!a\|b` | Nothing, unless the clause goes on with one of these words |
//! | `-a\|b` | Nothing, unless one of these words came just before |
//! | `^` | The start of a clause, where a verb is an order |
//! | `$` | The end of a clause |
//! | `,` | After a comma, colon, dash or the like, as after a name that is called |
//! | `:` | After a colon |
//! | `<` | After markup: an opening bracket, `#`, or a rule of dashes |
//!
//! A line `(name)` starts the patterns of a cue, which counts only in a combination. That is a
//! line such as `& a b|c !d`: the sentence has the cues or signs `a`, and `b` or `c`, in any
//! order, and not `d`. Combinations are tried from the top. A later section may add to a sign or
//! a cue, so each language only gives its words, and the combinations serve them all.
//!
//! Chinese and Japanese are cut into the longest words that the vocabulary has, and single letters
//! between them. Such a word also matches the shorter ones that it starts with.
//!
//! Letter case and accents make no difference. `words.rs` puts `_link`, `_address`, `_number`,
//! `_code`, `_digits` (a code of six or more), `_figures` (digits inside a longer word),
//! `_iban`, `_tool`, `_closing` and `_someones` (as in
//! `Kim's`) in place of such things. Besides its spelling, a word may match `_jumble`
//! (letters and digits, as in a password), `_token` (capitals, a year or joined words, which
//! are a code only if called one), `_alone` (a code that is all that its line says), `_amount`
//! (a number with a currency sign) and `_owner` (a word of the owner's name).

use std::sync::Arc;

use super::features::Features;
use super::words::Word;

/// The number of a word, stem or ending in the vocabulary.
pub(super) type Term = u32;

/// Terms, any of which will do.
#[derive(Clone)]
pub(super) struct Choice {
    /// Its place among the vocabulary's choices.
    pub number: u16,
    /// Sorted.
    pub terms: Arc<[Term]>,
}

pub(super) enum Element {
    One(Choice),
    Optional(Choice),
    Gap(usize),
    NotNext(Choice),
    NotPrevious(Choice),
    ClauseStart,
    ClauseEnd,
    AfterPause,
    AfterColon,
    AfterMarkup,
}

impl Element {
    /// Reads one element, with `choice` to look up its words.
    pub fn parse(text: &str, mut choice: impl FnMut(&str) -> Option<Choice>) -> Option<Self> {
        Some(match (text.split_at_checked(1), text.strip_suffix('?')) {
            (Some(("^", "")), _) => Self::ClauseStart,
            (Some(("$", "")), _) => Self::ClauseEnd,
            (Some((",", "")), _) => Self::AfterPause,
            (Some((":", "")), _) => Self::AfterColon,
            (Some(("<", "")), _) => Self::AfterMarkup,
            (Some(("~", length)), _) => Self::Gap(length.parse().ok()?),
            (Some(("!", words)), _) => Self::NotNext(choice(words)?),
            (Some(("-", words)), _) => Self::NotPrevious(choice(words)?),
            (_, Some(words)) => Self::Optional(choice(words)?),
            _ => Self::One(choice(text)?),
        })
    }
}

/// Whether `pattern` matches `words` from position `at`. The work is bounded by the pattern.
pub(super) fn matches(pattern: &[Element], words: &[Word], at: usize) -> bool {
    let Some((element, rest)) = pattern.split_first() else {
        return true;
    };
    let (previous, next) = (
        at.checked_sub(1).and_then(|index| words.get(index)),
        words.get(at),
    );
    let is_in = |word: Option<&Word>, choice: &Choice| {
        word.is_some_and(|word| {
            word.terms()
                .iter()
                .any(|term| choice.terms.binary_search(term).is_ok())
        })
    };
    let clause_ends = previous.is_some_and(|word| word.after.ends_clause);
    let holds = match element {
        Element::One(choice) => return is_in(next, choice) && matches(rest, words, at + 1),
        Element::Optional(choice) if is_in(next, choice) && matches(rest, words, at + 1) => {
            return true;
        }
        Element::Gap(length) => {
            return (at..=words.len().min(at + length)).any(|at| matches(rest, words, at));
        }
        Element::Optional(_) => true,
        Element::NotNext(choice) => clause_ends || !is_in(next, choice),
        Element::NotPrevious(choice) => !is_in(previous, choice),
        Element::ClauseStart => next.is_some_and(|word| word.starts_clause),
        Element::ClauseEnd => clause_ends || next.is_none_or(|word| word.is_conjunction),
        Element::AfterPause => previous.is_some_and(|word| word.after.is_pause),
        Element::AfterColon => previous.is_some_and(|word| word.after.is_colon),
        Element::AfterMarkup => next.is_some_and(|word| word.follows_markup),
    };
    holds && matches(rest, words, at)
}

/// Cues that make a sign when they meet in a sentence.
pub(super) struct Combination {
    pub sign: Features,
    /// One of each of these is needed.
    needed: Vec<Features>,
    barred: Features,
}

impl Combination {
    /// Reads what follows the `&`, with `named` to look up cues and signs.
    pub fn parse(
        sign: Features,
        text: &str,
        named: impl Fn(&str) -> Option<Features>,
    ) -> Option<Self> {
        let any_of = |names: &str| names.split('|').map(&named).collect::<Option<Features>>();
        let (mut needed, mut barred) = (Vec::new(), Features::default());
        for names in text.split(' ') {
            match names.strip_prefix('!') {
                Some(names) => barred.add(any_of(names)?),
                None => needed.push(any_of(names)?),
            }
        }
        Some(Self {
            sign,
            needed,
            barred,
        })
    }

    pub fn is_in(&self, found: Features) -> bool {
        self.needed.iter().all(|&choice| found.intersects(choice)) && !found.intersects(self.barred)
    }
}
