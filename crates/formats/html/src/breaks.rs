//! Text whose only markup is `<br>`, as Google writes for a description of several lines.

const BREAKS: [&str; 3] = ["<br>", "<br/>", "<br />"];

/// Text with a `<br>` is read as HTML, in which `<kim@example.org>` is a tag and `a<b`
/// swallows the rest. So unless an element ends somewhere, each other `<` is escaped.
pub(crate) fn keep_brackets(text: &str) -> Option<String> {
    let is_break = |at: usize| {
        let starts = |tag: &&str| text.get(at..at + tag.len());
        (BREAKS.iter()).any(|tag| starts(tag).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
    };
    if text.contains("</") || !text.match_indices('<').any(|(at, _)| is_break(at)) {
        return None;
    }
    let piece = |(at, character): (usize, char)| match character {
        '<' if !is_break(at) => "&lt;",
        _ => &text[at..at + character.len_utf8()],
    };
    Some(text.char_indices().map(piece).collect())
}
