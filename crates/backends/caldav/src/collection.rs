//! The requests that read a collection.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use futures_util::future::try_join;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use orga_api::calendar::CollectionPath;
use orga_api::{Code, Error, Result};
use quick_xml::escape::escape;
use reqwest::header::{CONTENT_TYPE, DATE, ETAG, HeaderMap, HeaderValue};
use reqwest::{Method, Request, Response, StatusCode};
use url::Url;

use crate::body;
use crate::error::{protocol_error, refusal};
use crate::multistatus::{self, CALDAV, CALENDAR_SERVER, DAV, Element, RADICALE};
use crate::name::{Etag, ItemName};
use crate::report::{self, Cached, Listed, Parse};
use crate::session::{Failure, Session};

/// Hosted servers refuse a longer multiget.
const MULTIGET_ITEMS: usize = 100;
/// Radicale lists the whole collection for each multiget, so it gets few and long ones.
const RADICALE_MULTIGET_ITEMS: usize = 2500;

/// A calendar on a server.
#[derive(Clone)]
pub struct Collection {
    pub(crate) session: Rc<Session>,
    /// Ends in `/`.
    pub(crate) url: Url,
    is_radicale: Cell<bool>,
}

/// A calendar's properties.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// False for a list of tasks.
    pub takes_events: bool,
    /// Its `getlastmodified`. Few servers move that when an item changes.
    pub last_modified: Option<Timestamp>,
    /// The server's clock when it answered.
    pub answered: Option<Timestamp>,
}

/// A calendar's sync token and ctag, which change when an item does.
#[derive(Clone, Debug)]
pub struct Token {
    /// Both, or the one that it has.
    pub text: String,
    /// The server's clock when it answered.
    pub answered: Option<Timestamp>,
}

/// What a report asks for. The first three are about the items that have an event.
#[derive(Clone, Copy, Debug)]
pub enum Query<'a> {
    /// The entity tag of each.
    Tags,
    /// The tag and the text of each.
    Everything,
    /// The same for those whose UID has this text in it. Some servers refuse this.
    Uid(&'a str),
    /// The same for those of these that still exist.
    Named(&'a [ItemName]),
}

/// One version of an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    /// The version.
    pub etag: Etag,
    /// Exactly what the server gave.
    pub bytes: Vec<u8>,
}

impl Collection {
    /// The collection at this path. It is not discovered, since many logins are not allowed to.
    pub fn new(session: &Rc<Session>, path: &CollectionPath) -> Self {
        let mut collection = Self::root(session);
        if let Ok(mut segments) = collection.url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/')).push("");
        }
        collection
    }

    /// The session's own `url`.
    pub(crate) fn root(session: &Rc<Session>) -> Self {
        Self {
            session: session.clone(),
            url: session.base().clone(),
            is_radicale: Cell::new(false),
        }
    }

    /// Asks only what is cheap on every server. It fails unless this is a calendar.
    pub async fn describe(&self) -> Result<Description> {
        // Radicale is known by a property in its namespace, since a proxy replaces `Server`.
        let asked = format!(
            "<D:resourcetype/><D:getlastmodified/><C:supported-calendar-component-set/>\
             <displayname xmlns=\"{RADICALE}\"/>"
        );
        let (found, answered) = self.properties(&asked).await?;
        let kind = found.property(DAV, "resourcetype")?;
        let kind = kind.ok_or_else(|| protocol_error("does not say what the collection is"))?;
        if kind.child(CALDAV, "calendar").is_none() {
            return Err(Code::NotFound
                .because("this collection is not a calendar")
                .hint("Name the calendar itself, not the folder that it is in."));
        }
        (self.is_radicale).set(found.optional(RADICALE, "displayname").is_some());
        let last_modified = found.optional(DAV, "getlastmodified");
        Ok(Description {
            takes_events: takes_events(&found),
            last_modified: last_modified.and_then(|date| http_date(&date.text)),
            answered,
        })
    }

    /// Whether [`Self::describe`] has found the server to be Radicale.
    pub fn is_radicale(&self) -> bool {
        self.is_radicale.get()
    }

    /// `None` if it has neither a sync token nor a ctag.
    pub async fn token(&self) -> Result<Option<Token>> {
        let asked = format!("<D:sync-token/><getctag xmlns=\"{CALENDAR_SERVER}\"/>");
        let (found, answered) = self.properties(&asked).await?;
        let tokens: Vec<&str> = [(DAV, "sync-token"), (CALENDAR_SERVER, "getctag")]
            .into_iter()
            .filter_map(|(namespace, name)| found.optional(namespace, name))
            .map(|token| token.text.trim())
            .filter(|token| !token.is_empty())
            .collect();
        let text = tokens.join(" ");
        Ok((!text.is_empty()).then_some(Token { text, answered }))
    }

    /// Visits each item as it arrives.
    pub(crate) async fn report<T: Send + 'static>(
        &self,
        query: Query<'_>,
        parse: Parse<T>,
        mut visit: impl FnMut(ItemName, Listed<T>),
    ) -> Result<()> {
        let (root, content) = self.report_body(query);
        let request = || xml_request("REPORT", &self.url, 1, root, &content);
        let (answer, url) = (self.session.read(request).await?, self.url.clone());
        let convert = move |response| report::item(&response, &url, parse);
        multistatus::read(answer, convert, |item| {
            if let Some((name, listed)) = item {
                visit(name, listed);
            }
        })
        .await
    }

    /// The root element of a report, and its content.
    fn report_body(&self, query: Query<'_>) -> (&'static str, String) {
        let asked = match query {
            Query::Tags => "<D:prop><D:getetag/></D:prop>",
            _ => "<D:prop><D:getetag/><C:calendar-data/></D:prop>",
        };
        let condition = match query {
            Query::Tags | Query::Everything => String::new(),
            Query::Uid(uid) => format!(
                "<C:prop-filter name=\"UID\">\
                 <C:text-match collation=\"i;octet\">{}</C:text-match></C:prop-filter>",
                escape(uid)
            ),
            Query::Named(names) => {
                let href = |name| format!("<D:href>{}</D:href>", escape(self.item(name).path()));
                let hrefs: String = names.iter().map(href).collect();
                return ("C:calendar-multiget", format!("{asked}{hrefs}"));
            }
        };
        let content = format!(
            "{asked}<C:filter><C:comp-filter name=\"VCALENDAR\">\
             <C:comp-filter name=\"VEVENT\">{condition}</C:comp-filter></C:comp-filter></C:filter>"
        );
        ("C:calendar-query", content)
    }

    /// Visits each of these items that the server gives, with its text. What an answer leaves out is
    /// asked for again. If the server refuses a batch, or like Zoho answers it with nothing, it is
    /// asked for fewer at a time, down to one.
    pub async fn multiget<T: Send + 'static>(
        &self,
        names: &[ItemName],
        parse: Parse<T>,
        visit: impl FnMut(ItemName, Cached<T>, String),
    ) -> Result<()> {
        let most = if self.is_radicale() {
            RADICALE_MULTIGET_ITEMS
        } else {
            MULTIGET_ITEMS
        };
        let visit = RefCell::new(visit);
        let fetch = async |names: &[ItemName]| {
            let (mut queue, mut at_once) = (VecDeque::from(names.to_vec()), most);
            while !queue.is_empty() {
                let batch = Vec::from_iter(queue.drain(..at_once.min(queue.len())));
                let mut left_out = BTreeSet::from_iter(&batch);
                let take = |name: ItemName, listed| match listed {
                    Listed::Whole(cached, text) if left_out.remove(&name) => {
                        visit.borrow_mut()(name, cached, text);
                    }
                    _ => {}
                };
                match self.report(Query::Named(&batch), parse, take).await {
                    Err(error) if may_be_over_limit(&error) && batch.len() > 1 => {}
                    outcome => outcome?,
                }
                if batch.len() > 1 {
                    if left_out.len() == batch.len() {
                        at_once = batch.len().div_ceil(4);
                    }
                    queue.extend(left_out.into_iter().cloned());
                }
            }
            Ok::<_, Error>(())
        };
        // With two requests under way, the server works on one while the other travels and is read.
        let (first, second) = names.split_at(names.len() / most / 2 * most);
        try_join(fetch(first), fetch(second)).await.map(drop)
    }

    /// An item's exact bytes, which a report does not promise. `None` if there is no such item.
    pub async fn get(&self, name: &ItemName) -> Result<Option<Stored>> {
        let request = || Request::new(Method::GET, self.item(name));
        let answer = self.session.read(request).await?;
        match answer.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(None),
            status => return Err(refusal(status)),
        }
        if let Some(etag) = Self::etag_of(&answer) {
            let bytes = body::bytes(answer).await?;
            return Ok(Some(Stored { etag, bytes }));
        }

        // The text is fetched again with the ETag, or the two could be of different versions.
        let mut found = None;
        let visit = |own: ItemName, listed| match listed {
            Listed::Whole(cached, text) if own == *name => found = cached.etag.zip(Some(text)),
            _ => {}
        };
        let query = Query::Named(std::slice::from_ref(name));
        self.report(query, drop, visit).await?;
        let (etag, text) = found.ok_or_else(no_etag)?;
        let bytes = text.into_bytes();
        Ok(Some(Stored { etag, bytes }))
    }

    /// Sends a request for an item, once.
    pub async fn send(
        &self,
        method: Method,
        name: &ItemName,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response, Failure> {
        let mut request = Request::new(method, self.item(name));
        *request.headers_mut() = headers;
        *request.body_mut() = Some(body.into());
        self.session.send(request).await
    }

    /// An answer's entity tag, if a condition can use it.
    pub fn etag_of(answer: &Response) -> Option<Etag> {
        let header = answer.headers().get(ETAG)?.to_str().ok()?;
        Etag::new(header).filter(|etag| !etag.is_weak())
    }

    fn item(&self, name: &ItemName) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}{}", self.url.path(), name.as_str()));
        url
    }

    /// The collection's own `response`, and the server's clock.
    async fn properties(&self, asked: &str) -> Result<(Element, Option<Timestamp>)> {
        let content = format!("<D:prop>{asked}</D:prop>");
        let request = || xml_request("PROPFIND", &self.url, 0, "D:propfind", &content);
        let answer = self.session.read(request).await?;
        let date = answer.headers().get(DATE);
        let date = date.and_then(|date| http_date(date.to_str().ok()?));
        let mut found = None;
        multistatus::read(answer, Ok, |response| {
            found = found.take().or(Some(response))
        })
        .await?;
        let found = found.ok_or_else(|| protocol_error("says nothing of the collection"))?;
        match found.status()? {
            Some(status) if !status.is_success() => Err(refusal(status)),
            _ => Ok((found, date)),
        }
    }
}

/// Servers limit the size of a report, and each refuses in its own way: Radicale with a 400.
pub(crate) fn may_be_over_limit(error: &Error) -> bool {
    error.code == Code::UpstreamError
}

/// A WebDAV request.
pub(crate) fn xml_request(
    method: &'static str,
    url: &Url,
    depth: u16,
    root: &str,
    content: &str,
) -> Request {
    let method = method.parse().expect("a method's name is a token");
    let mut request = Request::new(method, url.clone());
    let xml = HeaderValue::from_static("application/xml; charset=utf-8");
    request.headers_mut().insert(CONTENT_TYPE, xml);
    request.headers_mut().insert("depth", depth.into());
    let body = format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\
         <{root} xmlns:D=\"{DAV}\" xmlns:C=\"{CALDAV}\">{content}</{root}>"
    );
    *request.body_mut() = Some(body.into());
    request
}

/// Whether the calendar that a `response` describes is one of events.
pub(crate) fn takes_events(response: &Element) -> bool {
    let is_event = |component: &Element| component.label.as_deref() == Some("VEVENT");
    let set = response.optional(CALDAV, "supported-calendar-component-set");
    set.is_none_or(|set| set.children.is_empty() || set.children.iter().any(is_event))
}

fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text.trim()).ok()
}

fn no_etag() -> Error {
    Code::Unsupported
        .because("the calendar server gives this item no ETag, so no write to it would be safe")
}
