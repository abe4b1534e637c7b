//! The mailbox on the caller's side: a body from a file, and following events.

use std::thread::sleep;
use std::time::Duration;

use orga_api::mailbox::{CAPABILITY, Happened, MAX_TEXT_BYTES, Send, Watch};
use orga_api::{Code, Operation, Result};
use serde_json::Value;

use crate::{Arguments, call, parse_reply};

/// However much others send, following takes 120 requests a minute at most.
const PAUSE: Duration = Duration::from_millis(500);

pub(super) fn send(mut arguments: Arguments) -> Result<Value> {
    super::read_body(&mut arguments, MAX_TEXT_BYTES)?;
    call(&CAPABILITY, Send::ABOUT.name, &arguments)
}

/// The replies of `watch` that have events. After the first reply, a daemon that is down or
/// restarting is waited for.
pub(super) fn follow(mut arguments: Arguments) -> impl Iterator<Item = Result<Value>> {
    std::iter::from_fn(move || {
        loop {
            let has_begun = arguments.contains_key("wait");
            if has_begun {
                sleep(PAUSE);
            }
            let reply = call(&CAPABILITY, Watch::ABOUT.name, &arguments);
            match reply.and_then(|reply| Ok((parse_reply::<Happened>(&reply)?, reply))) {
                Ok((happened, reply)) => {
                    arguments.insert("wait".into(), 600.into());
                    arguments.insert("cursor".into(), happened.cursor.into());
                    if !happened.events.is_empty() {
                        return Some(Ok(reply));
                    }
                }
                Err(error)
                    if has_begun && matches!(error.code, Code::Unavailable | Code::RateLimited) => {
                }
                Err(error) => return Some(Err(error)),
            }
        }
    })
}
