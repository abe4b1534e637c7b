//! A response's body, read within size limits.

use std::cell::Cell;
use std::io::{self, Cursor};
use std::pin::Pin;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use orga_api::value::size_in_words;
use orga_api::{Code, Error, MIB, Result};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use tokio::io::AsyncBufRead;
use tokio_util::io::StreamReader;

use crate::error::connection_lost;

const MAX_ITEM_BYTES: usize = 24 * MIB;
const MAX_ANSWER_BYTES: usize = 256 * MIB;

/// Counts an answer's bytes as they arrive.
#[derive(Default)]
pub(crate) struct Meter {
    answer: Cell<usize>,
    item: Cell<usize>,
}

impl Meter {
    /// What follows belongs to another item.
    pub(crate) fn next_item(&self) {
        self.item.set(0);
    }

    fn count(&self, bytes: usize) -> Result<()> {
        for (counter, limit, what) in [
            (&self.item, MAX_ITEM_BYTES, "an item"),
            (&self.answer, MAX_ANSWER_BYTES, "an answer"),
        ] {
            counter.update(|count| count + bytes);
            if counter.get() > limit {
                let limit = size_in_words(limit);
                let cause = format!("the calendar server sent {what} of more than {limit}");
                return Err(Code::TooLarge.because(cause));
            }
        }
        Ok(())
    }
}

/// The bytes of one item.
pub(crate) async fn bytes(mut response: Response) -> Result<Vec<u8>> {
    let (meter, mut bytes) = (Meter::default(), Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(|_| connection_lost())? {
        meter.count(chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// The body as UTF-8, chunk by chunk. Invalid bytes are replaced, so that one item in another
/// encoding does not make the others unreadable. Each I/O error holds an [`Error`].
pub(crate) fn text(response: Response, meter: Rc<Meter>) -> Pin<Box<dyn AsyncBufRead>> {
    let decoder = charset(&response).unwrap_or(UTF_8).new_decoder();
    let pieces = futures_util::stream::try_unfold(
        (response, decoder, meter),
        |(mut response, mut decoder, meter)| async move {
            let chunk = response.chunk().await;
            let Some(chunk) = chunk.map_err(|_| io::Error::other(connection_lost()))? else {
                return Ok::<_, io::Error>(None);
            };
            meter.count(chunk.len()).map_err(io::Error::other)?;
            let capacity = decoder.max_utf8_buffer_length(chunk.len());
            let mut piece = String::with_capacity(capacity.unwrap_or_default());
            let _ = decoder.decode_to_string(&chunk, &mut piece, false);
            Ok(Some((Cursor::new(piece), (response, decoder, meter))))
        },
    );
    Box::pin(StreamReader::new(pieces))
}

/// The error that reading [`text`] ran into.
pub(crate) fn cause(error: &io::Error) -> Option<Error> {
    error.get_ref()?.downcast_ref().cloned()
}

fn charset(response: &Response) -> Option<&'static Encoding> {
    let media_type = response.headers().get(CONTENT_TYPE)?.to_str().ok()?;
    let (_, label) = media_type.split_once("charset=")?;
    Encoding::for_label(label.split(';').next()?.trim_matches('"').as_bytes())
}
