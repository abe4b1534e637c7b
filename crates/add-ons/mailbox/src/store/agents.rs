//! Who has said that they are there.

use orga_api::Code;
use orga_api::mailbox::{Agent, Source};
use rusqlite::{Row, params};

use super::{StoreResult, Transaction, moment};
use crate::names::{Identity, Party};

const ONLINE_MILLISECONDS: i64 = 60_000;
/// In each registry. All HTTP callers together cannot keep more than 120 online.
const NAMES_PER_PARTY: u32 = 200;

/// Clients are the programs around agents, such as a user interface. Nothing lists them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Registry {
    Agents,
    Clients,
}

/// What is said when registering.
pub(crate) struct Profile<'a> {
    pub(crate) name: &'a str,
    pub(crate) role: Option<&'a str>,
    pub(crate) session: &'a str,
    pub(crate) pid: u32,
}

/// What is said with a heartbeat. What is left out stays as it was.
#[derive(Default)]
pub(crate) struct Activity<'a> {
    pub(crate) status: Option<&'a str>,
    pub(crate) tool: Option<&'a str>,
    pub(crate) task: Option<&'a str>,
    pub(crate) iterations: Option<u32>,
    pub(crate) tool_calls: Option<u32>,
}

impl Transaction<'_> {
    /// A party with too many names loses the one that has been offline longest.
    pub(crate) fn register(
        &self,
        registry: Registry,
        who: &Identity,
        profile: &Profile,
    ) -> StoreResult<()> {
        let (is_client, account) = (registry == Registry::Clients, &who.party.account);
        self.execute(
            "REPLACE INTO registered (is_client, id, account, seen_at, pid, name, role, session)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                is_client,
                who.name,
                account,
                self.now,
                profile.pid,
                profile.name,
                profile.role,
                profile.session
            ],
        )?;
        let surplus = self.first(
            "SELECT rowid, seen_at FROM registered WHERE is_client = ? AND account = ?
             ORDER BY seen_at DESC LIMIT 1 OFFSET ?",
            params![is_client, account, NAMES_PER_PARTY],
            |row| Ok((row.get::<_, i64>(0)?, row.get(1)?)),
        )?;
        match surplus {
            Some((_, seen_at)) if self.is_online(seen_at) => Err(Code::RateLimited
                .because(format!("you have {NAMES_PER_PARTY} names online"))
                .hint("Use one of them, or try again in 60 s.")
                .into()),
            Some((row, _)) => self
                .execute("DELETE FROM registered WHERE rowid = ?", [row])
                .map(drop),
            None => Ok(()),
        }
    }

    /// Tells whether they have registered.
    pub(crate) fn heartbeat(
        &self,
        registry: Registry,
        who: &Identity,
        activity: &Activity,
    ) -> StoreResult<bool> {
        let changed = self.execute(
            "UPDATE registered SET seen_at = ?, status = coalesce(?, status),
                 tool = coalesce(?, tool), task = coalesce(?, task),
                 iterations = coalesce(?, iterations), tool_calls = coalesce(?, tool_calls)
             WHERE is_client = ? AND id = ? AND account = ?",
            params![
                self.now,
                activity.status,
                activity.tool,
                activity.task,
                activity.iterations,
                activity.tool_calls,
                registry == Registry::Clients,
                who.name,
                who.party.account
            ],
        )?;
        Ok(changed > 0)
    }

    /// Removes the clients that are offline, and counts them.
    pub(crate) fn purge_clients(&self) -> StoreResult<usize> {
        let sql = "DELETE FROM registered WHERE is_client AND seen_at <= ?";
        self.execute(sql, [self.now - ONLINE_MILLISECONDS])
    }

    /// Last seen first.
    pub(crate) fn agents(&self, only_online: bool) -> StoreResult<Vec<Agent>> {
        let sql = "SELECT * FROM registered WHERE NOT is_client ORDER BY seen_at DESC, id";
        let mut agents = self.all(sql, [], |row| self.read_agent(row))?;
        agents.retain(|agent| agent.online || !only_online);
        Ok(agents)
    }

    /// Whether an agent goes by this name, or by a session of it.
    pub(crate) fn is_registered(&self, name: &str) -> StoreResult<bool> {
        let sql = "SELECT 1 FROM registered WHERE NOT is_client AND instr(id || '@', ? || '@') = 1";
        Ok(self.first(sql, [name], |_| Ok(()))?.is_some())
    }

    pub(crate) fn role(&self, who: &Identity) -> StoreResult<Option<String>> {
        let sql = "SELECT role FROM registered WHERE is_client = 0 AND id = ?";
        Ok(self.first(sql, [&who.name], |row| row.get(0))?.flatten())
    }

    fn is_online(&self, seen_at: i64) -> bool {
        self.now - seen_at < ONLINE_MILLISECONDS
    }

    fn read_agent(&self, row: &Row) -> rusqlite::Result<Agent> {
        let seen_at = row.get("seen_at")?;
        let is_http = Party::plain(&row.get::<_, String>("account")?).is_http();
        Ok(Agent {
            agent_id: row.get("id")?,
            name: row.get("name")?,
            role: row.get("role")?,
            session_id: row.get("session")?,
            status: row.get("status")?,
            current_tool: row.get("tool")?,
            current_task: row.get("task")?,
            iterations: row.get("iterations")?,
            tool_calls: row.get("tool_calls")?,
            last_activity_at: moment(seen_at),
            last_seen_at: moment(seen_at),
            online: self.is_online(seen_at),
            pid: row.get("pid")?,
            source: if is_http { Source::Http } else { Source::Local },
        })
    }
}
