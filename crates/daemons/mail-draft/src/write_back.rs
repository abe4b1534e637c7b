//! `write_back`, which only dispatch's router reaches: a ticket's result, as a draft to the owner.

use orga_api::dispatch::deliver::{Delivered, DraftResult};
use orga_api::dispatch::{Binding, Scope};
use orga_api::mail_draft::Create;
use orga_api::{Code, Result};
use orga_config::Allowlist;
use orga_daemon::Call;

use crate::create::create;
use crate::daemon::MailDraft;
use crate::links;

pub(crate) async fn write_back(
    daemon: &MailDraft,
    call: &Call,
    asked: DraftResult,
) -> Result<Delivered> {
    let Binding { ticket, mandate } = asked.binding;
    let refusal = || Code::Denied.because("this ticket's result goes to no draft");
    (daemon.dispatch.as_ref().ok_or_else(refusal)?).check_mandate(&mandate)?;
    let accounts = match mandate.scope {
        Scope::Mail { account, .. } if mandate.write_back => vec![account],
        Scope::None if mandate.write_back => mandate.accounts,
        _ => return Err(refusal()),
    };
    let (accounts, all) = (Allowlist::from_iter(accounts), daemon.accounts.all().iter());
    let account = all
        .filter(|one| accounts.allows(&one.name))
        .min_by_key(|one| &*one.name != "main");
    let account =
        account.ok_or_else(|| Code::NotFound.because("there is no mail account for a draft"))?;
    let draft = Create {
        to: Some(vec![account.senders.main.clone()].try_into()?),
        subject: Some(asked.subject.parse()?),
        // The router may read no mail, so no link could be looked up for it.
        body: Some(links::defused(&asked.text).parse()?),
        no_signature: true,
        key: Some(ticket.to_string().parse()?),
        account: Some(account.name.clone()),
        ..Create::default()
    };
    let saved = create(daemon, call, draft).await?;
    Ok(Delivered {
        place: Some(saved.draft.id.to_string()),
    })
}
