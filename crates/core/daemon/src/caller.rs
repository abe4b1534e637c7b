//! Who is calling, by the kernel's word, and what they were granted.

use std::collections::HashMap;

use nix::unistd::{Uid, User};
use orga_api::{Audience, Capability, Code, Definition, Error, Result};
use orga_config::{Agent, Allowlist, Config};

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
    /// The daemon's own user, who counts as an owner and as each of Orga's programs.
    Itself,
    Owner,
    Agent(Agent),
    /// An add-on's system user, and the accounts that it may use.
    Program(&'static str, Allowlist),
    Stranger,
}

impl Caller {
    /// Whether this is an owner.
    pub fn is_owner(&self) -> bool {
        matches!(self.role, Role::Itself | Role::Owner)
    }

    /// Whether they may use this account.
    pub fn may_use(&self, account: &str) -> bool {
        match &self.role {
            Role::Program(_, accounts) => accounts.allows(account),
            _ => self.is_owner_or(|agent| agent.accounts.allows(account)),
        }
    }

    /// Whether they may have bytes that no screen has read.
    pub fn may_have_raw_bytes(&self) -> bool {
        self.is_owner_or(|agent| agent.raw_attachments)
    }

    pub(crate) fn check_grant(&self, capability: &Capability) -> Result<()> {
        let (user, name) = (&self.name, capability.name);
        let is_expected = |one: &Definition| self.is_program(one.about.audience);
        if self.is_owner_or(|agent| agent.allow.iter().any(|allowed| allowed.0 == name))
            || capability.operations.iter().any(is_expected)
        {
            return Ok(());
        }
        if !capability.is_for_agents() {
            return Err(for_owners(name));
        }
        Err(Code::Denied
            .because(format!("the user {user} may not use {name}"))
            .hint(format!(
                "An operator can add \"{name}\" to `allow` under [agents.{user}]."
            )))
    }

    pub(crate) fn check_audience(&self, audience: Audience) -> Result<()> {
        match audience {
            Audience::Granted if self.is_owner_or(|_| true) => Ok(()),
            Audience::Granted => Err(Code::Denied.because("this operation is not for this user")),
            Audience::Owners if self.is_owner() => Ok(()),
            Audience::Owners => Err(for_owners("this operation")),
            Audience::Program(_) if self.is_program(audience) => Ok(()),
            Audience::Program(user) => {
                Err(Code::Denied.because(format!("this operation is for {user} only")))
            }
        }
    }

    pub(crate) fn is_program(&self, audience: Audience) -> bool {
        match (&self.role, audience) {
            (Role::Itself, Audience::Program(_)) => true,
            (Role::Program(own, _), Audience::Program(user)) => *own == user,
            _ => false,
        }
    }

    fn is_owner_or(&self, granted: impl FnOnce(&Agent) -> bool) -> bool {
        match &self.role {
            Role::Itself | Role::Owner => true,
            Role::Agent(agent) => granted(agent),
            Role::Program(..) | Role::Stranger => false,
        }
    }
}

fn for_owners(what: &str) -> Error {
    Code::Denied
        .because(format!("{what} is for owners only"))
        .hint("Ask the owner to run it.")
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
        let owners = config.owners.iter().filter_map(uid).chain([0]);
        // Where `orga serve` runs everything as one user, there are no such users.
        let programs = config
            .programs()
            .into_iter()
            .filter_map(|(name, accounts)| {
                let user = orga_config::User::Name(name.to_owned());
                Some((user.uid()?, Role::Program(name, accounts)))
            });
        let agents = (config.agents.iter())
            .filter_map(|(user, agent)| Some((uid(user)?, Role::Agent(agent.clone()))));

        let callers = agents
            .chain(programs)
            .chain(owners.map(|uid| (uid, Role::Owner)))
            .chain([(Uid::effective().as_raw(), Role::Itself)])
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
