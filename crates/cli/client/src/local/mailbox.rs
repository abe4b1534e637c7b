//! The mailbox on the caller's side: a body from a file, waiting, and following events.

use std::thread::sleep;
use std::time::{Duration, Instant};

use orga_api::mailbox::{CAPABILITY, Check, MAX_TEXT_BYTES, Send, Watch};
use orga_api::{Capability, Code, Operation, Result};
use serde_json::Value;

use crate::{Arguments, call};

/// However much others send, following takes 120 requests a minute at most.
const PAUSE: Duration = Duration::from_millis(500);

pub(super) fn send(mut arguments: Arguments) -> Result<Value> {
    super::read_body(&mut arguments, MAX_TEXT_BYTES)?;
    call(&CAPABILITY, Send::ABOUT.name, &arguments)
}

/// It waits on if another `check` under the same name was quicker.
pub(super) fn check(mut arguments: Arguments) -> Result<Value> {
    let wait = arguments.get("wait").and_then(Value::as_u64).unwrap_or(0);
    let began = Instant::now();
    loop {
        wait_first(&CAPABILITY, Check::ABOUT.name, &mut arguments)?;
        let reply = call(&CAPABILITY, Check::ABOUT.name, &arguments)?;
        let left = wait.saturating_sub(began.elapsed().as_secs());
        if left == 0 || reply["messages"].get(0).is_some() {
            return Ok(reply);
        }
        arguments.insert("wait".into(), left.into());
    }
}

/// Does the waiting of a mailbox `check`, which then has none left to do. Nothing is marked as read
/// meanwhile, so a caller who gives up loses no message. Other operations are left as they are.
pub fn wait_first(
    capability: &Capability,
    operation: &str,
    arguments: &mut Arguments,
) -> Result<()> {
    if is::<Check>(capability, operation) && arguments.contains_key("wait") {
        let mut peek = arguments.clone();
        peek.extend([("peek".into(), true.into()), ("limit".into(), 1.into())]);
        call(capability, operation, &peek)?;
        arguments.remove("wait");
    }
    Ok(())
}

/// Whether a command line asks for replies without end.
pub(crate) fn follows(capability: &Capability, operation: &str, arguments: &Arguments) -> bool {
    is::<Watch>(capability, operation) && !arguments.contains_key("wait")
}

/// The replies of `watch` that have events. Once it has had an answer, it outlasts a restart.
pub(crate) fn follow(mut arguments: Arguments) -> impl Iterator<Item = Result<Value>> {
    std::iter::from_fn(move || {
        loop {
            let has_begun = arguments.contains_key("wait");
            if has_begun {
                sleep(PAUSE);
            }
            match call(&CAPABILITY, Watch::ABOUT.name, &arguments) {
                Ok(reply) => {
                    arguments.insert("wait".into(), 600.into());
                    arguments.insert("cursor".into(), reply["cursor"].clone());
                    if reply["events"].get(0).is_some() {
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

fn is<O: Operation>(capability: &Capability, operation: &str) -> bool {
    (capability.name, operation) == (CAPABILITY.name, O::ABOUT.name)
}
