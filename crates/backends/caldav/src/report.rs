//! The items in the answer to a `REPORT`.

use orga_api::{Code, Result};
use reqwest::StatusCode;
use url::Url;

use crate::error::refusal;
use crate::multistatus::{CALDAV, DAV, Element};
use crate::name::{Etag, ItemName};

/// Parses an item's text. It gets `None` for an item whose text the server did not send.
pub type Parse<T> = fn(Option<String>) -> T;

/// One version of an item.
pub struct Cached<T> {
    /// The version.
    pub etag: Option<Etag>,
    /// The length of its text in bytes.
    pub size: usize,
    /// Its parsed text.
    pub item: T,
}

/// What a report gives of an item.
pub(crate) enum Listed<T> {
    /// With the text that it was parsed from.
    Whole(Cached<T>, String),
    /// Its text was not asked for, or the server did not send it.
    Tag(Option<Etag>),
}

/// `None` for an item that is gone, and for the collection itself, which iCloud lists too.
pub(crate) fn item<T>(
    response: &Element,
    collection: &Url,
    parse: Parse<T>,
) -> Result<Option<(ItemName, Listed<T>)>> {
    let href = response.child(DAV, "href");
    let name = ItemName::from_href(href.map_or("", |href| &href.text), collection)?;
    let status = response.status()?;
    if status == Some(StatusCode::NOT_FOUND) && name.is_some() {
        return Ok(None);
    }
    let listed = match listed(response, status, parse) {
        // One item that the server fails on must not make the others unreadable.
        Err(error) if name.is_some() && error.code == Code::UpstreamError => Listed::Tag(None),
        outcome => outcome?,
    };
    Ok(name.map(|name| (name, listed)))
}

fn listed<T>(response: &Element, status: Option<StatusCode>, parse: Parse<T>) -> Result<Listed<T>> {
    if let Some(status) = status.filter(|status| !status.is_success()) {
        return Err(refusal(status));
    }
    let etag = response.property(DAV, "getetag")?;
    let etag = etag.and_then(|etag| Etag::new(&etag.text));
    let data = response.property(CALDAV, "calendar-data")?;
    Ok(match data.map_or("", |data| data.text.trim_start()) {
        "" => Listed::Tag(etag),
        text => {
            let (size, item) = (text.len(), parse(Some(text.to_owned())));
            Listed::Whole(Cached { etag, size, item }, text.to_owned())
        }
    })
}
