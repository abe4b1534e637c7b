//! The URLs that links and pictures may have.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

/// The target of a link, if it is a web page, an address or a telephone number.
pub(super) fn link(href: &str) -> Option<String> {
    Some(absolute(href)).filter(|url| starts_with_any(url, &["http:", "https:", "mailto:", "tel:"]))
}

/// The source of a picture, if it is remote, embedded or a part. A part's Content-ID is noted.
pub(super) fn picture(src: &str, content_ids: &mut BTreeSet<String>) -> Option<String> {
    let url = absolute(src);
    if starts_with_any(&url, &["cid:"]) {
        let id = percent_decode_str(&url["cid:".len()..]).decode_utf8_lossy();
        content_ids.insert(id.trim_matches(['<', '>']).to_owned());
        return Some(url);
    }
    // SVG is a document, which can have scripts of its own.
    let is_allowed = starts_with_any(&url, &["http:", "https:", "data:image/"])
        && !starts_with_any(&url, &["data:image/svg"]);
    is_allowed.then_some(url)
}

/// `url` without control characters, and with the scheme that a mail program would assume.
fn absolute(url: &str) -> String {
    let url = url.trim().replace(char::is_control, "");
    if url.starts_with("//") {
        format!("https:{url}")
    } else if url.starts_with("www.") {
        format!("https://{url}")
    } else {
        url
    }
}

fn starts_with_any(url: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| {
        url.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    })
}
