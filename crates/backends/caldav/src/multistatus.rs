//! Reads a `207 Multi-Status` answer one response at a time, so that it is never in memory whole.

use std::pin::Pin;
use std::rc::Rc;

use orga_api::{Error, Result};
use quick_xml::NsReader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::name::ResolveResult;
use reqwest::{Response, StatusCode};
use tokio::io::AsyncBufRead;

use crate::body::{self, Meter};
use crate::error::{protocol_error, refusal};

pub(crate) const DAV: &str = "DAV:";
pub(crate) const CALDAV: &str = "urn:ietf:params:xml:ns:caldav";
pub(crate) const CALENDAR_SERVER: &str = "http://calendarserver.org/ns/";
pub(crate) const RADICALE: &str = "http://radicale.org/ns/";

const MAX_DEPTH: usize = 16;
const MAX_CHILDREN: usize = 64;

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

/// The `response` elements of an answer. It yields to other tasks at each chunk of the body.
pub(crate) struct Multistatus {
    reader: NsReader<Pin<Box<dyn AsyncBufRead>>>,
    meter: Rc<Meter>,
    tree: Tree,
}

impl Multistatus {
    pub(crate) fn new(answer: Response) -> Result<Self> {
        match answer.status() {
            StatusCode::MULTI_STATUS | StatusCode::OK => {}
            status => return Err(refusal(status)),
        }
        let meter = Rc::new(Meter::default());
        let mut reader = NsReader::from_reader(body::text(answer, meter.clone()));
        reader.config_mut().expand_empty_elements = true;
        Ok(Self {
            reader,
            meter,
            tree: Tree::default(),
        })
    }

    /// The next `response`. `None` comes only at the end of a complete document.
    pub(crate) async fn next(&mut self) -> Result<Option<Element>> {
        let (tree, mut buffer) = (&mut self.tree, Vec::new());
        loop {
            buffer.clear();
            let next = self.reader.read_resolved_event_into_async(&mut buffer);
            match next.await.map_err(explain)? {
                (namespace, Event::Start(tag)) => tree.open(Element::open(&namespace, &tag)?)?,
                (_, Event::Text(text)) => tree.add_text(&text),
                (_, Event::CData(text)) => tree.add_text(&text),
                (_, Event::GeneralRef(entity)) => tree.add_text(&resolve(&entity)?),
                (_, Event::End(_)) => {
                    if let Some(response) = tree.close()? {
                        self.meter.next_item();
                        return Ok(Some(response));
                    }
                }
                (_, Event::Eof) if tree.is_complete => return Ok(None),
                (_, Event::Eof | Event::DocType(_)) => return Err(not_multistatus()),
                _ => {}
            }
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

fn explain(error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(error) => body::cause(&error),
        _ => None,
    }
    .unwrap_or_else(not_multistatus)
}

fn not_multistatus() -> Error {
    protocol_error("is not a whole WebDAV document")
}
