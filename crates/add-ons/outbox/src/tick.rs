//! `sequence tick`

use std::sync::Arc;

use jiff::Timestamp;
use orga_api::outbox::neighbours::Inbound;
use orga_api::outbox::{LastTick, Tick, TickResult, Ticked};
use orga_api::{Code, Error, Result};
use orga_daemon::Call;

use crate::daemon::{Outbox, in_time};
use crate::delivery::Outcome;
use crate::outgoing::Outgoing;
use crate::state::{Due, Sequence, SequenceState};
use crate::{classify, filing, schedule};

pub(crate) async fn tick(daemon: &Outbox, call: &Call, _: Tick) -> Result<Ticked> {
    let mut ticked = try_to_send(daemon, call).await?;
    let state = daemon.ledger.state().unwrap_or_default();
    let is_halted = |one: &Sequence| !one.halts.is_empty() && call.now.timestamp() < one.expires;
    ticked.halted.extend(
        state
            .sequences
            .into_iter()
            .filter(is_halted)
            .map(|one| one.id),
    );
    daemon.last_tick.replace(Some(LastTick {
        date: call.format(call.now.timestamp()),
        result: ticked.result,
        cause: ticked.cause.clone(),
    }));
    Ok(ticked)
}

async fn try_to_send(daemon: &Outbox, call: &Call) -> Result<Ticked> {
    if call.is_stopped() {
        return Ok(TickResult::Stopped.into());
    }
    let Ok(_ticking) = daemon.ticking.try_lock() else {
        return Ok(TickResult::Busy.into());
    };
    // Also when nothing is due, so that `sequence status` is up to date.
    let mut failure = in_time(call, read_new_mail(daemon, call)).await.err();
    loop {
        let state = daemon.ledger.state()?;
        let due = match schedule::next(&state, &daemon.pace, &call.now) {
            Ok(due) if failure.is_none() => due,
            Ok(_) => return Ok(because(TickResult::InboundReadFailed, failure)),
            Err(result) => return Ok(because(result, failure)),
        };
        let row = state.row(due.at);
        let earlier = in_time(call, check_earlier_opt_out(daemon, call, &row.to)).await;
        if earlier != Ok(false) {
            failure = earlier.err();
            continue;
        }
        if let Some(ticked) = send(daemon, call, &due).await? {
            return Ok(Ticked {
                sequence: Some(state.sequences[due.at.sequence].id.clone()),
                row: Some(row.id.clone()),
                step: Some(due.step + 1),
                ..ticked
            });
        }
    }
}

fn because(result: TickResult, cause: Option<Error>) -> Ticked {
    Ticked {
        cause,
        ..result.into()
    }
}

/// Each page is kept as it is read, so that a backlog is worked off over several ticks.
async fn read_new_mail(daemon: &Outbox, call: &Call) -> Result<()> {
    loop {
        let state = daemon.ledger.state()?;
        if !state.needs_inbound() {
            return Ok(());
        }
        let asked = Inbound {
            since: Some(state.shared.inbound.since.as_second()),
            cursor: state.shared.inbound.cursor,
            ..daemon.inbound()
        };
        let page = daemon.mail.ask(&asked).await?;
        let (senders, pace) = (daemon.senders.clone(), daemon.pace.clone());
        let apply = move |state: &mut SequenceState| {
            for arrival in &page.messages {
                classify::apply(state, arrival, &senders, &pace);
            }
            state.shared.inbound.cursor.clone_from(&page.cursor);
            page.more
        };
        if !change_on_another_thread(daemon, call, apply).await? {
            return Ok(());
        }
    }
}

/// Whether they have opted out, by all their mail. Some of it may be older than any sequence, or in
/// a folder that was closed to mail-read until now.
async fn check_earlier_opt_out(daemon: &Outbox, call: &Call, address: &str) -> Result<bool> {
    loop {
        let position = daemon.earlier_mail.borrow().clone();
        let asked = Inbound {
            from: Some(address.parse()?),
            cursor: position.and_then(|(of, cursor)| (of == address).then_some(cursor)),
            ..daemon.inbound()
        };
        let page = daemon.mail.ask(&asked).await?;
        let (earlier, sender) = (page.messages, address.to_owned());
        let apply = move |state: &mut SequenceState| {
            // A server's search also finds the address inside a longer one.
            let theirs = (earlier.iter()).filter(|one| one.from.eq_ignore_ascii_case(&sender));
            theirs.for_each(|mail| classify::apply_earlier_opt_out(state, mail));
            state.stop_if_opted_out(&sender)
        };
        let has_opted_out = change_on_another_thread(daemon, call, apply).await?;
        if has_opted_out || !page.more {
            daemon.earlier_mail.take();
            return Ok(has_opted_out);
        }
        let position = page.cursor.map(|cursor| (address.to_owned(), cursor));
        daemon.earlier_mail.replace(position);
    }
}

/// Classifying mail takes long. If an owner changes the state meanwhile, it is done again.
async fn change_on_another_thread<T: Send + 'static>(
    daemon: &Outbox,
    call: &Call,
    change: impl Fn(&mut SequenceState) -> T + Send + Sync + 'static,
) -> Result<T> {
    let change = Arc::new(change);
    loop {
        let before = daemon.ledger.state()?;
        let (mut after, change) = (before.clone(), change.clone());
        let (outcome, after) = call.compute(move || (change(&mut after), after)).await?;
        if daemon.ledger.compare_and_swap(&before, after)? {
            return Ok(outcome);
        }
    }
}

/// `None` if its sequence was halted in the meantime.
async fn send(daemon: &Outbox, call: &Call, due: &Due) -> Result<Option<Ticked>> {
    let mail = Outgoing::new(
        &daemon.ledger.message(&due.message_id)?,
        daemon.copy_to_self(),
    )?;
    let mut session = match in_time(call, daemon.server.log_in()).await {
        Ok(session) => session,
        Err(cause) => return Ok(Some(because(TickResult::Failed, Some(cause)))),
    };
    let in_doubt = Code::OutcomeUnknown
        .because("it is not known whether the message went")
        .hint("It is never tried again. Your provider's Sent folder or log may tell.");
    match call
        .permit_write()
        .and_then(|permit| permit.begin(in_doubt.clone()))
    {
        Err(error) if error.code == Code::Denied => return Ok(Some(TickResult::Stopped.into())),
        other => other?,
    }
    let pause = random_between(daemon.pace.gap_seconds);
    let Some(claim) = daemon.ledger.claim_step(due, Timestamp::now(), pause)? else {
        return Ok(None);
    };

    let outcome = session.deliver(call, &claim, &mail).await;
    let kept = match outcome {
        Outcome::Accepted => filing::keep(daemon, call, &claim, &mail),
        _ => Ok(()),
    };
    let settled = kept.and_then(|()| {
        (daemon.ledger).change(|state| Ok(state.record_outcome(due, &outcome, &daemon.pace)))
    });
    session.quit().await;
    Ok(Some(match (settled, outcome) {
        // The ledger still has the claim.
        (Err(cause), _) => because(TickResult::Uncertain, Some(cause)),
        (Ok(result), Outcome::Accepted) => result.into(),
        (Ok(result), Outcome::Refused(refusal)) => because(result, Some(refusal.error())),
        (Ok(result), Outcome::Unknown) => because(result, Some(in_doubt)),
    }))
}

fn random_between([least, most]: [u32; 2]) -> u32 {
    let random = uuid::Uuid::new_v4().as_u128() % (u128::from(most - least) + 1);
    least + u32::try_from(random).unwrap_or_default()
}
