//! What the index may take of the provider's bandwidth and of the disk.

use std::cell::Cell;

use jiff::Timestamp;
use orga_api::{MIB, Result};
use orga_daemon::Named;

use crate::account::Account;
use crate::index::Index;
use crate::store::Store;

const DAY: i64 = 24 * 60 * 60;
/// The count is saved after so many bytes. A restart forgets less than that.
const SAVED_EVERY: i64 = 16 * MIB as i64;
/// Acknowledgements and releases are on the same disk. They keep this, or a quarter of a small one.
const FREE_BYTES: u64 = 256 * MIB as u64;

/// All that the daemon has downloaded from one account, for callers too.
pub(super) struct Budget {
    /// The Unix time at which the day began, and the bytes since.
    day: Cell<(i64, i64)>,
    /// The bytes that the store has.
    saved: Cell<i64>,
}

impl Budget {
    pub(super) fn load(store: &Store, account: &Named<Account>) -> Self {
        let day = store
            .downloads(&account.name)
            .ok()
            .flatten()
            .unwrap_or_default();
        Self {
            day: day.into(),
            saved: day.1.into(),
        }
    }

    /// Counts what has come since it was last asked, and says whether more may.
    pub(super) fn has_room(&self, account: &Named<Account>, index: &Index, now: Timestamp) -> bool {
        let (now, (mut since, mut bytes)) = (now.as_second(), self.day.get());
        if now.abs_diff(since) >= DAY.unsigned_abs() {
            (since, bytes) = (now, 0);
        }
        bytes += account.pool.take_received().cast_signed();
        self.day.set((since, bytes));
        bytes < index.bytes_per_day
    }

    /// Why nothing more may be read now, if that is so.
    pub(super) fn obstacle(
        &self,
        store: &Store,
        account: &Named<Account>,
        index: &Index,
        now: Timestamp,
    ) -> Result<Option<String>> {
        if lacks_room(index) {
            return Ok(Some("the disk is nearly full".to_owned()));
        }
        let (has_room, (since, bytes)) = (self.has_room(account, index, now), self.day.get());
        let step = |bytes: i64| (bytes / SAVED_EVERY, bytes >= index.bytes_per_day);
        if step(bytes) != step(self.saved.get()) {
            store.set_downloads(&account.name, (since, bytes))?;
            self.saved.set(bytes);
        }
        let hours = (since + DAY - now.as_second())
            .unsigned_abs()
            .div_ceil(3600);
        Ok((!has_room)
            .then(|| format!("`index_megabytes_per_day` is used up for the next {hours} h")))
    }
}

fn lacks_room(index: &Index) -> bool {
    nix::sys::statvfs::statvfs(&index.path).is_ok_and(|disk| {
        let bytes = |blocks| blocks * disk.fragment_size();
        bytes(disk.blocks_available()) < FREE_BYTES.min(bytes(disk.blocks()) / 4)
    })
}
