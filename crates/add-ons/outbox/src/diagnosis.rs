//! What a server's refusal says, be it in an SMTP reply or in a delivery report.

use crate::text::has_any;

const BLAME: &str = "spam|spammer|spamming|spamverdacht|unsolicited|junk|bulk|abuse|reputation\
    |blocked|blockiert|blocklist|blocklisted|block list|blacklist|blacklisted|black list|denylist\
    |dnsbl|rbl|banned|listed in|listed at|listed on|listed by|spf|dkim|dmarc|unauthenticated\
    |sender address rejected|sender rejected|sender denied|sender verify|sender not allowed\
    |policy violation|policy reasons|local policy|sending limit|sending quota|suspicious\
    |block listed|limit for sending|unusual sending|sending activity|sending rate";
/// Blocklists that a refusal names only in a URL.
const BLOCKLISTS: [&str; 2] = ["spamhaus", "spamcop"];
/// With one of these, "blocked" and the like are said of the recipient.
const THEIR_FAULT: &str = "mailbox is blocked|mailbox blocked|account is blocked|account blocked\
    |user is blocked|user blocked|not listed in";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Diagnosis {
    pub(crate) status: Option<Status>,
    /// Whether it is about the sender, so that the next message would fare no better.
    pub(crate) blames_sender: bool,
}

/// An enhanced status code (RFC 3463), such as 5.1.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{}.{}.{}", _0[0], _0[1], _0[2])]
pub(crate) struct Status(pub(crate) [u16; 3]);

impl Diagnosis {
    pub(crate) fn of(text: &str) -> Self {
        // Addresses and the names of hosts must not match the phrases.
        let is_word = |piece: &&str| !piece.trim_end_matches('.').contains(['@', '.']);
        let prose = Vec::from_iter(text.split_whitespace().filter(is_word)).join(" ");
        let by_wording = has_any(&prose, BLAME) && !has_any(&prose, THEIR_FAULT)
            || BLOCKLISTS
                .iter()
                .any(|list| text.to_lowercase().contains(list));
        Self {
            status: statuses(text).next(),
            blames_sender: by_wording || statuses(text).any(Status::blames_sender),
        }
    }
}

impl Status {
    /// Policy, failed authentication, Microsoft's bans, and a bad sender's address. The rest of
    /// 5.7 is about the recipient, such as a group that takes no mail from outside.
    fn blames_sender(self) -> bool {
        matches!(self.0, [5, 7, 1 | 20..=30 | 350..] | [5, 1, 7 | 8])
    }
}

pub(crate) fn statuses(text: &str) -> impl Iterator<Item = Status> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .filter_map(|piece| {
            let numbers = piece
                .trim_end_matches('.')
                .split('.')
                .map(|number| number.parse().ok());
            let numbers = <[u16; 3]>::try_from(numbers.collect::<Option<Vec<_>>>()?).ok()?;
            matches!(numbers, [2 | 4 | 5, 0..=7, _]).then_some(Status(numbers))
        })
}
