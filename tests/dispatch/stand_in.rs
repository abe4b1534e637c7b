//! Takes the place of a ticket's worker, so that a test can call what it likes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::{UnixListener, UnixStream};

use orga_api::dispatch::work::Report;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use super::*;
use crate::support::calls::{Connection, Reply};

/// A running ticket, with the connections that the router has bound to it.
pub struct Worker {
    pub id: String,
    pub binding: Value,
    pub router: UnixStream,
    pub daemons: BTreeMap<String, Connection>,
}

impl Worker {
    pub fn of(desk: &Desk, core: &[&str]) -> Self {
        let socket = desk.world.socket("dispatch-worker");
        let listener = UnixListener::bind(&socket).unwrap();
        core.iter()
            .chain(&["dispatch-model"])
            .for_each(|name| desk.world.start(name));
        let id = desk.submit("Go");
        listener.set_nonblocking(true).unwrap();
        let mut accepted = None;
        eventually("the ticket starts", || {
            accepted = listener.accept().ok();
            accepted.is_some()
        });
        std::fs::remove_file(socket).unwrap();
        let (router, _) = accepted.unwrap();

        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(16))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        recvmsg(
            &router,
            &mut [IoSliceMut::new(&mut [0])],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )
        .unwrap();
        let Some(RecvAncillaryMessage::ScmRights(descriptors)) = control.drain().next() else {
            panic!("no connection was passed");
        };
        let line = BufReader::new(&router).lines().next().unwrap().unwrap();
        let mut job = line.parse::<Value>().unwrap()["args"].take();
        let names = list(&job["daemons"])
            .iter()
            .map(|name| text(name).to_owned());
        let streams = descriptors.map(UnixStream::from);
        let connections = streams
            .inspect(|stream| stream.set_nonblocking(false).unwrap())
            .map(Connection::new);
        Self {
            id,
            daemons: names.zip(connections).collect(),
            binding: job["binding"].take(),
            router,
        }
    }

    #[track_caller]
    pub fn call(&mut self, daemon: &str, operation: &str, arguments: Value) -> Reply {
        self.daemons
            .get_mut(daemon)
            .unwrap()
            .request(operation, arguments)
    }

    #[track_caller]
    pub fn is_denied(&mut self, daemon: &str, operation: &str, arguments: Value) {
        let reply = self.call(daemon, operation, arguments.clone());
        assert_eq!(
            reply.json["error"]["code"], "denied",
            "{operation} {arguments}: {}",
            reply.line
        );
    }

    pub fn finish(&mut self) {
        let report = json!(Report::Done("Done.".into()));
        writeln!(self.router, "{report}").unwrap();
    }
}
