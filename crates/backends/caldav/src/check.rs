//! Trying an account, and finding its calendars, for an owner who is setting it up.

use std::rc::Rc;

use orga_api::calendar::CollectionPath;
use orga_api::check::{CalendarsChecked, CollectionChecked, FoundCalendar};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use url::Url;

use crate::collection::{Collection, takes_events, xml_request};
use crate::error::is_transient;
use crate::multistatus::{self, CALDAV, DAV, Element};
use crate::name::segments;
use crate::session::Session;

const MAX_CALENDARS: usize = 200;
const MAX_NAME_CHARS: usize = 80;
/// From `url` to the principal, and from there to the home of its calendars.
const MAX_STEPS: usize = 3;

/// The answer to a `PROPFIND` of depth 1.
#[derive(Default)]
struct Listing {
    calendars: Vec<FoundCalendar>,
    is_calendar: bool,
    home: Option<String>,
    principal: Option<String>,
}

impl Session {
    /// Tries each collection, or with none, `url`. It fails only if the whole account does.
    pub async fn check(
        self: &Rc<Self>,
        paths: impl IntoIterator<Item = &CollectionPath>,
    ) -> Result<CalendarsChecked> {
        let mut checked = CalendarsChecked::default();
        for path in paths {
            let error = match split_failure(Collection::new(self, path).describe().await)? {
                Ok(description) => {
                    checked.logged_in = true;
                    (!description.takes_events).then(|| {
                        Code::Unsupported.because("this is a list of tasks or notes, not of events")
                    })
                }
                Err(error) => Some(error),
            };
            let collection = path.clone();
            (checked.collections).push(CollectionChecked { collection, error });
        }
        if checked.collections.is_empty() {
            checked.logged_in = split_failure(Collection::root(self).token().await)?.is_ok();
        }
        Ok(checked)
    }

    /// The calendars below `url`. Call [`Self::check`] first: some servers answer this with a 401
    /// whatever the password, so a refusal here does not count as a failed login.
    pub async fn discover(&self) -> Result<Vec<FoundCalendar>> {
        let mut location = self.base().clone();
        for _ in 0..MAX_STEPS {
            let listing = self.list(&location).await?;
            if listing.is_calendar && location == *self.base() {
                return Err(invalid("`url` is itself a calendar")
                    .hint("Move the last part of its path from `url` to `read`."));
            }
            let next = (listing.home.or(listing.principal))
                .and_then(|href| same_path_below(self.base(), &href));
            match next {
                Some(next) if listing.calendars.is_empty() && next != location => location = next,
                _ => return Ok(listing.calendars),
            }
        }
        Ok(Vec::new())
    }

    async fn list(&self, location: &Url) -> Result<Listing> {
        let asked = "<D:prop><D:resourcetype/><D:displayname/><D:current-user-principal/>\
                     <C:calendar-home-set/><C:supported-calendar-component-set/></D:prop>";
        let request = xml_request("PROPFIND", location, 1, "D:propfind", asked);
        let mut listing = Listing::default();
        let visit = |response| listing.add(&response, self.base(), location);
        multistatus::read(self.probe(request).await?, Ok, visit).await?;
        Ok(listing)
    }
}

impl Listing {
    fn add(&mut self, response: &Element, base: &Url, location: &Url) {
        let href = |element: &Element| Some(element.child(DAV, "href")?.text.trim().to_owned());
        let Some(url) = href(response).and_then(|href| same_path_below(base, &href)) else {
            return;
        };
        let kind = response.optional(DAV, "resourcetype");
        let is_calendar = kind.is_some_and(|kind| kind.child(CALDAV, "calendar").is_some());
        if segments(&url) == segments(location) {
            self.is_calendar = is_calendar;
            self.home = response
                .optional(CALDAV, "calendar-home-set")
                .and_then(href);
            self.principal = response
                .optional(DAV, "current-user-principal")
                .and_then(href);
        } else if is_calendar
            && takes_events(response)
            && self.calendars.len() < MAX_CALENDARS
            && let Some(collection) = collection_path(base, &url)
        {
            let name = response
                .optional(DAV, "displayname")
                .map(|name| name.text.trim());
            let name = name.filter(|name| !name.is_empty() && **name != *collection);
            let name = name.map(|name| name.chars().take(MAX_NAME_CHARS).collect());
            self.calendars.push(FoundCalendar { collection, name });
        }
    }
}

/// The outer error is a failure of the whole account, and the inner one of just this request.
fn split_failure<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if is_transient(&error) => Err(error),
        outcome => Ok(outcome),
    }
}

/// An href's path at the configured server, if it is below `url`. iCloud names another host, to
/// which the password must not go.
fn same_path_below(base: &Url, href: &str) -> Option<Url> {
    let mut url = base.clone();
    url.set_path(base.join(href).ok()?.path());
    let is_below = segments(&url).starts_with(&segments(base));
    let is_plain = segments(&url) == segments(base) || collection_path(base, &url).is_some();
    (is_below && is_plain).then_some(url)
}

fn collection_path(base: &Url, url: &Url) -> Option<CollectionPath> {
    let path = segments(url).get(segments(base).len()..)?.join(&b'/');
    String::from_utf8(path).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discovery_stays_on_the_configured_server_and_below_its_url() {
        let base = Url::parse("https://dav.example/dav/r@x/").unwrap();
        let next = |href| same_path_below(&base, href).map(String::from);

        assert_eq!(
            next("https://other.example:8443/dav/r%40x/home/").as_deref(),
            Some("https://dav.example/dav/r%40x/home/")
        );
        for href in ["/", "/dav/other/", "../other/", "..%2Fother/", "mailto:r@x"] {
            assert_eq!(next(href), None, "{href}");
        }
    }
}
