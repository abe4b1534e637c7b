//! The mail that would take the owner off a message's list.

use orga_api::mail_read::Unsubscribe;
use orga_api::value::{Address, invalid};
use orga_api::{Code, Result};
use orga_screen::{Links, Mail, screen_fields};
use orga_text::plain_line;

use crate::daemon::MailRead;
use crate::screened::Opened;

/// Where it would go. The address is not screened.
pub(crate) fn address(daemon: &MailRead, mail: &Mail) -> Result<Address> {
    let given = mail.unsubscribe_address.as_deref().unwrap_or_default();
    let address = Address::new(None, given).map_err(|_| {
        invalid("this message names no single address to unsubscribe at")
            .hint("`show` says `unsubscribe` where one does. The owner may find a link in it.")
    })?;
    let mut owners = (daemon.accounts.all().iter()).flat_map(|one| &one.owner_addresses);
    if owners.any(|own| without_tag(own) == without_tag(&address)) {
        let cause = "this message names an address of the owner's to unsubscribe at";
        return Err(Code::Denied.because(cause));
    }
    Ok(address)
}

/// `robin+shop@home.example` reaches `robin@home.example`.
fn without_tag(address: &Address) -> (String, String) {
    let address = address.in_ascii().unwrap_or_else(|_| address.clone());
    let (local, domain) = address.parts();
    let (name, _) = local.split_once('+').unwrap_or((local, ""));
    (name.to_ascii_lowercase(), domain.to_owned())
}

pub(crate) fn screened(daemon: &MailRead, message: &Opened<'_>) -> Result<Unsubscribe> {
    let to = address(daemon, message.unless_held()?)?;
    let policy = &message.location().folder.account().policy;
    let shown = |text: &str| {
        let verdict = screen_fields(&[text], Links::AsInMail, policy, message.context);
        Some(plain_line(&verdict.shown()?.pop()?))
    };
    if shown(to.email()).as_deref() != Some(to.email()) {
        return Err(Code::Denied.because("the screen holds the address to unsubscribe at"));
    }
    let asked = orga_screen::Unsubscribe::of(&message.stored.message);
    let asked = asked.map(|mail| mail.subject).unwrap_or_default();
    let subject = shown(&asked).unwrap_or_default();
    Ok(Unsubscribe {
        to,
        has_other_subject: subject != plain_line(&asked),
        subject,
    })
}
