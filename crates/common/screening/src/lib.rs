//! The screen's settings, from the configuration. Neither of those two crates knows the other.

use orga_config::{Host, MailAccount, Mode, Screening};
use orga_screen::Policy;

/// The settings for one account's mail, or for text that came by no mail account.
pub fn policy(table: &Screening, account: Option<&MailAccount>) -> Policy {
    let names = |hosts: &[Host]| hosts.iter().map(|host| host.to_string()).collect();
    let verifiable = table.owner_addresses.iter();
    let owner_names = table.owner_at(account).filter_map(|owner| owner.name());
    Policy {
        enforce: table.mode == Mode::Enforce,
        owner_addresses: verifiable.map(|owner| owner.email().to_owned()).collect(),
        owner_names: owner_names.map(str::to_owned).collect(),
        protected_domains: names(&table.protected_domains),
        keep_links: table.keep_links.as_deref().map(names),
        authserv_ids: account.map_or_else(Vec::new, |one| names(&one.authserv_ids)),
    }
}
