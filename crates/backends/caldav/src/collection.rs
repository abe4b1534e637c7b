//! The requests that read a collection.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::try_join;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use orga_api::calendar::CollectionPath;
use orga_api::{Code, Error, Result};
use quick_xml::escape::escape;
use reqwest::header::{CONTENT_TYPE, DATE, ETAG, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use crate::body;
use crate::error::{protocol_error, refusal};
use crate::multistatus::{CALDAV, CALENDAR_SERVER, DAV, Element, Multistatus, RADICALE};
use crate::name::{Etag, ItemName};
use crate::report::{self, Parse, Resource};
use crate::session::{Failure, Session};

/// Hosted servers refuse a longer multiget.
const MULTIGET_ITEMS: usize = 100;
/// Radicale lists the whole collection for each multiget, so it gets few and long ones.
const RADICALE_MULTIGET_ITEMS: usize = 2500;

/// A calendar on a server.
#[derive(Clone)]
pub struct Collection {
    session: Rc<Session>,
    /// Ends in `/`.
    url: Url,
    /// As [`Self::describe`] last found.
    is_radicale: Cell<bool>,
}

/// A calendar's properties.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// False for a list of tasks.
    pub takes_events: bool,
    /// Whether the server is Radicale.
    pub is_radicale: bool,
    /// Its `getlastmodified`. Few servers move that when an item changes.
    pub last_modified: Option<Timestamp>,
    /// The server's clock when it answered.
    pub answered: Option<Timestamp>,
}

/// A `calendar-query`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Query<'a> {
    /// The entity tag of each.
    Tags,
    /// The tag and the text of each.
    Everything,
    /// The same for those in a time range. Servers miss some of them.
    Between(Timestamp, Timestamp),
    /// The same for those whose UID has this text in it.
    Uid(&'a str),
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
        let optional = |namespace, name| found.property(namespace, name).ok().flatten();
        self.is_radicale
            .set(optional(RADICALE, "displayname").is_some());
        Ok(Description {
            takes_events: takes_events(&found),
            is_radicale: self.is_radicale.get(),
            last_modified: optional(DAV, "getlastmodified").and_then(|date| http_date(&date.text)),
            answered,
        })
    }

    /// Its sync token and ctag, which change whenever an item does. `None` if it has neither.
    pub async fn token(&self) -> Result<Option<String>> {
        let asked = format!("<D:sync-token/><getctag xmlns=\"{CALENDAR_SERVER}\"/>");
        let (found, _) = self.properties(&asked).await?;
        let tokens: Vec<&str> = [(DAV, "sync-token"), (CALENDAR_SERVER, "getctag")]
            .into_iter()
            .filter_map(|(namespace, name)| found.property(namespace, name).ok().flatten())
            .map(|token| token.text.trim())
            .filter(|token| !token.is_empty())
            .collect();
        Ok((!tokens.is_empty()).then(|| tokens.join(" ")))
    }

    /// Visits each item that has an event, as it arrives.
    pub(crate) async fn query<T: Send + 'static>(
        &self,
        query: Query<'_>,
        parse: Parse<T>,
        visit: impl FnMut(Resource<T>),
    ) -> Result<()> {
        let data = match query {
            Query::Tags => "",
            Query::Everything | Query::Between(..) | Query::Uid(_) => "<C:calendar-data/>",
        };
        let condition = match query {
            Query::Tags | Query::Everything => String::new(),
            Query::Between(start, end) => {
                let [start, end] = [start, end].map(|edge| edge.strftime("%Y%m%dT%H%M%SZ"));
                format!("<C:time-range start=\"{start}\" end=\"{end}\"/>")
            }
            Query::Uid(uid) => format!(
                "<C:prop-filter name=\"UID\">\
                 <C:text-match collation=\"i;octet\">{}</C:text-match></C:prop-filter>",
                escape(uid)
            ),
        };
        let content = format!(
            "<D:prop><D:getetag/>{data}</D:prop><C:filter><C:comp-filter name=\"VCALENDAR\">\
             <C:comp-filter name=\"VEVENT\">{condition}</C:comp-filter></C:comp-filter></C:filter>"
        );
        self.report("C:calendar-query", &content, parse, visit)
            .await
    }

    /// Visits each of these items that still exists.
    pub(crate) async fn multiget<T: Send + 'static>(
        &self,
        names: &[ItemName],
        parse: Parse<T>,
        visit: impl FnMut(Resource<T>),
    ) -> Result<()> {
        let at_once = if self.is_radicale.get() {
            RADICALE_MULTIGET_ITEMS
        } else {
            MULTIGET_ITEMS
        };
        // With two requests under way, the server works on one while the other travels and is read.
        let (first, second) = names.split_at(names.len() / at_once / 2 * at_once);
        let visit = RefCell::new(visit);
        let fetch =
            |names| self.fetch_in_batches(names, at_once, parse, |one| visit.borrow_mut()(one));
        try_join(fetch(first), fetch(second)).await.map(drop)
    }

    /// If the server refuses, it is asked for fewer at a time.
    async fn fetch_in_batches<T: Send + 'static>(
        &self,
        mut names: &[ItemName],
        mut at_once: usize,
        parse: Parse<T>,
        mut visit: impl FnMut(Resource<T>),
    ) -> Result<()> {
        while !names.is_empty() {
            let (batch, rest) = names.split_at(at_once.min(names.len()));
            match self.fetch(batch, parse, &mut visit).await {
                Ok(()) => names = rest,
                Err(error) if may_be_over_limit(&error) && batch.len() > 1 => {
                    at_once = batch.len().div_ceil(4);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn fetch<T: Send + 'static>(
        &self,
        names: &[ItemName],
        parse: Parse<T>,
        visit: impl FnMut(Resource<T>),
    ) -> Result<()> {
        let mut content = String::from("<D:prop><D:getetag/><C:calendar-data/></D:prop>");
        for name in names {
            content += &format!("<D:href>{}</D:href>", escape(self.item(name).path()));
        }
        self.report("C:calendar-multiget", &content, parse, visit)
            .await
    }

    /// An item's exact bytes, which a report does not promise. `None` if there is no such item.
    pub async fn get(&self, name: &ItemName) -> Result<Option<Stored>> {
        let url = self.item(name);
        let request = (self.session).read(&Method::GET, &url, HeaderMap::new(), String::new());
        let answer = request.await?;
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
        self.multiget(
            std::slice::from_ref(name),
            Option::unwrap_or_default,
            |resource| {
                if resource.name == *name {
                    found = resource.etag.zip(resource.data);
                }
            },
        )
        .await?;
        let (etag, data) = found.ok_or_else(no_etag)?;
        let bytes = data.into_bytes();
        Ok(Some(Stored { etag, bytes }))
    }

    /// Sends a request for an item, once.
    pub async fn send(
        &self,
        method: &Method,
        name: &ItemName,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response, Failure> {
        (self.session.send(method, &self.item(name), headers, body)).await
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
        let answer = self.ask("PROPFIND", "0", "D:propfind", &content).await?;
        let date = answer.headers().get(DATE);
        let date = date.and_then(|date| http_date(date.to_str().ok()?));
        let mut responses = Multistatus::new(answer)?;
        let mut found = None;
        while let Some(response) = responses.next().await? {
            found.get_or_insert(response);
        }
        let found = found.ok_or_else(|| protocol_error("says nothing of the collection"))?;
        match found.status()? {
            Some(status) if !status.is_success() => Err(refusal(status)),
            _ => Ok((found, date)),
        }
    }

    async fn report<T: Send + 'static>(
        &self,
        root: &str,
        content: &str,
        parse: Parse<T>,
        visit: impl FnMut(Resource<T>),
    ) -> Result<()> {
        let answer = self.ask("REPORT", "1", root, content).await?;
        report::read(answer, &self.url, parse, visit).await
    }

    async fn ask(
        &self,
        method: &str,
        depth: &'static str,
        root: &str,
        content: &str,
    ) -> Result<Response> {
        let (method, headers, body) = xml_request(method, depth, root, content)?;
        self.session.read(&method, &self.url, headers, body).await
    }
}

/// Servers limit the size of a report, and each refuses in its own way: Radicale with a 400.
pub(crate) fn may_be_over_limit(error: &Error) -> bool {
    error.code == Code::UpstreamError
}

/// The method, headers and body of a WebDAV request.
pub(crate) fn xml_request(
    method: &str,
    depth: &'static str,
    root: &str,
    content: &str,
) -> Result<(Method, HeaderMap, String)> {
    let method = Method::from_bytes(method.as_bytes())
        .map_err(|_| Code::Internal.because("a request has no method"))?;
    let mut headers = HeaderMap::new();
    headers.insert("depth", HeaderValue::from_static(depth));
    let xml = HeaderValue::from_static("application/xml; charset=utf-8");
    headers.insert(CONTENT_TYPE, xml);
    let body = format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\
         <{root} xmlns:D=\"{DAV}\" xmlns:C=\"{CALDAV}\">{content}</{root}>"
    );
    Ok((method, headers, body))
}

/// Whether the calendar that a `response` describes is one of events.
pub(crate) fn takes_events(response: &Element) -> bool {
    let is_event = |component: &Element| component.label.as_deref() == Some("VEVENT");
    let set = response.property(CALDAV, "supported-calendar-component-set");
    (set.ok().flatten())
        .is_none_or(|set| set.children.is_empty() || set.children.iter().any(is_event))
}

fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text.trim()).ok()
}

fn no_etag() -> Error {
    Code::Unsupported
        .because("the calendar server gives this item no ETag, so no write to it would be safe")
}
