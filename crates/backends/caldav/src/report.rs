//! Reads the items in the answer to a `REPORT`, and parses their texts on another thread.

use orga_api::{Code, KIB, Result};
use reqwest::{Response, StatusCode};
use url::Url;

use crate::error::refusal;
use crate::multistatus::{CALDAV, DAV, Element, Multistatus};
use crate::name::{Etag, ItemName};

const MAX_ITEMS: usize = 200_000;
/// Handing over each small item on its own would take longer than parsing it.
const BATCH_BYTES: usize = 256 * KIB;

/// Parses an item's text. It gets `None` for an item whose text the server did not send.
pub type Parse<T> = fn(Option<String>) -> T;

/// An item as a report lists it.
pub(crate) struct Resource<T> {
    pub(crate) name: ItemName,
    pub(crate) etag: Option<Etag>,
    /// The length of its text in bytes.
    pub(crate) size: usize,
    /// `None` if its text was not asked for, or the server did not send it.
    pub(crate) data: Option<T>,
}

/// Calls `visit` with each item of `collection`. If the answer breaks off, the items before the
/// break are still visited.
pub(crate) async fn read<T: Send + 'static>(
    answer: Response,
    collection: &Url,
    parse: Parse<T>,
    mut visit: impl FnMut(Resource<T>),
) -> Result<()> {
    let mut responses = Multistatus::new(answer)?;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let reading = async {
        for _ in 0..=MAX_ITEMS {
            let Some(response) = responses.next().await? else {
                return Ok(());
            };
            if let Some(resource) = resource(&response, collection)? {
                bytes += resource.size;
                batch.push(resource);
            }
            if bytes >= BATCH_BYTES {
                let parsed = parse_all(std::mem::take(&mut batch), parse).await?;
                parsed.into_iter().for_each(&mut visit);
                bytes = 0;
            }
        }
        Err(Code::TooLarge.because(format!("the calendar has more than {MAX_ITEMS} items")))
    };
    let outcome = reading.await;
    parse_all(batch, parse).await?.into_iter().for_each(visit);
    outcome
}

async fn parse_all<T: Send + 'static>(
    batch: Vec<Resource<String>>,
    parse: Parse<T>,
) -> Result<Vec<Resource<T>>> {
    let parse_one = move |resource: Resource<String>| Resource {
        name: resource.name,
        etag: resource.etag,
        size: resource.size,
        data: resource.data.map(|text| parse(Some(text))),
    };
    let parsed = tokio::task::spawn_blocking(move || batch.into_iter().map(parse_one).collect());
    (parsed.await).map_err(|_| Code::Internal.because("the daemon ran into a bug"))
}

/// `None` for an item that is gone, and for the collection itself, which iCloud lists too.
fn resource(response: &Element, collection: &Url) -> Result<Option<Resource<String>>> {
    let href = response.child(DAV, "href");
    let name = ItemName::from_href(href.map_or("", |href| &href.text), collection)?;
    let status = response.status()?;
    if status == Some(StatusCode::NOT_FOUND) && name.is_some() {
        return Ok(None);
    }
    let (etag, data) = match etag_and_text(response, status) {
        // One item that the server fails on must not make the others unreadable.
        Err(error) if name.is_some() && error.code == Code::UpstreamError => (None, None),
        outcome => outcome?,
    };
    Ok(name.map(|name| Resource {
        name,
        etag,
        size: data.as_ref().map_or(0, String::len),
        data,
    }))
}

fn etag_and_text(
    response: &Element,
    status: Option<StatusCode>,
) -> Result<(Option<Etag>, Option<String>)> {
    if let Some(status) = status.filter(|status| !status.is_success()) {
        return Err(refusal(status));
    }
    let etag = response.property(DAV, "getetag")?;
    let data = response.property(CALDAV, "calendar-data")?;
    let data = data.map(|data| data.text.trim_start().to_owned());
    let etag = etag.and_then(|etag| Etag::new(&etag.text));
    Ok((etag, data.filter(|data| !data.is_empty())))
}
