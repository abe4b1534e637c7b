//! What the fuzz targets share.

use orga_screen::Context;

/// Held text is shown too, so that it can be checked.
pub fn released() -> Context {
    Context {
        released: true,
        ..Context::default()
    }
}

/// Fails if text for the agent has a control character, or one that overrides its direction.
pub fn assert_clean(text: &str) {
    let is_control = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let is_direction = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    assert!(
        !text.contains(is_control) && !text.contains(is_direction),
        "{text:?}"
    );
}
