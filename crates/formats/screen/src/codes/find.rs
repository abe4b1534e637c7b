//! Decides which tokens are codes, by adding up points for what speaks for and against each.

use std::collections::BTreeSet;
use std::ops::Range;

use super::context::{Closeness, Context};
use super::keywords::{self, Meaning};
use super::pieces::{self, Neighbours};
use super::setting::Setting;
use super::shape::Shape;
use super::ties;
use super::tokens::{self, CELL_BORDERS, Form, Token};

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
    /// What keywords are measured from: the token, with a `No.` before it.
    place: Range<usize>,
    /// Other numbers are often written in its way, so it is a code only if keywords say so.
    needs_name: bool,
}

impl Candidate {
    /// `None` if the token could not be a code at all.
    fn of(text: &str, token: Token) -> Option<Self> {
        let shape = Shape::of(&token)?;
        let extent = ties::extent(text, &token);
        let setting = Setting::of(text, &extent)?;
        let is_prose = setting < Setting::Apart
            && (token.ascii.bytes()).all(|b| b.is_ascii_lowercase() || b == b'-');
        // The word that a code is glued to may be its keyword.
        let place = match token.form {
            Form::Glued => token.range.clone(),
            _ => extent,
        };
        let is_usual_form = match token.form {
            Form::Plain => true,
            Form::InPieces => {
                let neighbours = Neighbours::of(text, &place);
                if neighbours.have_numbers_in_cells() {
                    return None;
                }
                let is_one_value = !text[place.clone()].contains(CELL_BORDERS);
                let stands_out =
                    setting == Setting::Alone || (setting == Setting::Apart && is_one_value);
                shape == Shape::Digits(6) && stands_out && !neighbours.may_be_rows()
            }
            Form::Dotted | Form::Glued | Form::WithSymbols => false,
        };
        let needs_name = !is_usual_form || setting == Setting::Attached || place != token.range;
        (!is_prose).then_some(Self {
            token,
            shape,
            setting,
            place,
            needs_name,
        })
    }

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
    let tokens = pieces::split_and_join(text)
        .flat_map(|token| ties::with_symbols(text, &token).into_iter().chain([token]));
    for candidate in tokens.filter_map(|token| Candidate::of(text, token)) {
        // In "4829 | 10 minutes" or "4829^1^", the code is the first piece alone.
        if candidate.token.form == Form::InPieces
            && (last_code.as_ref()).is_some_and(|last| candidate.token.range.start < last.range.end)
        {
            continue;
        }
        context.move_to(&candidate.place, candidate.setting);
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
    tokens::split(text).filter_map(|token| Candidate::of(text, token))
}

/// Sign-in mail is short, and has few numbers besides its code.
fn brevity_points(text: &str) -> i32 {
    let mut numbers = BTreeSet::new();
    for candidate in candidates(text) {
        if candidate.has_digit() && candidate.shape != Shape::Round && !candidate.needs_name {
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
        && (text.get(last.range.end..next.token.range.start))
            .is_some_and(|gap| gap.len() < 12 && !gap.contains(char::is_alphabetic))
}

/// Whether keywords leave little doubt, with a word for a code as close as `code`.
fn is_named_as_code(candidate: &Candidate, code: Closeness, context: &Context) -> bool {
    let &Candidate { shape, setting, .. } = candidate;
    let is_usual = shape == Shape::Digits(6);
    let is_in_row = candidate.token.form == Form::InPieces && setting != Setting::Alone;
    let is_in_sign_in_sentence = context.closeness(Meaning::SignIn) >= Closeness::Sentence;
    match (code, context.mentions(Meaning::SignIn)) {
        (Closeness::Adjacent, true) => true,
        // In a table's row every value is apart, and a heading or a footer is near.
        (Closeness::Adjacent, false) if is_in_row => is_usual || shape == Shape::Random,
        (Closeness::Near | Closeness::Absent, _) if is_in_row => false,
        (Closeness::Adjacent, false) => is_usual || setting >= Setting::Apart,
        (_, false) => false,
        (Closeness::Sentence, true) if is_usual => true,
        _ if setting == Setting::Attached => false,
        (Closeness::Sentence, true) => {
            setting >= Setting::Apart || (is_in_sign_in_sentence && context.follows(Meaning::Code))
        }
        (Closeness::Near, true) => is_usual || setting == Setting::Alone,
        (Closeness::Absent, true) => {
            is_usual && (setting == Setting::Alone || is_in_sign_in_sentence)
        }
    }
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
    if is_named_otherwise
        || (candidate.needs_name && !is_named_as_code(candidate, code, context))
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
