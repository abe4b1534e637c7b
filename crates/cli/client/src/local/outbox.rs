//! The outbox's steps on the owner's side: reading a batch, and asking at the keyboard.

use std::io::{self, IsTerminal};

use orga_api::outbox::{Approve, Batch, CAPABILITY, MAX_BATCH_BYTES, Review, Reviewed, SendDraft};
use orga_api::value::{FilePath, invalid};
use orga_api::{Code, Operation, Result, wire};
use orga_terminal::{Page, Progress};
use serde_json::Value;

use super::take;
use crate::{Arguments, call, files, parse_reply, pretty};

pub(super) fn approve(mut arguments: Arguments) -> Result<Value> {
    match (
        take::<FilePath>(&mut arguments, "file")?,
        arguments.contains_key("batch"),
    ) {
        (Some(path), false) => {
            let batch = read_batch(&path).map_err(|error| error.within(path))?;
            arguments.insert("batch".into(), batch.into());
        }
        (None, true) => {}
        _ => return Err(invalid("name one file with the batch")),
    }
    call(&CAPABILITY, Approve::ABOUT.name, &arguments)
}

fn read_batch(path: &str) -> Result<Arguments> {
    let text = files::read_text(path, MAX_BATCH_BYTES)?;
    let batch = wire::strict_object(&text)?;
    wire::arguments::<Batch>(&text)?.check()?;
    Ok(batch)
}

/// The question is a convenience and guards nothing: the daemon goes by who is calling.
pub(super) fn send(mut arguments: Arguments) -> Result<Value> {
    if asks_first(&arguments) {
        let reply = call(&CAPABILITY, Review::ABOUT.name, &arguments)?;
        let review: Reviewed = parse_reply(&reply)?;
        if let Some(obstacle) = review.warning {
            return Err(Code::Denied.because(obstacle.trim_end_matches('.')));
        }
        let mut page = Page::suiting(&io::stderr());
        let request = pretty::Request {
            capability: CAPABILITY.name,
            operation: Review::ABOUT.name,
            arguments: &arguments,
        };
        pretty::reply(&mut page, request, &reply)?;
        page.gap();
        Progress::stop();
        eprint!("{}Send this? [y/N] ", page.text());
        let answer = io::stdin().lines().next().and_then(io::Result::ok);
        if !matches!(
            &*answer.unwrap_or_default().trim().to_lowercase(),
            "y" | "yes"
        ) {
            return Err(Code::Denied.because("you did not confirm it, so nothing was sent"));
        }
        arguments.insert("hash".into(), review.hash.into());
    }
    call(&CAPABILITY, SendDraft::ABOUT.name, &arguments)
}

fn asks_first(arguments: &Arguments) -> bool {
    !arguments.contains_key("hash") && io::stdin().is_terminal() && io::stderr().is_terminal()
}
