//! What is known of each provider.

use orga_api::Result;
use orga_api::value::invalid;

const ZOHO_REGIONS: [&str; 5] = ["com", "eu", "in", "com.au", "jp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Provider {
    Zoho,
    Fastmail,
    Gmail,
    Icloud,
    Other,
}

/// A provider, and where it keeps the account.
pub struct Preset {
    pub provider: Provider,
    /// Zoho's, as in `eu`.
    pub region: String,
}

impl Preset {
    pub fn mail_host(&self, email: &str) -> Option<String> {
        let region = &self.region;
        Some(match self.provider {
            Provider::Zoho if email.contains("@zoho.") || email.contains("@zohomail.") => {
                format!("imap.zoho.{region}")
            }
            Provider::Zoho => format!("imappro.zoho.{region}"),
            Provider::Fastmail => "imap.fastmail.com".to_owned(),
            Provider::Gmail => "imap.gmail.com".to_owned(),
            Provider::Icloud => "imap.mail.me.com".to_owned(),
            Provider::Other => return None,
        })
    }

    pub fn authserv_id(&self) -> Option<String> {
        Some(match self.provider {
            Provider::Zoho => format!("mx.zohomail.{}", self.region),
            Provider::Fastmail => "*.messagingengine.com".to_owned(),
            Provider::Gmail => "mx.google.com".to_owned(),
            Provider::Icloud => "*.icloud.com".to_owned(),
            Provider::Other => return None,
        })
    }

    pub fn calendar_url(&self, user: &str) -> Option<String> {
        Some(match self.provider {
            Provider::Zoho => format!("https://calendar.zoho.{}/caldav/", self.region),
            Provider::Fastmail => format!("https://caldav.fastmail.com/dav/calendars/user/{user}/"),
            Provider::Icloud => "https://caldav.icloud.com/".to_owned(),
            Provider::Gmail | Provider::Other => return None,
        })
    }

    /// What to do at the provider first.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match self.provider {
            Provider::Zoho => {
                "Switch on IMAP access in Zoho Mail's settings, and make an app password under \
                 Security in your Zoho account."
            }
            Provider::Fastmail => {
                "Make an app password for IMAP and CalDAV in Fastmail's settings."
            }
            Provider::Gmail => {
                "Make an app password in your Google account. Google's calendars need OAuth, which \
                 Orga lacks."
            }
            Provider::Icloud => "Make an app-specific password in your Apple account.",
            Provider::Other => return None,
        })
    }
}

pub fn check_provider(text: &str) -> Result<Provider> {
    clap::ValueEnum::from_str(text, true)
        .map_err(|_| invalid("expected zoho, fastmail, gmail, icloud or other"))
}

/// Only known regions, since the password goes to a host that is made from this.
pub fn check_region(text: &str) -> Result<String> {
    let text = text.to_lowercase();
    let region = text.rsplit("zoho.").next().unwrap_or_default();
    if !ZOHO_REGIONS.contains(&region) {
        return Err(invalid(format!(
            "expected one of {}; for another region, choose the provider `other`",
            ZOHO_REGIONS.join(", ")
        )));
    }
    Ok(region.to_owned())
}
