//! The guests that a request names.

use orga_api::value::{Address, invalid};
use orga_api::{Code, Result};
use orga_ical::{Guests, Person};

/// Each address once and in order, with its domain as mail carries it, so that an owner sees a
/// look-alike for what it is.
pub(crate) fn check(added: &[Address], removed: &[Address], is_proposed: bool) -> Result<Guests> {
    let (added, removed) = (in_order(added)?, in_order(removed)?);
    if let Some(both) = (added.iter()).find(|one| removed.iter().any(|it| it.same_mailbox(one))) {
        return Err(invalid(format!(
            "{} is both added and removed",
            both.email()
        )));
    }
    // In a `mailto:` URI these begin an escape or a header, and a server might mail another address.
    if let Some(odd) = added
        .iter()
        .find(|one| one.email().contains(['%', '?', '#']))
    {
        let cause = format!(
            "{} cannot be invited, since it has a `%`, `?` or `#`",
            odd.email()
        );
        return Err(invalid(cause));
    }
    if !(is_proposed || added.is_empty() && removed.is_empty()) {
        return Err(Code::Denied
            .because("the calendar server would mail these guests")
            .hint("Add --propose, and an owner can approve it."));
    }
    let person = |guest: &Address| Person {
        name: guest.name().map(str::to_owned),
        address: guest.email().to_owned(),
        answer: None,
    };
    Ok(Guests {
        added: added.iter().map(person).collect(),
        removed: removed.iter().map(|one| one.email().to_owned()).collect(),
    })
}

/// As a request would give them.
pub(crate) fn canonical(guests: &[Person]) -> Vec<Address> {
    let address = |guest: &Person| Address::new(guest.name.as_deref(), &guest.address).ok();
    guests.iter().filter_map(address).collect()
}

fn in_order(given: &[Address]) -> Result<Vec<Address>> {
    let mut addresses: Vec<_> = given.iter().map(Address::in_ascii).collect::<Result<_>>()?;
    addresses.sort_by_cached_key(|one| (one.email().to_lowercase(), one.name().is_none()));
    addresses.dedup_by(|one, other| one.same_mailbox(other));
    Ok(addresses)
}
