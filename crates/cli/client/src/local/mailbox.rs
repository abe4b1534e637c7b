//! The mailbox on the caller's side: a body from a file, waiting, and following events.

use std::thread::sleep;
use std::time::{Duration, Instant};

use orga_api::mailbox::{CAPABILITY, Check, Happened, MAX_TEXT_BYTES, Messages, Send, Watch};
use orga_api::{Code, Operation, Result};
use serde_json::Value;

use crate::{Arguments, call, parse_reply};

/// However much others send, following takes 120 requests a minute at most.
const PAUSE: Duration = Duration::from_millis(500);

pub(super) fn send(mut arguments: Arguments) -> Result<Value> {
    super::read_body(&mut arguments, MAX_TEXT_BYTES)?;
    call(&CAPABILITY, Send::ABOUT.name, &arguments)
}

/// Waits by peeking, which marks nothing as read, so that a caller who gives up loses no message.
/// If another `check` under the same name takes the message first, the wait goes on.
pub(super) fn check(mut arguments: Arguments) -> Result<Value> {
    let began = Instant::now();
    let Some(mut wait) = arguments.remove("wait") else {
        return call(&CAPABILITY, Check::ABOUT.name, &arguments);
    };
    let seconds = wait.as_u64().unwrap_or(0);
    loop {
        let mut peek = arguments.clone();
        peek.insert("peek".into(), true.into());
        peek.insert("limit".into(), 1.into());
        peek.insert("wait".into(), wait);
        call(&CAPABILITY, Check::ABOUT.name, &peek)?;

        let reply = call(&CAPABILITY, Check::ABOUT.name, &arguments)?;
        let left = seconds.saturating_sub(began.elapsed().as_secs());
        if left == 0 || !parse_reply::<Messages>(&reply)?.messages.is_empty() {
            return Ok(reply);
        }
        wait = left.into();
    }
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
