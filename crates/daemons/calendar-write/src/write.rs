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

/// Whether a step may have been sent before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    First,
    /// It may, and that write may still be on its way.
    Repeat,
    /// It may, but too long ago for that.
    Overdue,
}

/// What came of sending a step.
pub(crate) struct Sent {
    pub(crate) outcome: Result<(), Fault>,
    /// Whether a write got no answer. Whatever the outcome, that one may arrive later.
    pub(crate) has_stray: bool,
}

/// Makes a step, and notes the new version in it.
///
/// A write that got no answer is sent again, which its condition makes safe. A refusal may then be
/// the doing of the first attempt, so the item itself has to tell.
pub(crate) async fn write(
    collection: &Collection,
    step: &mut Step,
    attempt: Attempt,
    permit: &WritePermit<'_>,
) -> Sent {
    let (mut has_stray, mut refusal) = (false, None);
    for _ in 0..2 {
        let is_first = attempt == Attempt::First && !has_stray;
        let outcome = match send(collection, step, permit).await {
            Ok(answer) => match answer.status().as_u16() {
                200 | 201 | 204 => {
                    step.after_etag = step.after.as_ref().and(Collection::etag_of(&answer));
                    Ok(())
                }
                300..500 if is_first => Err(Fault::Refused(refused(step, answer.status()))),
                // Behind a gateway that gave up, the server may still be at it.
                200..300 | 502 | 504 => {
                    has_stray = true;
                    break;
                }
                _ => {
                    refusal = Some(refused(step, answer.status()));
                    break;
                }
            },
            Err(Failure::Unsent(error)) if is_first => Err(Fault::Refused(error)),
            Err(failure) => {
                has_stray |= matches!(failure, Failure::Lost(_));
                continue;
            }
        };
        return Sent { outcome, has_stray };
    }
    let is_any_under_way = has_stray || attempt == Attempt::Repeat;
    let outcome = look(collection, step, refusal, is_any_under_way).await;
    Sent { outcome, has_stray }
}

/// `refusal` is the server's last word, if it gave one. That is no word on an earlier write.
async fn look(
    collection: &Collection,
    step: &mut Step,
    refusal: Option<Error>,
    is_any_under_way: bool,
) -> Result<(), Fault> {
    let current = collection.get(&step.name).await;
    let current = current.map_err(|_| Fault::Unknown)?;
    let may_yet_be_made = is_any_under_way && step.can_land(current.as_ref());
    match (step.was_made(current.as_ref()), refusal) {
        (Some(true), _) => {
            step.recognise(current);
            Ok(())
        }
        (Some(false), Some(refusal)) if !may_yet_be_made => Err(Fault::Refused(refusal)),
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
