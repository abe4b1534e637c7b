//! `review` and `send`

use orga_api::mail_draft::DraftId;
use orga_api::outbox::neighbours::{Arrival, Export, Inbound, Retire};
use orga_api::outbox::{Review, Reviewed, SendDraft, Sent};
use orga_api::value::invalid;
use orga_api::{Code, Error, MIB, Result};
use orga_daemon::Call;

use crate::compose::new_message_id;
use crate::daemon::Outbox;
use crate::delivery::Outcome;
use crate::outgoing::Outgoing;
use crate::{filing, review};

/// For a draft of more than one page. Its size is not known until it has been read.
const LARGE_DRAFT_MEMORY: usize = 128 * MIB;

pub(crate) async fn review(daemon: &Outbox, call: &Call, asked: Review) -> Result<Reviewed> {
    call.touch(&asked.id);
    let claimed = daemon.ledger.claimed(&asked.id)?;
    let (_, mail, mut review) =
        fetch(daemon, call, &asked.id)
            .await
            .map_err(|error| match &claimed {
                Some(claimed) if error.code == Code::NotFound => repeated(claimed.is_sent),
                _ => error,
            })?;
    let obstacle = match claimed {
        Some(claimed) => Some(repeated(claimed.is_sent)),
        None => (call.if_time_allows(check_allowed(daemon, &mail)).await).and_then(Result::err),
    };
    review.warning = match obstacle {
        Some(error) => Some(format!("`send` would refuse it: {error}.")),
        None => opted_out(daemon, &mail)?.map(|address| format!("{address} has opted out.")),
    };
    Ok(review)
}

pub(crate) async fn send(daemon: &Outbox, call: &Call, asked: SendDraft) -> Result<Sent> {
    let SendDraft { id, hash } = asked;
    call.touch(&id);
    let hash = hash.ok_or_else(|| {
        invalid("nothing is sent without the hash of its review")
            .hint("Give --hash from `review`, or run this on a terminal to be asked.")
    })?;
    if let Some(claimed) = daemon.ledger.claimed(&id)? {
        if claimed.is_sent {
            // The first call may have failed to remove the draft.
            call.if_time_allows(retire(daemon, &id, claimed.revision))
                .await;
        }
        return Err(repeated(claimed.is_sent));
    }
    let permit = call.permit_write()?;
    let (revision, mail, review) = fetch(daemon, call, &id).await?;
    if review.hash != *hash {
        return Err(Code::Conflict
            .because("the draft is not as it was reviewed")
            .hint("Nothing was sent. Review it again."));
    }
    check_allowed(daemon, &mail).await?;

    let mut session = daemon.server.log_in().await?;
    permit.begin(in_doubt(&id))?;
    let message_id = new_message_id(&mail.from);
    let claim = (daemon.ledger).claim_draft(&id, revision, message_id, call.now.timestamp())?;
    let claim = claim.ok_or_else(|| repeated(false))?;
    let outcome = session.deliver(call, &claim, &mail).await;
    let recorded = match outcome {
        Outcome::Accepted => filing::keep(daemon, call, &claim, &mail)
            .and_then(|()| daemon.ledger.confirm_draft(&id)),
        Outcome::Refused(_) => daemon.ledger.release_draft(&id),
        Outcome::Unknown => Ok(()),
    };
    if let Err(error) = &recorded {
        tracing::warn!(%error, "a draft stays in the ledger as possibly sent");
    }
    session.quit().await;
    match outcome {
        Outcome::Accepted => {}
        Outcome::Refused(refusal) => return Err(refusal.error().hint("Nothing was sent.")),
        Outcome::Unknown => return Err(in_doubt(&id)),
    }

    // The message has gone, so no failure of `retire` may become the result, least of all
    // `outcome_unknown`. If the ledger has no copy, the draft is the only one and stays.
    let retired = match recorded {
        Ok(()) => call.if_time_allows(retire(daemon, &id, revision)).await,
        Err(error) => Some(Err(error.code)),
    };
    let warning = match retired {
        Some(Ok(()) | Err(Code::NotFound)) => None,
        None | Some(Err(Code::OutcomeUnknown)) => {
            Some("It was sent, but may still be in Drafts. If so, delete it there.")
        }
        Some(Err(_)) => Some("It was sent, but is still in Drafts. Delete it there."),
    };
    Ok(Sent {
        message_id: claim.message_id().to_owned(),
        recipients: addresses(&mail),
        warning: warning.map(str::to_owned),
        id,
    })
}

/// A draft's revision, what would go out, and the review of that.
async fn fetch(daemon: &Outbox, call: &Call, id: &DraftId) -> Result<(u32, Outgoing, Reviewed)> {
    let (revision, bytes) = export(daemon, call, id).await?;
    let (id, copy_to_self) = (id.clone(), daemon.copy_to_self().cloned());
    let prepare = move || {
        let mail = Outgoing::new(&bytes, copy_to_self.as_ref())?;
        drop(bytes);
        let review = review::of(&mail, id)?;
        Ok((revision, mail, review))
    };
    call.compute(prepare).await?
}

/// A draft's revision and bytes.
pub(crate) async fn export(daemon: &Outbox, call: &Call, id: &DraftId) -> Result<(u32, Vec<u8>)> {
    let mut asked = Export {
        id: id.clone(),
        offset: 0,
        account: Some(daemon.account.clone()),
    };
    let (mut bytes, mut revision) = (Vec::new(), None);
    loop {
        let page = daemon.drafts.ask(&asked).await?;
        if *revision.get_or_insert(page.revision) != page.revision {
            return Err(Code::Conflict.because("the draft was revised just now"));
        }
        bytes.extend(page.message.0);
        match page.next_offset {
            Some(offset) => {
                call.reserve(LARGE_DRAFT_MEMORY).await;
                asked.offset = offset;
            }
            None => return Ok((page.revision, bytes)),
        }
    }
}

async fn retire(daemon: &Outbox, id: &DraftId, revision: u32) -> Result<(), Code> {
    let asked = Retire {
        id: id.clone(),
        revision,
        account: Some(daemon.account.clone()),
    };
    let retired = daemon.drafts.ask(&asked).await;
    retired.map(drop).map_err(|error| error.code)
}

async fn check_allowed(daemon: &Outbox, mail: &Outgoing) -> Result<()> {
    filing::check_size(mail)?;
    daemon.check_gives_no_order(&addresses(mail))?;
    if !daemon
        .senders
        .iter()
        .any(|own| own.same_mailbox(&mail.from))
    {
        return Err(Code::Denied.because("it is not from an address of this account"));
    }
    // Someone who has opted out may still be answered when they write.
    let (rule, hint) = match opted_out(daemon, mail)? {
        Some(address) => (
            format!("{address} has opted out, so only replies are sent"),
            "If they have asked for mail again, use `opt-out --lift`.",
        ),
        None if daemon.settings.replies_only => (
            "only replies are sent".to_owned(),
            "Send it from your mail app, or set replies_only = false.",
        ),
        None => return Ok(()),
    };
    let refuse = |cause: &str| {
        Err(Code::Denied
            .because(format!("{rule}, and {cause}"))
            .hint(hint))
    };
    let Some(parent) = &mail.in_reply_to else {
        return refuse("this is none");
    };
    let originals = originals(daemon, mail, parent).await?;
    if originals.is_empty() {
        refuse("the message that this answers is not among the received mail")
    } else if originals.iter().all(|one| one.held) {
        refuse("the message that this answers is held")
    } else if !originals
        .iter()
        .any(|one| !one.held && names_all(one, mail))
    {
        refuse("this goes to an address that the message it answers did not name for replies")
    } else {
        Ok(())
    }
}

fn addresses(mail: &Outgoing) -> Vec<String> {
    Vec::from_iter(mail.recipients().map(|one| one.email().to_owned()))
}

/// The first of its recipients who has opted out.
fn opted_out<'a>(daemon: &Outbox, mail: &'a Outgoing) -> Result<Option<&'a str>> {
    let state = daemon.ledger.state()?;
    let mut addresses = mail.recipients().map(|one| one.email());
    Ok(addresses.find(|address| state.has_opted_out(address)))
}

/// Every received message with this Message-ID: anyone can send a second one.
async fn originals(daemon: &Outbox, mail: &Outgoing, parent: &str) -> Result<Vec<Arrival>> {
    let mut asked = Inbound {
        message_id: Some(parent.parse()?),
        ..daemon.inbound()
    };
    match daemon.mail.ask(&asked).await {
        Ok(found) if !found.messages.is_empty() => return Ok(found.messages),
        Err(error) if error.code != Code::UpstreamError => return Err(error),
        // Some servers refuse a search by header, or find nothing by it.
        _ => {
            asked.from = mail
                .recipients()
                .next()
                .map(|one| one.email().parse())
                .transpose()?
        }
    }
    Ok(daemon.mail.ask(&asked).await?.messages)
}

fn names_all(original: &Arrival, mail: &Outgoing) -> bool {
    let named = match &original.reply_to[..] {
        [] => std::slice::from_ref(&original.from),
        reply_to => reply_to,
    };
    (mail.recipients()).all(|one| {
        named
            .iter()
            .any(|name| name.eq_ignore_ascii_case(one.email()))
    })
}

fn in_doubt(id: &DraftId) -> Error {
    Code::OutcomeUnknown
        .because("the SMTP server's answer was lost, so the draft may or may not have gone")
        .hint("The outbox never sends it again, and leaves it in Drafts. Your provider's Sent folder or log may tell.")
        .lead("id", id.to_string())
}

fn repeated(is_sent: bool) -> Error {
    match is_sent {
        true => Code::Conflict.because("this draft was sent before"),
        false => Code::Conflict
            .because("this draft may have been sent before")
            .hint("If you find that it was not, send it from your mail app."),
    }
}
