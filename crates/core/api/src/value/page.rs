//! What `offset` and `max_chars` leave of a long text or list.

/// Some characters of a text.
#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    /// The characters.
    pub text: String,
    /// Where the next page begins, if there is one.
    pub next_offset: Option<usize>,
}

impl Page {
    /// At most `max_chars` characters, after the first `offset`.
    pub fn of(text: &str, offset: usize, max_chars: usize) -> Self {
        let mut rest = text.chars().skip(offset);
        Self {
            text: rest.by_ref().take(max_chars).collect(),
            next_offset: rest.next().map(|_| offset + max_chars),
        }
    }
}

/// Cuts a text to `max_chars`, and says whether that left anything out.
pub fn cut(text: &mut String, max_chars: usize) -> bool {
    let page = Page::of(text, 0, max_chars);
    *text = page.text;
    page.next_offset.is_some()
}

/// The same for a list, whose entries count as one text. Each stays whole or goes, since half of
/// an address could be another's.
pub fn cut_list<T>(list: &mut Vec<T>, max_chars: usize, chars: impl Fn(&T) -> usize) -> bool {
    let (count, mut left) = (list.len(), max_chars);
    list.retain(|entry| {
        let rest = left.checked_sub(chars(entry).max(1));
        left = rest.unwrap_or(left);
        rest.is_some()
    });
    list.shrink_to_fit();
    list.len() < count
}
