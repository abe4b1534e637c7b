//! Comparing texts and addresses: in any letter case, and with any blanks between words.

use orga_api::KIB;
use orga_api::value::Address;

/// A long text is folded whole only if a term is not in this much of it.
const START: usize = 64 * KIB;

/// In lower case, with one blank between words.
pub(crate) fn fold(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    // Greek has a second small sigma, for the end of a word.
    words.join(" ").to_lowercase().replace('ς', "σ")
}

/// Whether a text has a term that is already folded.
pub(crate) fn contains(text: &str, term: &str) -> bool {
    let start = &text[..text.floor_char_boundary(START)];
    fold(start).contains(term) || start.len() < text.len() && fold(text).contains(term)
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
    fn a_term_is_found_past_the_start_of_a_long_text() {
        for before in START / 2 - 8..=START / 2 {
            let text = format!("{}Grüße dich", "ä".repeat(before));
            assert!(contains(&text, "grüße d") && !contains(&text, "grüßen"));
        }
    }
}
