//! Decides which tokens are codes, by adding up points for what speaks for and against each.

use std::collections::BTreeSet;

use super::context::{Closeness, Context};
use super::keywords::{self, Meaning};
use super::setting::Setting;
use super::shape::Shape;
use super::tokens::{self, Token};

/// A token with this many points is a code.
const THRESHOLD: i32 = 7;
/// A text with this many different numbers is data.
const MANY_NUMBERS: usize = 12;

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A subject, followed by a body.
    Mail {
        subject_end: usize,
    },
    File,
}

pub(super) struct Candidate {
    pub token: Token,
    shape: Shape,
    setting: Setting,
}

impl Candidate {
    fn has_digit(&self) -> bool {
        self.token.ascii.contains(|c: char| c.is_ascii_digit())
    }
}

/// Calls `found` with the key of each code in `text`.
pub(super) fn codes(text: &str, source: Source, mut found: impl FnMut(String)) {
    let (subject_end, source_points) = match source {
        Source::Mail { subject_end } => (subject_end, 0),
        Source::File => (0, -2),
    };
    let text_points = source_points + brevity_points(text);
    let lower = keywords::lower_case(text);
    let mut context = Context::new(&lower, subject_end);
    let mut last_code: Option<Token> = None;
    for candidate in candidates(text) {
        context.move_to(&candidate.token.range, candidate.setting);
        // A code that its sentence says is for signing in is one, however long the text.
        let is_explained = [Meaning::Code, Meaning::SignIn]
            .into_iter()
            .all(|meaning| context.closeness(meaning) >= Closeness::Sentence);
        let text_points = if is_explained {
            text_points.max(0)
        } else {
            text_points
        };
        let is_code = (last_code.as_ref())
            .is_some_and(|last| is_next_in_list(text, last, &candidate))
            || points(&candidate, &context).is_some_and(|points| points + text_points >= THRESHOLD);
        if is_code {
            found(candidate.token.key());
            last_code = Some(candidate.token);
        }
    }
}

/// The tokens that could be codes at all.
pub(super) fn candidates(text: &str) -> impl Iterator<Item = Candidate> {
    tokens::split(text).filter_map(|token| {
        let shape = Shape::of(&token)?;
        let setting = Setting::of(text, &token.range)?;
        let is_prose = setting < Setting::Apart
            && token
                .ascii
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b == b'-');
        (!is_prose).then_some(Candidate {
            token,
            shape,
            setting,
        })
    })
}

/// Sign-in mail is short, and has few numbers besides its code.
fn brevity_points(text: &str) -> i32 {
    let mut numbers = BTreeSet::new();
    for candidate in candidates(text) {
        if candidate.has_digit()
            && candidate.shape != Shape::Round
            && candidate.setting != Setting::Attached
        {
            numbers.insert(candidate.token.key());
        }
        if numbers.len() == MANY_NUMBERS {
            return -2;
        }
    }
    match (text.chars().count(), numbers.len()) {
        (..1200, ..=2) => 2,
        (..2500, ..=5) => 1,
        (..6000, _) => 0,
        _ => -1,
    }
}

/// Recovery codes come in a list, of which only the start is near the word for them.
fn is_next_in_list(text: &str, last: &Token, next: &Candidate) -> bool {
    next.shape != Shape::Word
        && next.setting != Setting::Attached
        && next.token.ascii.len() == last.ascii.len()
        && next.token.range.start - last.range.end < 12
        && !text[last.range.end..next.token.range.start].contains(char::is_alphabetic)
}

/// `None` if the candidate is something else.
fn points(candidate: &Candidate, context: &Context) -> Option<i32> {
    let &Candidate { shape, setting, .. } = candidate;
    let is_about_sign_in = context.mentions(Meaning::SignIn);
    let mut code = context.closeness(Meaning::Code);
    let mut other = context.closeness(Meaning::OtherNumber);
    // "Your Acme Bank code" is no bank code, if all else speaks for it.
    match context.closeness(Meaning::OtherCode) {
        closeness if is_about_sign_in && shape == Shape::Digits(6) => code = code.max(closeness),
        closeness => other = other.max(closeness),
    }
    let is_named_otherwise = match other {
        // In "the code for your order: 482913", the nearest word is not the number's name.
        Closeness::Adjacent if code == Closeness::Sentence => setting < Setting::Apart,
        Closeness::Adjacent => code < other,
        Closeness::Sentence => code < other && !is_about_sign_in,
        Closeness::Near | Closeness::Absent => false,
    };
    let for_topic = i32::from(is_about_sign_in) + i32::from(context.has_in_subject(Meaning::Code));
    let is_named_as_code = match code {
        Closeness::Adjacent => is_about_sign_in || shape == Shape::Digits(6),
        Closeness::Sentence => is_about_sign_in && shape == Shape::Digits(6),
        Closeness::Near | Closeness::Absent => false,
    };
    if is_named_otherwise
        || (setting == Setting::Attached && !is_named_as_code)
        || context.is_keyword()
        || context.has_unit()
        || (context.mentions(Meaning::OtherPurpose) && !is_about_sign_in)
        || (shape == Shape::Word && (for_topic == 0 || !context.follows(Meaning::Code)))
    {
        return None;
    }
    let for_shape = match shape {
        Shape::Digits(6) => 4,
        Shape::Digits(7 | 8) | Shape::Random => 3,
        Shape::Digits(4 | 5) => 2,
        Shape::Digits(_) | Shape::Long => 1,
        Shape::Name => i32::from(candidate.has_digit()),
        Shape::Phone | Shape::Round => 0,
        // Headings, buttons and signatures are words on a line of their own.
        Shape::Word if setting == Setting::Alone => -2,
        Shape::Word => -1,
    };
    let for_setting = match setting {
        Setting::Alone => 3,
        Setting::Apart if code != Closeness::Absent => 2,
        Setting::Apart | Setting::Last => 1,
        Setting::Inline | Setting::Attached => 0,
        Setting::Compound => -2,
    };
    let for_keyword = match code {
        Closeness::Adjacent => 3,
        Closeness::Sentence | Closeness::Near if setting == Setting::Alone => 3,
        Closeness::Sentence => 2,
        Closeness::Near => 1,
        Closeness::Absent if other != Closeness::Absent => -1,
        // "Enter 4829 to sign in" has no word for a code.
        Closeness::Absent
            if candidate.has_digit()
                && shape != Shape::Name
                && context.closeness(Meaning::SignIn) >= Closeness::Sentence =>
        {
            2
        }
        Closeness::Absent => 0,
    };

    Some(for_shape + for_setting + for_keyword + for_topic)
}
