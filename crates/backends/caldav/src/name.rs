//! The name of an item, and the ETag of one version of it.

use orga_api::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use reqwest::header::HeaderValue;
use url::Url;

use crate::error::protocol_error;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// An item's last path segment, with its percent-encoding normalised.
///
/// None can name the collection itself, where a write would replace the whole calendar.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemName(Box<str>);

impl ItemName {
    /// The item with this file name.
    pub fn new(name: impl AsRef<[u8]>) -> Option<Self> {
        let name = name.as_ref();
        // Servers differ in whether an escaped slash separates segments.
        let mut pieces = name.split(|byte| b"/\\".contains(byte));
        let is_safe = pieces.all(|piece| !piece.iter().all(|byte| *byte == b'.'));
        is_safe.then(|| Self(percent_encode(name, ESCAPED).to_string().into()))
    }

    /// The inverse of [`Self::as_str`].
    pub fn from_escaped(segment: &str) -> Option<Self> {
        Self::new(decode(segment))
    }

    /// As it goes in a URL.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The item of `collection` that an href names, or `None` for the collection or one within it.
    pub(crate) fn from_href(href: &str, collection: &Url) -> Result<Option<Self>> {
        let outside = || protocol_error("names an item outside the collection");
        let url = collection.join(href.trim()).map_err(|_| outside())?;
        if href.trim().is_empty() || url.origin() != collection.origin() {
            return Err(outside());
        }
        let (own, found) = (segments(collection), segments(&url));
        match found.strip_prefix(&own[..]) {
            Some([]) => Ok(None),
            Some([_]) if url.path().ends_with('/') => Ok(None),
            Some([name]) => Self::new(name).map(Some).ok_or_else(outside),
            _ => Err(outside()),
        }
    }
}

pub(crate) fn segments(url: &Url) -> Vec<Vec<u8>> {
    let segments = url.path().split('/').filter(|segment| !segment.is_empty());
    segments.map(decode).collect()
}

fn decode(segment: &str) -> Vec<u8> {
    percent_decode_str(segment).collect()
}

/// An entity tag with its quotes. It is short and has no blank, so it is fit for a header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Etag(HeaderValue);

impl Etag {
    /// `None` if the text is not an entity tag.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_plain = text.len() <= 256 && text.bytes().all(|byte| byte.is_ascii_graphic());
        let header = HeaderValue::from_str(text).ok();
        header
            .filter(|_| is_plain && !["", "*"].contains(&text))
            .map(Self)
    }

    /// As the server gave it.
    pub fn as_str(&self) -> &str {
        self.0.to_str().unwrap_or_default()
    }

    /// For `If-Match`.
    pub fn header(&self) -> HeaderValue {
        self.0.clone()
    }

    /// Whether an item that still has this ETag still has the same text. A digest says so, but a
    /// counter does not: SOGo's starts again when an item is deleted and put back, and a count of
    /// seconds misses a second change within one.
    pub fn is_conclusive(&self) -> bool {
        const MAX_SECONDS: u64 = 9_999_999_999;
        let digits = self.as_str().trim_matches(|c: char| !c.is_ascii_digit());
        !digits.parse().is_ok_and(|count: u64| count <= MAX_SECONDS)
    }

    /// Whether `If-Match` can never match it. Proxies weaken the tags of what they pass on.
    pub(crate) fn is_weak(&self) -> bool {
        self.as_str().starts_with("W/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(href: &str) -> Result<Option<ItemName>> {
        let collection = Url::parse("https://dav.example/r@x/work/").unwrap();
        ItemName::from_href(href, &collection)
    }

    #[test]
    fn an_href_names_the_same_item_however_it_is_written() {
        for href in [
            "/r@x/work/a@b c.ics",
            "/r%40x/work/a%40b%20c.ics",
            "\n https://dav.example:443/r@x/work/a@b%20c.ics\n",
            "a@b c.ics",
        ] {
            assert_eq!(name(href), Ok(ItemName::new("a@b c.ics")), "{href}");
        }
        for href in ["/r@x/work", "/r%40x/work/", "/r@x/work/inner/"] {
            assert_eq!(name(href), Ok(None), "{href}");
        }
    }

    #[test]
    fn an_href_cannot_lead_out_of_the_collection() {
        for href in [
            "",
            "https://other.example/r@x/work/a.ics",
            "http://dav.example/r@x/work/a.ics",
            "//dav.example:8443/r@x/work/a.ics",
            "/r@x/home/a.ics",
            "/r@x/work/../home/a.ics",
            "/r@x/work/..%2Fhome%2Fa.ics",
            "/r@x/work/%2F",
        ] {
            assert!(name(href).is_err(), "{href}");
        }
    }

    #[test]
    fn a_digest_or_a_fine_time_is_conclusive_and_a_counter_is_not() {
        let is = |etag| Etag::new(etag).unwrap().is_conclusive();
        for counter in ["\"gcs00000000\"", "W/\"gcs00000012\"", "7", "1798620377"] {
            assert!(!is(counter), "{counter}");
        }
        for other in ["\"0cc175b9c0f1b6a831c399e269772661\"", "1798620377123"] {
            assert!(is(other), "{other}");
        }
    }

    #[test]
    fn no_name_stands_for_the_collection() {
        for name in ["", ".", "..", "/", "./", "a/..", "\\"] {
            assert_eq!(ItemName::new(name), None, "{name}");
        }
    }
}
