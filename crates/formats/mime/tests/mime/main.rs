//! The parser, tested through its public interface.

mod decoding;
mod header;

use orga_mime::Message;

/// A message with one more header field.
fn mail(field: &str, body: impl AsRef<[u8]>) -> Message {
    let header = format!("From: Dana <dana@example.org>\r\n{field}\r\n\r\n");
    Message::parse(&[header.as_bytes(), body.as_ref()].concat())
}
