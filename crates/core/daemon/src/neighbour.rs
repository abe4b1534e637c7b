//! Asking another of Orga's daemons.

use std::io;
use std::path::{Path, PathBuf};

use orga_api::wire::{self, Request};
use orga_api::{Capability, Code, MIB, Operation, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

/// It only bounds what a daemon that has gone wrong could send.
const LONGEST_REPLY: u64 = 80 * MIB as u64;

/// Another daemon. Each question has a connection of its own, so its restarts go unnoticed.
pub struct Neighbour {
    name: &'static str,
    socket: PathBuf,
}

impl Neighbour {
    /// The daemon of a capability, among the sockets in `folder`.
    pub(crate) fn at(folder: &Path, capability: &Capability) -> Self {
        Self {
            name: capability.name,
            socket: folder.join(format!("{}.sock", capability.name)),
        }
    }

    /// Calls an operation. It has no time limit of its own.
    pub async fn ask<O>(&self, arguments: &O) -> Result<O::Reply>
    where
        O: Operation<Reply: DeserializeOwned> + Serialize,
    {
        let name = self.name;
        let misunderstood = |_| {
            Code::Internal
                .because(format!("{name} does not speak as expected"))
                .hint("Check that all of Orga's programs are of the same version.")
        };
        let arguments = serde_json::value::to_raw_value(arguments).map_err(misunderstood)?;
        let request = Request::new(O::ABOUT.name, &arguments);
        let request = serde_json::to_vec(&request).map_err(misunderstood)?;
        let reply = self.exchange(request).await.and_then(|line| {
            wire::parse_reply(&line).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
        });
        let reply = reply.map_err(|error| {
            Code::Unavailable
                .because(format!("{name} does not answer: {error}"))
                .hint("`orga doctor` says why.")
        })?;
        serde_json::from_value(reply?).map_err(misunderstood)
    }

    async fn exchange(&self, mut request: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut stream = UnixStream::connect(&self.socket).await?;
        request.push(b'\n');
        // A daemon that refuses a caller does not read its request, and still replies.
        let _ = stream.write_all(&request).await;
        let mut reply = Vec::new();
        let mut bounded = BufReader::new(stream.take(LONGEST_REPLY));
        bounded.read_until(b'\n', &mut reply).await?;
        Ok(reply)
    }
}
