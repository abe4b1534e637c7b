//! Tells a renderer which words must stay in one piece.

/// Whether a word has a scheme, or a host with more after it. A sign or a space inside such a word
/// would end the link, and the screen would show the rest of it.
pub fn may_be_link(word: &str) -> bool {
    if !word.contains(['.', ':']) {
        return false;
    }
    let word = word.to_lowercase();
    let (host, _) = word.rsplit_once(['/', '?', '#', ':']).unwrap_or_default();
    let has_suffix = (host.split('.').skip(1)).any(|label| label.starts_with(char::is_alphabetic));
    let is_address = host.matches('.').count() > 2;
    word.contains("://") || word.contains("www.") || has_suffix || is_address
}
