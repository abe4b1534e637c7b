//! Who owns a name, and who may use it.

use orga_api::mailbox::{CAPABILITY, EVERYONE, Name};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_config::{Config, User};
use orga_daemon::Permit;

/// The address of the local leaders, and the role that makes an HTTP caller one.
pub(crate) const LEADER: &str = "leader";
/// The sender of the daemon's own messages.
pub(crate) const WATCHDOG: &str = "mailbox-bridge-watchdog";
const RESERVED: [&str; 6] = [LEADER, "hq", "fleet", "mailbox-bridge", WATCHDOG, EVERYONE];

// These are stored like user names, which never have a colon.
const HTTP: &str = ":http";
pub(crate) const DAEMON: &str = ":daemon";
const LEADERS: &str = ":leaders";

/// Whom rights and quotas go by: a Unix user, or all HTTP callers together. Names can be
/// made up at will, so neither depends on one.
#[derive(Clone, Debug)]
pub(crate) struct Party {
    pub(crate) account: String,
    /// Whether the messages to [`LEADER`] are theirs.
    pub(crate) leads: bool,
}

impl Party {
    pub(crate) fn http() -> Self {
        Self::plain(HTTP)
    }

    pub(crate) fn plain(account: &str) -> Self {
        Self {
            account: account.to_owned(),
            leads: false,
        }
    }

    pub(crate) fn is_http(&self) -> bool {
        self.account == HTTP
    }

    /// [`Self::sees`] in SQL, given `:party` and `:leads`.
    pub(crate) const SEES: &str = "(account = :party OR iif(holder NOTNULL,
        holder = :party OR (:leads AND holder = ':leaders'), :party = ':http' OR recipient = '*'))";

    /// Whether they may see a message, or hear of it.
    pub(crate) fn sees(&self, envelope: &Envelope) -> bool {
        envelope.account == self.account || self.receives(envelope)
    }

    /// Whether a message is for them, so that they may acknowledge it.
    pub(crate) fn receives(&self, envelope: &Envelope) -> bool {
        match &envelope.holder {
            Some(holder) => *holder == self.account || (self.leads && holder == LEADERS),
            None => self.is_http() || envelope.recipient == EVERYONE,
        }
    }
}

/// What decides who sees a message. It is fixed when the message is sent, so that a later change
/// to the configuration exposes nothing.
#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    /// The sender's [`Party`].
    pub(crate) account: String,
    pub(crate) recipient: String,
    /// The local user that `recipient` belongs to, or the leaders.
    pub(crate) holder: Option<String>,
}

/// A party under one of its names.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) party: Party,
    pub(crate) name: String,
}

impl Identity {
    /// The recipients whose messages a local reader gets.
    pub(crate) fn addresses(&self) -> Vec<&str> {
        let mut addresses = vec![&*self.name, &self.party.account, EVERYONE];
        addresses.extend(self.party.leads.then_some(LEADER));
        addresses
    }
}

/// The users that the configuration names, and those that are always owners.
pub(crate) struct Users(Vec<Local>);

struct Local {
    name: String,
    uid: Option<u32>,
    has_mailbox: bool,
    leads: bool,
}

impl Users {
    pub(crate) fn new(config: &Config, leaders: &[User]) -> Self {
        let always = [0, nix::unistd::geteuid().as_raw()].map(User::Uid);
        let owners = config.owners.iter().chain(&always);
        let owners = owners.map(|user| Local::new(user, true, true));
        let agents = config.agents.iter().map(|(user, agent)| {
            let has_mailbox = agent.allow.iter().any(|one| one.0 == CAPABILITY.name);
            let leads = leaders.iter().any(|leader| leader.is_same(user));
            Local::new(user, has_mailbox, leads)
        });
        let mut users: Vec<_> = owners.chain(agents).collect();
        users.sort_by(|one, other| one.name.cmp(&other.name));
        users.dedup_by(|one, other| one.name == other.name);
        Self(users)
    }

    /// The names of those who can read what is sent to them.
    pub(crate) fn with_mailbox(&self) -> Vec<String> {
        let users = self.0.iter().filter(|user| user.has_mailbox);
        users.map(|user| user.name.clone()).collect()
    }

    /// A caller on the socket, under the name that they ask for if it is theirs.
    pub(crate) fn local(&self, permit: &Permit, asked: Option<&Name>) -> Result<Identity> {
        let user = &permit.principal.name;
        if asked.is_some_and(|name| self.holder(name) != Some(user)) {
            return Err(Code::Denied
                .because(format!("as: you are the user {user}"))
                .hint(format!("Your names are {user} and {user}@anything.")));
        }
        let leads = self.0.iter().any(|one| one.name == *user && one.leads);
        Ok(Identity {
            party: Party {
                account: user.clone(),
                leads: leads || user == LEADER,
            },
            name: asked.map_or_else(|| user.clone(), Name::to_string),
        })
    }

    /// An HTTP caller, under the name in `field` if nobody could take it for another's.
    pub(crate) fn http(&self, field: &str, name: &Name) -> Result<Identity> {
        if RESERVED.iter().any(|reserved| resembles(name, reserved)) {
            return Err(invalid("this name is reserved; choose another").within(field));
        }
        self.subject_of_http(field, name)
    }

    /// Someone whose receipts an HTTP caller asks about. A local user's are not theirs to know.
    pub(crate) fn subject_of_http(&self, field: &str, name: &Name) -> Result<Identity> {
        if self.resembled_by(name).is_some() {
            return Err(invalid("this is a local user's name; choose another").within(field));
        }
        Ok(Identity {
            party: Party::http(),
            name: name.to_string(),
        })
    }

    /// Addresses a message.
    pub(crate) fn envelope(&self, sender: &Party, to: &Name) -> Result<Envelope> {
        let holder = match (self.holder(to), self.resembled_by(to)) {
            (Some(user), _) => Some(user.as_str()),
            // It would never arrive, and HTTP callers could read it.
            (None, Some(user)) => {
                return Err(invalid(format!("to: that user's name is written {user}")));
            }
            (None, None) if is_leader(to) && to.len() > LEADER.len() && !sender.is_http() => {
                return Err(invalid(format!("to: the leaders' name is {LEADER} alone")));
            }
            (None, None) => is_leader(to).then_some(LEADERS),
        };
        Ok(Envelope {
            account: sender.account.clone(),
            recipient: match holder {
                Some(LEADERS) => LEADER.to_owned(),
                _ => to.to_string(),
            },
            holder: holder.map(str::to_owned),
        })
    }

    /// The user whose name this is. The longest wins, since a directory's users can have an `@`.
    fn holder(&self, name: &str) -> Option<&String> {
        let owns = |user: &&String| {
            let rest = name.strip_prefix(user.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
        };
        let users = self.0.iter().map(|user| &user.name);
        users.filter(owns).max_by_key(|user| user.len())
    }

    fn resembled_by(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().find(|user| {
            resembles(name, &user.name)
                || user
                    .uid
                    .is_some_and(|uid| resembles(name, &uid.to_string()))
        });
        found.map(|user| user.name.as_str())
    }
}

impl Local {
    fn new(user: &User, has_mailbox: bool, leads: bool) -> Self {
        let uid = user.uid();
        let known = uid.and_then(|uid| nix::unistd::User::from_uid(uid.into()).ok()?);
        Self {
            name: known.map_or_else(|| user.to_string(), |known| known.name),
            uid,
            has_mailbox,
            leads,
        }
    }
}

/// Whether a name or a role says "leader".
pub(crate) fn is_leader(word: &str) -> bool {
    resembles(word.trim(), LEADER)
}

/// WrongStack's clients ignore case, and all from an `@` or a `#` on.
fn resembles(name: &str, other: &str) -> bool {
    name.split_at_checked(other.len())
        .is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(other)
                && (rest.is_empty() || rest.trim_start().starts_with(['@', '#']))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_with_an_at_sign_is_not_a_session_of_another() {
        let text = "[agents.kim-x]\nallow = []\n[agents.'kim-x@corp']\nallow = []";
        let users = Users::new(&Config::parse(text).unwrap(), &[]);
        let holder = |name| users.holder(name).map(String::as_str);

        assert_eq!(holder("kim-x@corporal"), Some("kim-x"));
        assert_eq!(holder("kim-x@corp"), Some("kim-x@corp"));
        assert_eq!(holder("kim-x@corp@2"), Some("kim-x@corp"));
        assert_eq!(holder("kim-xy"), None);
    }
}
