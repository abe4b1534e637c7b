//! Domains made to be mistaken for others.

use crate::domain::{is_within, site};
use orga_text::fold;

/// A shorter name is one letter away from too many honest ones.
const DISTINCTIVE_LENGTH: usize = 6;
/// Groups of letters that are easily mistaken for each other.
const SIMILAR: &[&str] = &["mn", "aoec", "uv", "gq", "lj", "bd"];
/// What impostors add to a name.
const OFFICIAL_WORDS: &[&str] = &[
    "account", "accounts", "admin", "billing", "help", "helpdesk", "hr", "it", "login", "mail",
    "portal", "secure", "security", "service", "sso", "support", "team", "verify",
];

/// `domain` as it looks: decoded from punycode, with lookalike characters made the same.
fn skeleton(domain: &str) -> String {
    let mut skeleton = fold(&idna::domain_to_unicode(domain).0);
    for (written, seen) in [
        ("rn", "m"),
        ("vv", "w"),
        ("0", "o"),
        ("1", "l"),
        ("i", "l"),
        ("3", "e"),
        ("5", "s"),
    ] {
        skeleton = skeleton.replace(written, seen);
    }
    skeleton
}

/// Whether `host` has a label that uses letters of another script to look Latin.
pub(super) fn imitates_latin(host: &str) -> bool {
    let is_foreign = |c: char| matches!(c as u32, 0x250..=0x58f);
    host.len() <= 253
        && host.contains("xn--")
        && idna::domain_to_unicode(host)
            .0
            .split('.')
            .any(|label| label.contains(is_foreign) && fold(label).is_ascii())
}

/// Whether `domain` could be taken for `protected` without belonging to it. With `is_suspect`,
/// such as an owner's name before the `@`, a weaker resemblance is enough.
pub(super) fn resembles(domain: &str, protected: &str, is_suspect: bool) -> bool {
    if is_within(domain, protected) || site(domain) == site(protected) {
        return false;
    }
    let (whole, own, real) = (
        skeleton(domain),
        skeleton(site(domain)),
        skeleton(site(protected)),
    );
    let name = |site: &str| site.split('.').next().unwrap_or_default().to_owned();
    let (own_name, real_name) = (name(&own), name(&real));
    let is_distinctive = is_suspect || real_name.len() >= DISTINCTIVE_LENGTH;
    let dotted = |text: &str| format!(".{}.", text.replace('-', "."));
    let words: Vec<&str> = own_name.split('-').collect();
    let is_official = |word: &&str| {
        *word == real_name
            || OFFICIAL_WORDS
                .iter()
                .any(|official| skeleton(official) == *word)
    };

    own.replace('-', "") == real.replace('-', "")
        || dotted(&whole).starts_with(&dotted(&real))
        || whole.contains(&dotted(&real))
        || own_name == real.replace('.', "")
        || (own_name == real_name && (is_distinctive || is_one_typo(&own, &real, true)))
        || is_one_typo(&own, &real, is_distinctive)
        || (words.contains(&real_name.as_str())
            && words.len() > 1
            && (is_suspect || words.iter().all(is_official)))
}

/// Whether one letter was dropped, doubled, swapped with the next or replaced by a similar one.
/// With `any_letter`, any added or replaced letter counts.
fn is_one_typo(own: &str, real: &str, any_letter: bool) -> bool {
    let (own, real): (Vec<char>, Vec<char>) = (own.chars().collect(), real.chars().collect());
    let start = own
        .iter()
        .zip(&real)
        .take_while(|pair| pair.0 == pair.1)
        .count();
    let end = own[start..]
        .iter()
        .rev()
        .zip(real[start..].iter().rev())
        .take_while(|pair| pair.0 == pair.1)
        .count();
    match (&own[start..own.len() - end], &real[start..real.len() - end]) {
        ([], [_]) => true,
        ([added], []) => any_letter || own[..start].last() == Some(added),
        ([new], [old]) => {
            any_letter
                || !new.is_ascii()
                || SIMILAR
                    .iter()
                    .any(|group| group.contains(*new) && group.contains(*old))
        }
        ([first, second], [real_first, real_second]) => {
            first == real_second && second == real_first
        }
        _ => false,
    }
}
