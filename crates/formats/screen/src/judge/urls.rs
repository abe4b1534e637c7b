//! What a message's links say about it.

use url::{Host, Url};

use super::Origin;
use crate::domain::{is_within, site};
use crate::reader::Evidence;

/// A sign-in mail has fewer. Among more, some link looks like a secret by chance.
const MANY_LINKS: usize = 20;
/// A mail with so few links has none that only counts clicks on its own site.
const FEW_LINKS: usize = 2;
const SHORTENERS: &[&str] = &[
    "bit.ly",
    "cutt.ly",
    "goo.gl",
    "is.gd",
    "ow.ly",
    "rb.gy",
    "rebrand.ly",
    "s.id",
    "shorturl.at",
    "t.ly",
    "tiny.cc",
    "tinyurl.com",
];
/// Where anyone can put up a page in a minute.
const OPEN_HOSTS: &[&str] = &[
    "000webhostapp.com",
    "duckdns.org",
    "firebaseapp.com",
    "glitch.me",
    "ipfs.io",
    "netlify.app",
    "ngrok-free.app",
    "ngrok.io",
    "pages.dev",
    "r2.dev",
    "trycloudflare.com",
    "vercel.app",
    "web.app",
    "weebly.com",
    "wixsite.com",
    "workers.dev",
];
/// Services that count the clicks in their customers' mail, or check them for recipients.
const TRACKERS: &[&str] = &[
    "awstrack.me",
    "beehiiv.com",
    "cleverreach.com",
    "cmail19.com",
    "cmail20.com",
    "convertkit-mail.com",
    "createsend1.com",
    "exacttarget.com",
    "exct.net",
    "hubspotlinks.com",
    "klclick.com",
    "klclick1.com",
    "list-manage.com",
    "mailchi.mp",
    "mailgun.org",
    "mandrillapp.com",
    "mimecast.com",
    "mjt.lu",
    "mlsend.com",
    "pstmrk.it",
    "rs6.net",
    "sendgrid.net",
    "sendibt3.com",
    "sparkpostmail.com",
    "substack.com",
    "urldefense.proofpoint.com",
];
/// How the hosts and the paths of other click trackers start.
const TRACKER_WORDS: &[&str] = &[
    "c",
    "cl",
    "click",
    "clicks",
    "clk",
    "ct",
    "e",
    "em",
    "email",
    "go",
    "l",
    "link",
    "links",
    "ls",
    "mail",
    "mailer",
    "mailing",
    "news",
    "newsletter",
    "nl",
    "r",
    "redir",
    "redirect",
    "t",
    "tr",
    "track",
    "tracking",
    "trk",
    "url",
];
const SIGN_IN_WORDS: &[&str] = &[
    "anmeld",
    "auth",
    "bestaetig",
    "confirm",
    "login",
    "log-in",
    "logon",
    "passw",
    "reactivat",
    "secure",
    "sicherheit",
    "sign-in",
    "signin",
    "unlock",
    "validat",
    "verif",
    "webmail",
];
const TOKEN_WORDS: &[&str] = &[
    "activat",
    "anmeld",
    "approve",
    "bestaetig",
    "kennwort",
    "auth",
    "confirm",
    "einmal",
    "forgot",
    "login",
    "magic",
    "one-tap",
    "one-time",
    "onetime",
    "otp",
    "passw",
    "recover",
    "reset",
    "sign-in",
    "signin",
    "unlock",
    "verif",
];

/// What is true of at least one link.
#[derive(Default)]
pub(super) struct LinkTraits {
    /// It is in bulk mail, or in what reads like it.
    pub is_in_newsletter: bool,
    /// Its text names another site than its target, and the target is no click tracker.
    pub misleads: bool,
    /// Its text names another site than its target, which seems to be a click tracker.
    pub is_tracked_under_other_name: bool,
    /// Its target is a bare address, has a user name, mixes scripts or is no web page.
    pub is_disguised: bool,
    /// Its target is a shortener or a free host.
    pub is_anonymous: bool,
    /// It looks like a sign-in page.
    pub signs_in: bool,
    /// It looks like a sign-in page, and leaves the sender's site.
    pub signs_in_elsewhere: bool,
    /// It looks like a sign-in page, and carries a secret.
    pub has_token: bool,
    /// It was made for this reader, and not by a click tracker.
    pub is_personal: bool,
}

impl LinkTraits {
    /// `reads_like_newsletter` covers newsletters that were forwarded, and so lost their headers.
    pub fn of(evidence: &Evidence, origin: &Origin, reads_like_newsletter: bool) -> Self {
        let sender = origin.domain.as_deref().map(site);
        let is_newsletter = evidence.is_bulk || reads_like_newsletter;
        let is_digest = is_newsletter && evidence.found.links.len() > MANY_LINKS;
        let mut link_traits = Self {
            is_in_newsletter: is_newsletter,
            ..Self::default()
        };
        for link in &evidence.found.links {
            let (target, host) = (&link.target, host(&link.target));
            let is_own = sender == Some(site(host));
            let signs_in = mentions(target, SIGN_IN_WORDS);
            let is_secret = !is_digest && has_secret(target);
            let is_elsewhere = sender.is_some() && !is_own && !is_listed(host, TRACKERS);
            link_traits.is_disguised |= is_disguised(target);
            link_traits.is_anonymous |= is_listed(host, SHORTENERS) || is_listed(host, OPEN_HOSTS);
            link_traits.signs_in |= signs_in;
            link_traits.signs_in_elsewhere |= signs_in && is_elsewhere;
            link_traits.has_token |= is_secret && mentions(target, TOKEN_WORDS);
            // Short paths such as `/r/` are also how a service names its own few links.
            let is_direct =
                (is_own && evidence.found.links.len() <= FEW_LINKS) || !looks_like_tracker(target);
            link_traits.is_personal |= is_secret && !reads_like_newsletter && is_direct;
            if let Some(claim) = link
                .claim
                .as_ref()
                .filter(|claim| site(self::host(claim)) != site(host))
            {
                let names_sender = sender == Some(site(self::host(claim)));
                let is_counted = is_listed(host, TRACKERS)
                    || ((is_newsletter || names_sender) && looks_like_tracker(target))
                    || (evidence.is_bulk && (is_own || names_sender));
                let is_tracked = is_counted
                    && !signs_in
                    && !is_disguised(target)
                    && (names_sender || !mentions(claim, SIGN_IN_WORDS));
                link_traits.misleads |= !is_tracked;
                link_traits.is_tracked_under_other_name |= is_tracked && !names_sender;
            }
        }
        link_traits
    }
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

fn is_listed(host: &str, domains: &[&str]) -> bool {
    domains.iter().any(|domain| is_within(host, domain))
}

fn mentions(url: &Url, words: &[&str]) -> bool {
    let place = format!("{}{}", host(url), url.path())
        .to_ascii_lowercase()
        .replace("author", "");
    words.iter().any(|word| place.contains(word))
}

fn looks_like_tracker(url: &Url) -> bool {
    let host_words = host(url)
        .split(['.', '-'])
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let mut words = host_words.chain(url.path().split('/').take(3));
    words.any(|word| {
        TRACKER_WORDS.contains(&word) || word.contains("track") || word.contains("click")
    })
}

fn is_disguised(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(host)) => {
            !url.username().is_empty() || super::lookalike::imitates_latin(host)
        }
        Some(Host::Ipv4(address)) => !address.is_private() && !address.is_loopback(),
        Some(Host::Ipv6(address)) => !address.is_loopback(),
        None => matches!(url.scheme(), "javascript" | "data" | "vbscript"),
    }
}

fn has_secret(url: &Url) -> bool {
    let is_random = |piece: &str| {
        let digits = piece.bytes().filter(u8::is_ascii_digit).count();
        piece.len() >= 6
            && digits > 1
            && (digits < piece.len())
            && (4 * digits > piece.len() || !piece.contains(['-', '.']))
    };
    let is_secret = |name: &str| {
        name.contains("token")
            || matches!(name, "code" | "key" | "otp" | "t" | "oobCode" | "ticket")
    };
    let is_label =
        |name: &str| name.ends_with("id") || name.starts_with("utm") || name.starts_with("order");
    !url.path().contains("subscri")
        && (url.path().split('/').any(is_random)
            || url
                .fragment()
                .is_some_and(|fragment| fragment.contains("token="))
            || url.query_pairs().any(|(name, value)| {
                is_secret(&name) || (value.len() >= 10 && is_random(&value) && !is_label(&name))
            }))
}
