//! The links that are remembered for the judge.

use std::collections::HashSet;
use std::hash::BuildHasher;

use url::Url;

use super::listed::ListedLink;

/// Enough for a table of 4 MiB with another link in every row.
const MAX_LINKS: usize = 130_000;
/// The same, for the bytes of their addresses.
const MAX_LINK_BYTES: usize = 16 << 20;

/// A link that was found.
#[derive(Hash)]
pub(crate) struct Link {
    pub target: Url,
    /// The site that the link's text names, if it names one.
    pub claim: Option<Url>,
}

/// Each distinct link of a text.
#[derive(Default)]
pub(crate) struct Found {
    pub links: Vec<Link>,
    /// There were more than can be remembered, so some cannot be judged.
    pub has_overflowed: bool,
    /// Those that a draft could take, since they were last taken out. `None` if nobody asks.
    pub listed: Option<Vec<ListedLink>>,
    /// The set's hasher has a random key, so a sender cannot make two links collide.
    hashes: HashSet<u64>,
    bytes: usize,
}

impl Found {
    pub(super) fn add(&mut self, link: Link) {
        let hash = self.hashes.hasher().hash_one(&link);
        if self.hashes.contains(&hash) {
            return;
        }
        let addresses = link.claim.iter().chain([&link.target]);
        self.bytes += addresses.map(|one| one.as_str().len()).sum::<usize>();
        self.has_overflowed |= self.links.len() == MAX_LINKS || self.bytes > MAX_LINK_BYTES;
        if !self.has_overflowed {
            self.hashes.insert(hash);
            self.links.push(link);
        }
    }
}
