//! The `[dispatch]` table.

mod policy;
mod schedule;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use orga_api::dispatch::{self, Mandate, Scope, deliver, intake, model};
use orga_api::value::{Address, Count, invalid};
use orga_api::{Code, Result};
use serde::Deserialize;

use crate::{Allowlist, Config, ServerUrl};
pub use policy::Policy;
pub use schedule::Schedule;

/// What starts work by itself, and with which rights.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The most that any policy gets.
    #[serde(default)]
    pub mode: Mode,
    /// Where webhooks arrive.
    #[serde(default = "default_listen")]
    pub listen: SocketAddr,
    /// How many tickets run at once.
    #[serde(default)]
    pub workers: Count<2, 16>,
    /// Of all tickets together.
    #[serde(default = "default_tokens_per_day")]
    pub tokens_per_day: u64,
    /// One more trust root, for the model and the services.
    pub ca_file: Option<PathBuf>,
    /// Without one, no ticket can run.
    pub model: Option<Model>,
    /// For the source `github`.
    pub github: Option<GitHub>,
    /// For the source `feishu`.
    pub feishu: Option<Feishu>,
    /// The first that matches an event counts.
    #[serde(default)]
    pub policy: Vec<Policy>,
}

/// What becomes of an event that a policy matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Nothing.
    Off,
    /// A ticket that waits for an owner.
    #[default]
    Observe,
    /// A ticket that runs.
    Auto,
}

/// The `[dispatch.model]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The API's root, which usually ends in `/v1`.
    pub url: ServerUrl,
    /// As the provider calls it.
    pub name: String,
    /// What the provider speaks.
    #[serde(default)]
    pub api: Api,
}

/// A model's API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat Completions.
    #[default]
    OpenAi,
    /// Messages.
    Anthropic,
}

/// The `[dispatch.github]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GitHub {
    /// The name to mention, without its `@`.
    pub login: String,
    /// Another for GitHub Enterprise.
    #[serde(default = "default_github")]
    pub api_url: ServerUrl,
}

/// The `[dispatch.feishu]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feishu {
    /// The app's.
    pub app_id: String,
    /// The id that a mention names.
    pub bot_open_id: String,
    /// The only one whom a ticket that reads mail or events answers.
    pub owner_open_id: Option<String>,
    /// Another for Lark.
    #[serde(default = "default_feishu")]
    pub api_url: ServerUrl,
}

fn default_listen() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 7799).into()
}

fn default_tokens_per_day() -> u64 {
    1_000_000
}

fn default_github() -> ServerUrl {
    ServerUrl::constant("https://api.github.com")
}

fn default_feishu() -> ServerUrl {
    ServerUrl::constant("https://open.feishu.cn")
}

/// The add-on's system users that call a daemon. What the router may ask checks the policies itself.
pub(crate) fn users() -> [(&'static str, Allowlist); 4] {
    let none = || Allowlist::from_iter([]);
    [
        (dispatch::USER, Allowlist::default()),
        (intake::USER, none()),
        (model::USER, none()),
        (deliver::USER, none()),
    ]
}

impl Dispatch {
    /// The table, for a daemon that cannot do without it.
    pub fn of(config: &Config) -> Result<&Self> {
        let off =
            || invalid("dispatch is off").hint("Add a [dispatch] table to the configuration.");
        config.dispatch.as_ref().ok_or_else(off)
    }

    /// What a policy gets.
    pub fn mode_of(&self, policy: &Policy) -> Mode {
        self.mode.min(policy.mode)
    }

    /// Refuses a mandate that is wider than every policy for its source.
    pub fn check_mandate(&self, mandate: &Mandate) -> Result<()> {
        let covers = |policy: &Policy| self.mode_of(policy) != Mode::Off && policy.covers(mandate);
        if self.policy.iter().any(covers) && self.may_answer(mandate) {
            return Ok(());
        }
        Err(Code::Denied
            .because(format!("no policy for the source `{}` allows all of this mandate", mandate.source))
            .hint("If the policies were changed, restart all of Orga's daemons, and make a new ticket."))
    }

    /// Whether a policy still runs such a ticket without an owner's word.
    pub fn runs_unasked(&self, mandate: &Mandate, actor: &str) -> bool {
        (self.policy.iter()).any(|one| {
            self.mode_of(one) == Mode::Auto && one.has_actor(actor) && one.covers(mandate)
        })
    }

    /// A ticket that may read mail or events answers only to the owner.
    pub fn may_answer(&self, mandate: &Mandate) -> bool {
        let owner = self
            .feishu
            .as_ref()
            .and_then(|table| table.owner_open_id.as_ref());
        match &mandate.scope {
            Scope::Feishu {
                sender, is_direct, ..
            } if mandate.reads() => *is_direct && owner == Some(sender),
            _ => true,
        }
    }

    /// Once the owner sent it, an agent's mail to a policy's `to` would be the owner's own order.
    pub fn check_gives_no_order<'a>(
        &self,
        recipients: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        let takes_orders = |recipient: &Address| {
            let mut addresses = self.policy.iter().filter_map(|policy| policy.to.as_ref());
            addresses.any(|to| to.same_mailbox(recipient))
        };
        let mut recipients = recipients.into_iter().filter_map(|one| one.parse().ok());
        match recipients.find(takes_orders) {
            Some(to) => Err(Code::Denied
                .because(format!(
                    "{} is where the owner gives orders, so Orga writes nothing to it",
                    to.email()
                ))
                .hint("Leave that recipient out.")),
            None => Ok(()),
        }
    }

    /// The `secret_NAME` files that a daemon reads, each with whether it needs it.
    pub fn secrets_of(&self, daemon: &str) -> Vec<(&'static str, bool)> {
        let (has_github, has_feishu) = (self.github.is_some(), self.feishu.is_some());
        let any = |test: &dyn Fn(&Policy) -> bool| self.policy.iter().any(test);
        let writes_to = |source| any(&|policy| policy.source == source && policy.write_back);
        let fetches = any(&|policy| policy.mandate(Scope::None, true).has_repository());
        let all = [
            (intake::CAPABILITY.name, "github_hook", has_github, true),
            (intake::CAPABILITY.name, "feishu_token", has_feishu, true),
            (intake::CAPABILITY.name, "feishu_key", has_feishu, true),
            (model::CAPABILITY.name, "model", self.model.is_some(), false),
            (
                deliver::CAPABILITY.name,
                "github",
                has_github,
                fetches || writes_to(dispatch::Source::GitHub),
            ),
            (
                deliver::CAPABILITY.name,
                "feishu",
                has_feishu,
                writes_to(dispatch::Source::Feishu),
            ),
            (
                deliver::CAPABILITY.name,
                "webhook",
                any(&|policy| policy.webhook.is_some()),
                true,
            ),
        ];
        let used = all
            .into_iter()
            .filter(|&(holder, _, is_used, _)| holder == daemon && is_used);
        used.map(|(_, name, _, is_needed)| (name, is_needed))
            .collect()
    }

    pub(crate) fn check(&self, config: &Config) -> Result<()> {
        let is_login = |login: &str| {
            let login = login.strip_suffix("[bot]").unwrap_or(login);
            !login.is_empty()
                && login
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        if self
            .github
            .as_ref()
            .is_some_and(|table| !is_login(&table.login))
        {
            return Err(invalid(
                "dispatch.github: `login` is a name such as orga-bot, without its `@`",
            ));
        }
        if self.model.is_none()
            && self
                .policy
                .iter()
                .any(|one| self.mode_of(one) == Mode::Auto)
        {
            return Err(invalid(
                "dispatch: a policy that runs tickets needs a [dispatch.model] table",
            ));
        }
        (1..).zip(&self.policy).try_for_each(|(number, policy)| {
            (policy.check(self, config))
                .map_err(|error| error.within(format!("dispatch.policy {number}")))
        })
    }
}
