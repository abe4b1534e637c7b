//! The screen's settings, from the configuration. Neither of those two crates knows the other.

use orga_config::{Host, Mode, Screening};
use orga_screen::Policy;

/// The settings for an account whose provider writes Authentication-Results under `authserv_ids`.
pub fn policy(table: &Screening, authserv_ids: &[Host]) -> Policy {
    let names = |hosts: &[Host]| hosts.iter().map(|host| host.to_string()).collect();
    let owners = table.owner_addresses.iter();
    Policy {
        enforce: table.mode == Mode::Enforce,
        owner_addresses: owners.map(|owner| owner.email().to_owned()).collect(),
        protected_domains: names(&table.protected_domains),
        keep_links: table.keep_links.as_deref().map(names),
        authserv_ids: names(authserv_ids),
    }
}
