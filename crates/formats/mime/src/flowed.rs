//! `format=flowed` (RFC 3676).

/// Joins the lines that the sender's program wrapped.
pub fn unwrap_lines(text: &str, delete_space: bool) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut open_depth = None;
    for line in text.lines() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        let content = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        let is_signature_mark = content == "-- ";
        if open_depth != Some(depth) || is_signature_mark {
            joined.push('\n');
            joined.push_str(&line[..depth]);
            joined.push_str(if depth > 0 { " " } else { "" });
        }
        let flows = content.ends_with(' ') && !is_signature_mark;
        joined.push_str(&content[..content.len() - usize::from(flows && delete_space)]);
        open_depth = flows.then_some(depth);
    }
    joined
}
