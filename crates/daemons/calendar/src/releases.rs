//! The texts that owners have released.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use orga_api::Result;
use orga_daemon::{Call, Setup, State};
use rusqlite::params;

use crate::present::Fingerprint;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE releases (
        fingerprint BLOB PRIMARY KEY,
        owner INTEGER NOT NULL,
        released INTEGER NOT NULL
    ) WITHOUT ROWID;
"];

pub(crate) struct Releases {
    state: State,
    all: RefCell<Arc<HashSet<Fingerprint>>>,
}

impl Releases {
    pub(crate) fn open(setup: &Setup) -> Result<Self> {
        let state = setup.state("releases.sqlite", MIGRATIONS)?;
        let all = state.read(|db| {
            let mut query = db.prepare("SELECT fingerprint FROM releases")?;
            query.query_map([], |row| row.get(0))?.collect()
        })?;
        let all = RefCell::new(Arc::new(all));
        Ok(Self { state, all })
    }

    pub(crate) fn all(&self) -> Arc<HashSet<Fingerprint>> {
        self.all.borrow().clone()
    }

    pub(crate) fn add(&self, call: &Call, fingerprints: Vec<Fingerprint>) -> Result<()> {
        let (owner, now) = (call.principal_id().0, call.now.timestamp().as_second());
        self.state.write(|db| {
            let mut insert = db.prepare("INSERT OR IGNORE INTO releases VALUES (?, ?, ?)")?;
            (fingerprints.iter())
                .try_for_each(|one| insert.execute(params![one, owner, now]).map(drop))
        })?;
        Arc::make_mut(&mut self.all.borrow_mut()).extend(fingerprints);
        Ok(())
    }
}
