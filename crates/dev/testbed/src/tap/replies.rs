//! Cuts a server's stream into replies, so that a rewrite never sees half of one.

use std::io::{self, BufRead, BufReader, Read};
use std::net::TcpStream;

use crate::wire::{self, HttpMessage};

/// Waits for the next reply. Gives it with all that came whole behind it, as the server sent them.
pub(super) fn read_batch(server: &mut BufReader<&TcpStream>) -> io::Result<Vec<Vec<u8>>> {
    if server.fill_buf()?.starts_with(b"HTTP/") {
        return Ok(vec![read_http(server)?]);
    }
    let mut batch = vec![wire::read_imap(server, || Ok(()))?];
    while let Ok(reply) = wire::read_imap(&mut server.buffer(), || Ok(())) {
        server.consume(reply.len());
        batch.push(reply);
    }
    Ok(batch)
}

/// A body that has neither a length nor chunks ends with the connection.
fn read_http(server: &mut BufReader<&TcpStream>) -> io::Result<Vec<u8>> {
    let mut reply = HttpMessage::read(server)?;
    let has_no_body = matches!(reply.head.split(' ').nth(1), Some("100" | "204" | "304"));
    if reply.header("Transfer-Encoding").is_some() && !has_no_body {
        reply.join_chunks(server)?;
    } else if reply.header("Content-Length").is_none() && !has_no_body {
        server.read_to_end(&mut reply.body)?;
    }
    Ok(reply.to_bytes())
}

/// Makes an HTTP reply's `Content-Length` fit its body. Anything else is left alone.
pub(super) fn correct_length(mut reply: Vec<u8>) -> Vec<u8> {
    if reply.starts_with(b"HTTP/")
        && let Some(head) = wire::position(&reply, "\r\n\r\n")
        && let Some(start) = wire::position(&reply[..head], "\nContent-Length:")
        && let Some(width) = wire::position(&reply[start..], "\r")
    {
        let header = format!("\nContent-Length: {}", reply.len() - head - 4);
        reply.splice(start..start + width, header.into_bytes());
    }
    reply
}
