//! Whether a server mails guests by itself (RFC 6638), and in whose name.

use orga_api::Result;
use reqwest::{Method, Request};
use url::Url;

use crate::collection::{Collection, xml_request};
use crate::error::{is_transient, refusal};
use crate::multistatus::{self, CALDAV, DAV, Element};

/// What a server says of its scheduling.
#[derive(Clone, Debug, Default)]
pub struct Scheduling {
    /// Whether it sends invitations, cancellations and replies when an event is written.
    pub is_automatic: bool,
    /// The mail addresses that it takes for the login's, in lower case. Empty if it does not say.
    pub addresses: Vec<String>,
}

impl Collection {
    /// Asks how the server schedules the events of this calendar.
    pub async fn scheduling(&self) -> Result<Scheduling> {
        let request = || Request::new(Method::OPTIONS, self.url.clone());
        let answer = self.session.read(request).await?;
        if answer.status().is_server_error() {
            return Err(refusal(answer.status()));
        }
        let is_automatic = (answer.headers().get_all("dav").iter())
            .flat_map(|header| header.to_str().unwrap_or_default().split(','))
            .any(|class| class.trim() == "calendar-auto-schedule");
        if !is_automatic {
            return Ok(Scheduling::default());
        }
        let addresses = match self.own_addresses().await {
            Err(error) if is_transient(&error) => return Err(error),
            // Many logins may see nothing but their calendars.
            found => found.unwrap_or_default(),
        };
        Ok(Scheduling {
            is_automatic,
            addresses,
        })
    }

    async fn own_addresses(&self) -> Result<Vec<String>> {
        let principals = self.hrefs(&self.url, DAV, "current-user-principal").await?;
        let Some(named) = principals.first().and_then(|href| self.url.join(href).ok()) else {
            return Ok(Vec::new());
        };
        // The password goes to the configured server, whatever host the href names.
        let mut principal = self.url.clone();
        principal.set_path(named.path());
        let uris = self.hrefs(&principal, CALDAV, "calendar-user-address-set");
        let address = |uri: &String| Some(uri.to_lowercase().strip_prefix("mailto:")?.to_owned());
        Ok(uris.await?.iter().filter_map(address).collect())
    }

    /// The hrefs in one property of a resource.
    async fn hrefs(
        &self,
        url: &Url,
        namespace: &'static str,
        name: &'static str,
    ) -> Result<Vec<String>> {
        let asked = format!("<D:prop><{name} xmlns=\"{namespace}\"/></D:prop>");
        let request = xml_request("PROPFIND", url, 0, "D:propfind", &asked);
        let mut found = Vec::new();
        let visit = |response: Element| {
            let property = response.optional(namespace, name);
            let hrefs = property.into_iter().flat_map(|property| &property.children);
            found.extend(hrefs.map(|href| href.text.trim().to_owned()));
        };
        multistatus::read(self.session.probe(request).await?, Ok, visit).await?;
        Ok(found)
    }
}
