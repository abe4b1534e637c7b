//! Pages of `changes`, newest first.

use orga_api::value::{AccountName, Cursor, PastTime, invalid};
use orga_api::{MIB, Result};
use orga_daemon::{Call, State};
use rusqlite::{Connection, params};

/// Begins a cursor, and is the version of its format.
const CURSOR: &str = "c1.";
/// A page ends early once its changes hold this many bytes.
const MAX_PAGE_BYTES: usize = 4 * MIB;

/// What a `changes` call asks for.
pub struct Listing<'a> {
    pub since: Option<PastTime>,
    pub account: Option<&'a AccountName>,
    pub cursor: Option<&'a Cursor>,
    pub limit: usize,
}

/// The changes on one page. They are not loaded, so that the memory for them can be reserved first.
pub struct Page {
    /// The `number` of each.
    pub numbers: Vec<i64>,
    /// How much they hold.
    pub bytes: usize,
    pub next_cursor: Option<String>,
}

impl Listing<'_> {
    /// The page that is asked for. `size` gives the bytes that the change with an id holds.
    pub fn page(
        self,
        journal: &State,
        call: &Call,
        size: impl Fn(&Connection, &str) -> rusqlite::Result<f64>,
    ) -> Result<Page> {
        let since = match self.since {
            Some(since) => since.0.instant(&call.now)?.timestamp().as_second(),
            None => i64::MIN,
        };
        let below = match self.cursor {
            Some(cursor) => (cursor.strip_prefix(CURSOR))
                .and_then(|rest| rest.parse().ok())
                .ok_or_else(|| invalid("cursor: expected the `next_cursor` of a `changes` call"))?,
            None => i64::MAX,
        };
        let query = "SELECT number, id FROM changes
                     WHERE time >= ? AND account = coalesce(?, account) AND number < ?
                     ORDER BY number DESC LIMIT ?";
        let account = self.account.map(|name| &**name);
        let arguments = params![since, account, below, self.limit as i64 + 1];
        journal.read(|db| {
            let mut query = db.prepare(query)?;
            let found = query.query_map(arguments, |row| row.try_into())?;
            let found: Vec<(i64, String)> = found.collect::<rusqlite::Result<_>>()?;
            let (mut numbers, mut bytes) = (Vec::new(), 0);
            for (number, id) in found.iter().take(self.limit) {
                numbers.push(*number);
                bytes += size(db, id)? as usize;
                if bytes > MAX_PAGE_BYTES {
                    break;
                }
            }
            let last = numbers.last().filter(|_| numbers.len() < found.len());
            Ok(Page {
                next_cursor: last.map(|number| format!("{CURSOR}{number}")),
                numbers,
                bytes,
            })
        })
    }
}
