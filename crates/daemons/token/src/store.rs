//! The refresh tokens on the disk.

use orga_api::Result;
use orga_api::token::GrantName;
use orga_daemon::{Setup, State};
use rusqlite::{OptionalExtension, params};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE grants (
        name TEXT PRIMARY KEY,
        client TEXT NOT NULL,
        refresh_token TEXT NOT NULL,
        user TEXT,
        ends INTEGER
    );
"];

pub(crate) struct Store(State);

/// What a sign-in left. It has no `Debug`, so that it cannot be logged.
#[derive(Clone)]
pub(crate) struct SignIn {
    /// The token endpoint and the client id. The token goes to no other.
    pub(crate) client: String,
    pub(crate) refresh_token: String,
    pub(crate) user: Option<String>,
    /// The Unix time at which the provider will end it, if it has said so.
    pub(crate) ends: Option<i64>,
}

impl Store {
    pub(crate) fn open(setup: &Setup) -> Result<Self> {
        let state = setup.state("grants.sqlite", MIGRATIONS)?;
        state.leave_no_trace()?;
        Ok(Self(state))
    }

    pub(crate) fn load(&self, name: &GrantName) -> Result<Option<SignIn>> {
        let query = "SELECT client, refresh_token, user, ends FROM grants WHERE name = ?";
        let row = (self.0).read(|db| {
            db.query_one(query, [&**name], |row| row.try_into())
                .optional()
        })?;
        Ok(row.map(|(client, refresh_token, user, ends)| SignIn {
            client,
            refresh_token,
            user,
            ends,
        }))
    }

    pub(crate) fn save(&self, name: &GrantName, one: &SignIn) -> Result<()> {
        let row = params![&**name, one.client, one.refresh_token, one.user, one.ends];
        (self.0).write(|db| {
            db.execute("REPLACE INTO grants VALUES (?, ?, ?, ?, ?)", row)
                .map(drop)
        })
    }

    /// Says whether there was one.
    pub(crate) fn forget(&self, name: &GrantName) -> Result<bool> {
        let deleted =
            (self.0).write(|db| db.execute("DELETE FROM grants WHERE name = ?", [&**name]));
        Ok(deleted? > 0)
    }
}
