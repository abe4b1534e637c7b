//! A response's body, read within size limits.

use std::io::{self, Cursor};
use std::pin::Pin;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use futures_util::stream::try_unfold;
use orga_api::value::size_in_words;
use orga_api::{Code, Error, KIB, MIB, Result};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use tokio::io::{AsyncBufRead, AsyncReadExt};
use tokio::time::timeout;
use tokio_util::io::StreamReader;

use crate::error::connection_lost;

pub(crate) const MAX_ITEM_BYTES: usize = 24 * MIB;
pub(crate) const MAX_ANSWER_BYTES: usize = 256 * MIB;
const MAX_REFUSAL_BYTES: usize = 64 * KIB;
/// The status has already said no, so the reason is not worth a request's whole time.
const MAX_REFUSAL_TIME: Duration = Duration::from_secs(2);

pub(crate) fn too_large(what: &str, limit: usize) -> Error {
    let limit = size_in_words(limit);
    Code::TooLarge.because(format!(
        "the calendar server sent {what} of more than {limit}"
    ))
}

/// The bytes of one item.
pub(crate) async fn bytes(mut response: Response) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| connection_lost())? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_ITEM_BYTES {
            return Err(too_large("an item", MAX_ITEM_BYTES));
        }
    }
    Ok(bytes)
}

/// The start of a refusal's body, as far as it arrives.
pub(crate) async fn start(response: Response) -> String {
    let mut start = Vec::new();
    let mut body = text(response).take(MAX_REFUSAL_BYTES as u64);
    let _ = timeout(MAX_REFUSAL_TIME, body.read_to_end(&mut start)).await;
    String::from_utf8_lossy(&start).into_owned()
}

/// The body as UTF-8, chunk by chunk. Invalid bytes are replaced, so that one item in another
/// encoding does not make the others unreadable.
pub(crate) fn text(response: Response) -> Pin<Box<dyn AsyncBufRead>> {
    let decoder = charset(&response).unwrap_or(UTF_8).new_decoder();
    let pieces = try_unfold(
        (response, decoder),
        |(mut response, mut decoder)| async move {
            let Some(chunk) = response.chunk().await.map_err(io::Error::other)? else {
                return Ok::<_, io::Error>(None);
            };
            let capacity = decoder.max_utf8_buffer_length(chunk.len());
            let mut piece = String::with_capacity(capacity.unwrap_or_default());
            let _ = decoder.decode_to_string(&chunk, &mut piece, false);
            Ok(Some((Cursor::new(piece), (response, decoder))))
        },
    );
    Box::pin(StreamReader::new(pieces))
}

fn charset(response: &Response) -> Option<&'static Encoding> {
    let media_type = response.headers().get(CONTENT_TYPE)?.to_str().ok()?;
    let (_, label) = media_type.split_once("charset=")?;
    Encoding::for_label(label.split(';').next()?.trim_matches('"').as_bytes())
}
