//! The requests that read a collection.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::try_join;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use orga_api::{Code, Error, Result};
use quick_xml::escape::escape;
use reqwest::header::{CONTENT_TYPE, DATE, ETAG, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use crate::multistatus::{self, CALDAV, CALENDAR_SERVER, DAV, Element, RADICALE};
use crate::{Etag, Failure, ItemName, Session, body, nonsense, refusal};

/// Hosted servers refuse a longer multiget.
const MULTIGET_ITEMS: usize = 100;
/// Radicale lists the whole folder for each.
const RADICALE_MULTIGET_ITEMS: usize = 2500;
const MAX_ITEMS: usize = 200_000;

/// A calendar on a server.
#[derive(Clone)]
pub struct Collection {
    session: Rc<Session>,
    /// Ends in `/`.
    url: Url,
    /// As [`Self::describe`] last found.
    is_radicale: Cell<bool>,
}

/// What a calendar says of itself.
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

/// What to ask of a calendar's events.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Query<'a> {
    /// The entity tag of each.
    Tags,
    /// The tag and the text of each.
    Everything,
    /// The same for those that the server places between these times. Servers get that wrong.
    Between(Timestamp, Timestamp),
    /// The same for those whose UID has this text in it.
    Uid(&'a str),
}

/// An item as a report lists it.
#[derive(Debug)]
pub(crate) struct Resource {
    /// Its name in the collection.
    pub(crate) name: ItemName,
    /// Its version.
    pub(crate) etag: Option<Etag>,
    /// Its text, if that was asked for and the server gave it.
    pub(crate) data: Option<String>,
}

impl Resource {
    /// An item of which the server gives only the name.
    pub(crate) fn withheld(name: ItemName) -> Self {
        let (etag, data) = (None, None);
        Self { name, etag, data }
    }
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
    pub(crate) fn new(session: Rc<Session>, url: Url) -> Self {
        Self {
            session,
            url,
            is_radicale: Cell::new(false),
        }
    }

    /// Asks only what is cheap on every server. It fails unless this is a calendar.
    pub async fn describe(&self) -> Result<Description> {
        // Radicale has no other name for itself that survives a proxy.
        let asked = format!(
            "<D:resourcetype/><D:getlastmodified/><C:supported-calendar-component-set/>\
             <displayname xmlns=\"{RADICALE}\"/>"
        );
        let (found, answered) = self.properties(&asked).await?;
        let kind = found.property(DAV, "resourcetype")?;
        let kind = kind.ok_or_else(|| nonsense("does not say what the collection is"))?;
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

    /// Hands over each item that has an event, as it arrives.
    pub(crate) async fn query(&self, query: Query<'_>, visit: impl FnMut(Resource)) -> Result<()> {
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
        self.report("C:calendar-query", &content, visit).await
    }

    /// Hands over each of these items that is still there, with its text unless that is withheld.
    pub(crate) async fn multiget(
        &self,
        names: &[ItemName],
        visit: impl FnMut(Resource),
    ) -> Result<()> {
        let at_once = if self.is_radicale.get() {
            RADICALE_MULTIGET_ITEMS
        } else {
            MULTIGET_ITEMS
        };
        // With two requests under way, the server works on one while the other travels and is read.
        let (first, second) = names.split_at(names.len() / at_once / 2 * at_once);
        let visit = RefCell::new(visit);
        let lane = |names| self.fetch_in_turn(names, at_once, |one| visit.borrow_mut()(one));
        try_join(lane(first), lane(second)).await.map(drop)
    }

    /// If the server refuses, it is asked for fewer at a time.
    async fn fetch_in_turn(
        &self,
        mut names: &[ItemName],
        mut at_once: usize,
        mut visit: impl FnMut(Resource),
    ) -> Result<()> {
        while !names.is_empty() {
            let (batch, rest) = names.split_at(at_once.min(names.len()));
            match self.fetch(batch, &mut visit).await {
                Ok(()) => names = rest,
                Err(error) if may_be_too_much(&error) && batch.len() > 1 => {
                    at_once = batch.len().div_ceil(4);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn fetch(&self, names: &[ItemName], visit: impl FnMut(Resource)) -> Result<()> {
        let mut content = String::from("<D:prop><D:getetag/><C:calendar-data/></D:prop>");
        for name in names {
            content += &format!("<D:href>{}</D:href>", escape(self.item(name).path()));
        }
        self.report("C:calendar-multiget", &content, visit).await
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

        // A tag that is asked for on its own could be that of a later version.
        let mut found = None;
        self.multiget(std::slice::from_ref(name), |resource| {
            if resource.name == *name {
                found = resource.etag.zip(resource.data);
            }
        })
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
        let mut found = None;
        multistatus::read(answer, |response| {
            found.get_or_insert(response);
            Ok(())
        })
        .await?;
        let found = found.ok_or_else(|| nonsense("says nothing of the collection"))?;
        match found.status()? {
            Some(status) if !status.is_success() => Err(refusal(status)),
            _ => Ok((found, date)),
        }
    }

    async fn report(
        &self,
        root: &str,
        content: &str,
        mut visit: impl FnMut(Resource),
    ) -> Result<()> {
        let answer = self.ask("REPORT", "1", root, content).await?;
        let mut room = 0..MAX_ITEMS;
        multistatus::read(answer, |response| {
            room.next().ok_or_else(|| {
                Code::TooLarge.because(format!("the calendar has more than {MAX_ITEMS} items"))
            })?;
            self.resource(&response)?.into_iter().for_each(&mut visit);
            Ok(())
        })
        .await
    }

    /// `None` for an item that is gone, and for the collection itself, which iCloud lists too.
    fn resource(&self, response: &Element) -> Result<Option<Resource>> {
        let href = response.child(DAV, "href");
        let name = ItemName::from_href(href.map_or("", |href| &href.text), &self.url)?;
        let status = response.status()?;
        if status == Some(StatusCode::NOT_FOUND) && name.is_some() {
            return Ok(None);
        }
        match (tag_and_text(response, status), name) {
            (Ok((etag, data)), name) => Ok(name.map(|name| Resource { name, etag, data })),
            // The fault of one item must not take the others down.
            (Err(error), Some(name)) if error.code == Code::UpstreamError => {
                Ok(Some(Resource::withheld(name)))
            }
            (Err(error), _) => Err(error),
        }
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

fn tag_and_text(
    response: &Element,
    status: Option<StatusCode>,
) -> Result<(Option<Etag>, Option<String>)> {
    if let Some(status) = status.filter(|status| !status.is_success()) {
        return Err(refusal(status));
    }
    let etag = response.property(DAV, "getetag")?;
    let data = response.property(CALDAV, "calendar-data")?;
    let data = data.map(|data| data.text.trim_start().to_owned());
    let etag = etag.and_then(|etag| Etag::new(&etag.text));
    Ok((etag, data.filter(|data| !data.is_empty())))
}

/// Servers limit a report, and have no one way to say so. Radicale answers 400 past 10,000 events.
pub(crate) fn may_be_too_much(error: &Error) -> bool {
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
