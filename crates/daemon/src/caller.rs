//! Who is calling, by the kernel's word, and what they were granted.

use std::collections::{HashMap, HashSet};

use nix::unistd::{Uid, User};
use orga_api::{Audience, Capability, Code, Result};
use orga_config::{Agent, Config};

/// The Unix user at the other end of a connection.
#[derive(Clone, Debug)]
pub struct Caller {
    /// From `SO_PEERCRED`.
    pub uid: u32,
    /// The user's name, or the uid if it has none.
    pub name: String,
    role: Role,
}

#[derive(Clone, Debug)]
enum Role {
    Owner,
    Agent(Agent),
    Stranger,
}

impl Caller {
    /// Whether this is an owner.
    pub fn is_owner(&self) -> bool {
        matches!(self.role, Role::Owner)
    }

    /// Whether they may use this account.
    pub fn may_use(&self, account: &str) -> bool {
        self.is_owner_or(|agent| agent.accounts.allows(account))
    }

    /// Whether they may have bytes that no screen has read.
    pub fn may_have_raw_bytes(&self) -> bool {
        self.is_owner_or(|agent| agent.raw_attachments)
    }

    pub(crate) fn check_grant(&self, capability: &Capability) -> Result<()> {
        let (user, name) = (&self.name, capability.name);
        if self.is_owner_or(|agent| agent.allow.iter().any(|allowed| allowed.0 == name)) {
            return Ok(());
        }
        Err(Code::Denied
            .because(format!("the user {user} may not use {name}"))
            .hint(format!(
                "An operator can add \"{name}\" to `allow` under [agents.{user}]."
            )))
    }

    pub(crate) fn check_audience(&self, audience: Audience) -> Result<()> {
        match audience {
            Audience::Granted => Ok(()),
            Audience::Owners if self.is_owner() => Ok(()),
            Audience::Owners => Err(Code::Denied
                .because("this operation is for owners only")
                .hint("Ask the owner to run it.")),
        }
    }

    fn is_owner_or(&self, granted: impl FnOnce(&Agent) -> bool) -> bool {
        match &self.role {
            Role::Owner => true,
            Role::Agent(agent) => granted(agent),
            Role::Stranger => false,
        }
    }
}

/// The configured users, looked up once, so that no request waits for a directory service.
pub(crate) struct Grants(HashMap<u32, Caller>);

impl Grants {
    pub(crate) fn new(config: &Config) -> Self {
        let uid = |user: &orga_config::User| {
            let uid = user.uid();
            if uid.is_none() {
                tracing::warn!(%user, "the configuration names a user that does not exist");
            }
            uid
        };
        let mut owners: HashSet<u32> = config.owners.iter().filter_map(uid).collect();
        owners.extend([0, Uid::effective().as_raw()]);
        let agents = (config.agents.iter())
            .filter_map(|(user, agent)| Some((uid(user)?, Role::Agent(agent.clone()))));

        let callers = agents
            .chain(owners.into_iter().map(|uid| (uid, Role::Owner)))
            .map(|(uid, role)| {
                let user = User::from_uid(uid.into()).ok().flatten();
                let name = user.map_or_else(|| uid.to_string(), |user| user.name);
                (uid, Caller { uid, name, role })
            });
        Self(callers.collect())
    }

    pub(crate) fn caller(&self, uid: u32) -> Caller {
        self.0.get(&uid).cloned().unwrap_or_else(|| Caller {
            uid,
            name: uid.to_string(),
            role: Role::Stranger,
        })
    }
}
