//! Comparing texts and addresses: in any letter case, and with any blanks between words.

use orga_api::KIB;
use orga_api::value::Address;

/// So much of a text is folded at a time.
const WINDOW: usize = 64 * KIB;

/// In lower case, with one blank between words.
pub(crate) fn fold(text: &str) -> String {
    String::from_iter(folded(text))
}

/// The characters of [`fold`].
pub(crate) fn folded(text: &str) -> impl Iterator<Item = char> {
    let words = text.split_whitespace();
    let characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars()));
    // Greek has a second small sigma, for the end of a word.
    let lower = characters.skip(1).flat_map(char::to_lowercase);
    lower.map(|letter| if letter == 'ς' { 'σ' } else { letter })
}

/// Whether a text has a term that is already folded. It stops at the first hit.
pub(crate) fn contains(text: &str, term: &str) -> bool {
    let (mut rest, mut window) = (folded(text).peekable(), String::new());
    loop {
        window.extend(rest.by_ref().take(WINDOW));
        if window.contains(term) || rest.peek().is_none() {
            return window.contains(term);
        }
        window.drain(..window.floor_char_boundary(window.len().saturating_sub(term.len())));
    }
}

/// The address as SMTP carries it, or as it stands if it is none that Orga could write to.
pub(crate) fn bare(shown: &str) -> String {
    let inner = shown
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once('<'));
    let email = inner.map_or(shown, |(_, email)| email);
    let address = email.parse().and_then(|one: Address| one.in_ascii());
    address.as_ref().map_or(email, Address::email).to_owned()
}

/// The same in the one spelling by which addresses are compared.
pub(crate) fn address_key(shown: &str) -> String {
    bare(shown).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_in_any_case_and_across_line_ends() {
        assert!(contains(
            "Die\n  ÜBERWEISUNG kam",
            &fold(" die überweisung")
        ));
        assert!(contains("ΟΔΟΣΤΡΩΜΑ", &fold("οδος")));
        assert!(!contains("in voice", "invoice"));
    }

    #[test]
    fn a_term_is_found_across_two_windows() {
        for before in WINDOW - 8..=WINDOW {
            let text = format!("{}Grüße dich", "ä".repeat(before));
            assert!(contains(&text, "grüße d") && !contains(&text, "grüßen"));
        }
    }
}
