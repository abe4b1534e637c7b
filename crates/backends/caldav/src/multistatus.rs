//! Reads a `207 Multi-Status` answer one response at a time, so that it is never in memory whole.

use orga_api::{Code, Error, Result};
use quick_xml::NsReader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::name::ResolveResult;
use reqwest::{Response, StatusCode};
use tokio::io::AsyncReadExt;
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use crate::body::{self, MAX_ANSWER_BYTES, MAX_ITEM_BYTES, too_large};
use crate::error::{connection_lost, protocol_error, refusal};

pub(crate) const DAV: &str = "DAV:";
pub(crate) const CALDAV: &str = "urn:ietf:params:xml:ns:caldav";
pub(crate) const CALENDAR_SERVER: &str = "http://calendarserver.org/ns/";
pub(crate) const RADICALE: &str = "http://radicale.org/ns/";

const MAX_DEPTH: usize = 16;
const MAX_CHILDREN: usize = 64;
const MAX_RESPONSES: usize = 200_000;
/// How many responses the parser may be ahead of the main thread.
const QUEUE: usize = 16;

/// An element, with its text, CDATA and entities joined and not trimmed.
#[derive(Debug, Default)]
pub(crate) struct Element {
    namespace: String,
    name: String,
    /// Its `name` attribute, the only one that matters in an answer.
    pub(crate) label: Option<String>,
    pub(crate) text: String,
    pub(crate) children: Vec<Element>,
}

impl Element {
    pub(crate) fn is(&self, namespace: &str, name: &str) -> bool {
        self.namespace == namespace && self.name == name
    }

    pub(crate) fn child(&self, namespace: &str, name: &str) -> Option<&Self> {
        self.children.iter().find(|one| one.is(namespace, name))
    }

    /// The status of a `response` or `propstat`, if it has one.
    pub(crate) fn status(&self) -> Result<Option<StatusCode>> {
        let read = |line: &Self| {
            let code = line.text.split_whitespace().nth(1);
            let code = code.and_then(|code| code.parse().ok());
            code.ok_or_else(|| protocol_error("has an unreadable status"))
        };
        self.child(DAV, "status").map(read).transpose()
    }

    /// A property of a `response`. `None` if it is absent, and an error if the server refuses it.
    pub(crate) fn property(&self, namespace: &str, name: &str) -> Result<Option<&Self>> {
        for group in self.children.iter().filter(|one| one.is(DAV, "propstat")) {
            let properties = group.child(DAV, "prop");
            let Some(property) = properties.and_then(|all| all.child(namespace, name)) else {
                continue;
            };
            match group.status()? {
                Some(status) if status.is_success() => return Ok(Some(property)),
                Some(StatusCode::NOT_FOUND) => {}
                Some(status) => return Err(refusal(status)),
                None => return Err(protocol_error("has a property without a status")),
            }
        }
        Ok(None)
    }

    /// A property that the answer is of use without, so that a refusal counts as its absence.
    pub(crate) fn optional(&self, namespace: &str, name: &str) -> Option<&Self> {
        self.property(namespace, name).ok().flatten()
    }

    fn open(namespace: &ResolveResult<'_>, tag: &BytesStart<'_>) -> Result<Self> {
        let namespace = match namespace {
            ResolveResult::Bound(namespace) => namespace.0,
            ResolveResult::Unbound => "",
            ResolveResult::Unknown(_) => return Err(not_multistatus()),
        };
        let label = tag.try_get_attribute("name").ok().flatten();
        Ok(Self {
            namespace: namespace.to_owned(),
            name: tag.local_name().into_inner().to_owned(),
            label: label.map(|label| label.value.into_owned()),
            ..Self::default()
        })
    }
}

/// Parses the answer and converts each `response` on another thread, and visits the results on this
/// one. If the answer breaks off, those before the break are still visited.
pub(crate) async fn read<T: Send + 'static>(
    answer: Response,
    convert: impl Fn(Element) -> Result<T> + Send + 'static,
    mut visit: impl FnMut(T),
) -> Result<()> {
    if ![StatusCode::MULTI_STATUS, StatusCode::OK].contains(&answer.status()) {
        return Err(refusal(answer.status()));
    }
    let (sender, mut receiver) = mpsc::channel(QUEUE);
    let parser = tokio::task::spawn_blocking(move || {
        Handle::current().block_on(async {
            tokio::select! {
                outcome = parse(answer, convert, &sender) => outcome,
                // The request was given up, and a silent server must not keep the thread.
                () = sender.closed() => Ok(()),
            }
        })
    });
    while let Some(converted) = receiver.recv().await {
        visit(converted);
    }
    (parser.await).map_err(|_| Code::Internal.because("the daemon ran into a bug"))?
}

/// Succeeds only at the end of a complete document, or when nobody receives any more.
async fn parse<T>(
    answer: Response,
    convert: impl Fn(Element) -> Result<T>,
    sender: &mpsc::Sender<T>,
) -> Result<()> {
    let mut reader = NsReader::from_reader(body::text(answer).take(MAX_ITEM_BYTES as u64));
    reader.config_mut().expand_empty_elements = true;
    let (mut tree, mut buffer, mut responses) = (Tree::default(), Vec::new(), 0);
    loop {
        buffer.clear();
        let event = reader.read_event_into_async(&mut buffer).await;
        if reader.get_ref().limit() == 0 {
            return Err(too_large("an item", MAX_ITEM_BYTES));
        }
        if reader.buffer_position() > MAX_ANSWER_BYTES as u64 {
            return Err(too_large("an answer", MAX_ANSWER_BYTES));
        }
        match event {
            Ok(Event::Start(tag)) => {
                let (namespace, _) = reader.resolver().resolve_element(tag.name());
                tree.open(Element::open(&namespace, &tag)?)?;
            }
            Ok(Event::Text(text)) => tree.add_text(&text),
            Ok(Event::CData(text)) => tree.add_text(&text),
            Ok(Event::GeneralRef(entity)) => tree.add_text(&resolve(&entity)?),
            Ok(Event::End(_)) => {
                let Some(response) = tree.close()? else {
                    continue;
                };
                responses += 1;
                if responses > MAX_RESPONSES {
                    let cause = format!("the calendar has more than {MAX_RESPONSES} items");
                    return Err(Code::TooLarge.because(cause));
                }
                if sender.send(convert(response)?).await.is_err() {
                    return Ok(());
                }
                reader.get_mut().set_limit(MAX_ITEM_BYTES as u64);
            }
            Ok(Event::Eof) if tree.is_complete => return Ok(()),
            Err(quick_xml::Error::Io(_)) => return Err(connection_lost()),
            Ok(Event::Eof | Event::DocType(_)) | Err(_) => return Err(not_multistatus()),
            Ok(_) => {}
        }
    }
}

/// The elements that are open, outermost first.
#[derive(Default)]
struct Tree {
    open: Vec<Element>,
    is_complete: bool,
}

impl Tree {
    fn open(&mut self, element: Element) -> Result<()> {
        let is_stray = self.open.is_empty() && !element.is(DAV, "multistatus");
        if is_stray || self.is_complete || self.open.len() == MAX_DEPTH {
            return Err(not_multistatus());
        }
        self.open.push(element);
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if let [_, .., innermost] = &mut self.open[..] {
            innermost.text.push_str(text);
        }
    }

    /// Gives the element if it was a whole `response`.
    fn close(&mut self) -> Result<Option<Element>> {
        let element = self.open.pop().ok_or_else(not_multistatus)?;
        match &mut self.open[..] {
            [] => self.is_complete = true,
            [_] if element.is(DAV, "response") => return Ok(Some(element)),
            [_] if element.name == "response" || element.name == "error" => {
                return Err(not_multistatus());
            }
            [_] => {}
            [.., parent] if parent.children.len() < MAX_CHILDREN => parent.children.push(element),
            _ => return Err(not_multistatus()),
        }
        Ok(None)
    }
}

fn resolve(entity: &BytesRef<'_>) -> Result<String> {
    match entity.resolve_char_ref() {
        Ok(Some(character)) => Ok(character.into()),
        Ok(None) => (resolve_xml_entity(entity).map(str::to_owned)).ok_or_else(not_multistatus),
        Err(_) => Ok(char::REPLACEMENT_CHARACTER.into()),
    }
}

fn not_multistatus() -> Error {
    protocol_error("is not a whole WebDAV document")
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[tokio::test]
    async fn responses_are_parsed_on_another_thread_and_visited_up_to_a_break() {
        let broken = "<multistatus xmlns='DAV:'><response/><response/><response>";
        let answer = Response::from(http::Response::new(broken));
        let mut threads = Vec::new();

        let outcome = read(
            answer,
            |_| Ok(thread::current().id()),
            |id| threads.push(id),
        )
        .await;

        assert_eq!((outcome, threads.len()), (Err(not_multistatus()), 2));
        assert!(!threads.contains(&thread::current().id()));
    }
}
