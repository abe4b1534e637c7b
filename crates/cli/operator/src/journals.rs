//! The daemons that keep a journal of changes.

use orga_api::{CAPABILITIES, Capability};

/// Those that have a socket here. If none has, the first, so that asking it says what is wrong.
pub fn present() -> Vec<&'static Capability> {
    let keeps_one = |one: &&Capability| one.operations.iter().any(|one| one.about.is_undo);
    let all = || CAPABILITIES.iter().copied().filter(keeps_one);
    let present = Vec::from_iter(all().filter(|one| orga_client::socket_path(one).exists()));
    match present.is_empty() {
        true => all().take(1).collect(),
        false => present,
    }
}
