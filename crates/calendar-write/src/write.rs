//! `PUT` and `DELETE`. No other code in Orga sends either.

use orga_api::{Code, Error};
use orga_caldav::{Collection, Failure, refusal};
use orga_daemon::WritePermit;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, IF_MATCH, IF_NONE_MATCH};
use reqwest::{Method, Response, StatusCode};

use crate::step::Step;

/// Ask a server not to mail anyone. Not all listen, so this is only a second layer.
const NO_SCHEDULING: [(&str, &str); 3] = [
    ("schedule-reply", "F"),
    ("scheduling-enabled", "F"),
    ("x-nc-scheduling", "false"),
];

/// Why a step is not known to have been made.
pub(crate) enum Fault {
    /// It was not made.
    Refused(Error),
    /// It may have been, or may yet be.
    Unknown,
}

/// Whether a step may have reached the server before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    First,
    Repeat,
}

/// Makes a step, and notes the new version in it.
///
/// A write that got no answer is sent again, which its condition makes safe. A refusal may then be
/// the doing of the first attempt, so the item itself has to tell.
pub(crate) async fn write(
    collection: &Collection,
    step: &mut Step,
    mut attempt: Attempt,
    permit: &WritePermit<'_>,
) -> Result<(), Fault> {
    for _ in 0..2 {
        let status = match send(collection, step, permit).await {
            Ok(answer) if matches!(answer.status().as_u16(), 200 | 201 | 204) => {
                step.after_etag = step.after.as_ref().and(Collection::etag_of(&answer));
                return Ok(());
            }
            Ok(answer) => answer.status(),
            Err(Failure::Unsent(error)) if attempt == Attempt::First => {
                return Err(Fault::Refused(error));
            }
            Err(Failure::Unsent(_) | Failure::Lost(_)) => {
                attempt = Attempt::Repeat;
                continue;
            }
        };
        if attempt == Attempt::First && (status.is_client_error() || status.is_redirection()) {
            return Err(Fault::Refused(refused(step, status)));
        }
        // Behind a gateway that gave up, the server may still be at it.
        let is_final = !status.is_success() && !matches!(status.as_u16(), 502 | 504);
        let error = is_final.then(|| refused(step, status));
        return look(collection, step, error).await;
    }
    look(collection, step, None).await
}

/// `refusal` is the server's last word, if it gave one.
async fn look(
    collection: &Collection,
    step: &mut Step,
    refusal: Option<Error>,
) -> Result<(), Fault> {
    let current = collection.get(&step.name).await;
    let current = current.map_err(|_| Fault::Unknown)?;
    match (step.was_made(current.as_ref()), refusal) {
        (Some(true), _) => {
            step.recognise(current);
            Ok(())
        }
        (Some(false), Some(refusal)) => Err(Fault::Refused(refusal)),
        _ => Err(Fault::Unknown),
    }
}

async fn send(
    collection: &Collection,
    step: &Step,
    _: &WritePermit<'_>,
) -> Result<Response, Failure> {
    let mut headers = HeaderMap::new();
    for (name, value) in NO_SCHEDULING {
        headers.insert(name, HeaderValue::from_static(value));
    }
    match &step.before {
        Some(before) => headers.insert(IF_MATCH, before.etag.header()),
        None => headers.insert(IF_NONE_MATCH, HeaderValue::from_static("*")),
    };
    let (method, body) = match &step.after {
        Some(after) => {
            let media_type = HeaderValue::from_static("text/calendar; charset=utf-8");
            headers.insert(CONTENT_TYPE, media_type);
            (Method::PUT, after.clone())
        }
        None => (Method::DELETE, Vec::new()),
    };
    collection.send(&method, &step.name, headers, body).await
}

fn refused(step: &Step, status: StatusCode) -> Error {
    match (status.as_u16(), &step.before) {
        (404 | 410 | 412, Some(_)) => changed_meanwhile(),
        (409 | 412, _) => Code::Conflict
            .because("the calendar has an item that is in the way, or will not take this one")
            .hint("Look with `events`."),
        _ => refusal(status),
    }
}

pub(crate) fn changed_meanwhile() -> Error {
    Code::Conflict
        .because("the event has changed since it was read")
        .hint("Read it again with `events`, and decide anew.")
}
