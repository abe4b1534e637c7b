//! `sequence approve`, `status`, `stop` and `resume`, and `opt-out`

use jiff::ToSpan;
use orga_api::Result;
use orga_api::outbox::{
    Approve, Approved, Batch, ListSequences, OptOut, OptedOut, Resume, RowState, RowStatus,
    SequenceStatus, Sequences, Stop,
};
use orga_api::value::{Address, invalid};
use orga_daemon::Call;

use crate::compose::Thread;
use crate::daemon::Outbox;
use crate::schedule::business_days_after;
use crate::state::{Row, Sequence, SequenceState};

pub(crate) async fn approve(daemon: &Outbox, call: &Call, asked: Approve) -> Result<Approved> {
    call.set_dry_run(asked.dry_run);
    let batch = asked.batch;
    batch.check()?;
    let not_before = match &asked.not_before {
        Some(time) => time.instant(&call.now)?.max(call.now.clone()),
        None => call.now.clone(),
    };
    let expires = not_before.checked_add((asked.days.get() as i64).days());
    let mut sequence = Sequence {
        id: batch.sequence_id.clone(),
        not_before: not_before.timestamp(),
        expires: (expires.map_err(|_| invalid("not_before: it is too far away"))?).timestamp(),
        follow_ups_only: false,
        halts: Vec::new(),
        rows: Vec::new(),
    };
    let (from, max_steps) = (
        daemon.senders[0].clone(),
        daemon.pace.follow_up_days.len() + 1,
    );
    let compose = move || (add_rows(&mut sequence, &batch, &from, max_steps), sequence);
    let (messages, sequence) = call.compute(compose).await?;
    let messages = messages?;
    daemon.check_gives_no_order(&Vec::from_iter(
        sequence.rows.iter().map(|row| row.to.clone()),
    ))?;

    let add = |state: &mut SequenceState| {
        Ok(Approved {
            executed: !asked.dry_run,
            warnings: [
                repeated_recipients(state, &sequence),
                ends_early(daemon, call, &sequence),
            ]
            .into_iter()
            .flatten()
            .collect(),
            sequence: status(call, state.add(sequence, call.now.timestamp())?),
        })
    };
    match asked.dry_run {
        true => add(&mut daemon.ledger.state()?),
        false => daemon.ledger.change_with(&messages, add),
    }
}

/// Adds the batch's rows to a sequence, and gives their messages by Message-ID.
fn add_rows(
    sequence: &mut Sequence,
    batch: &Batch,
    from: &Address,
    max_steps: usize,
) -> Result<Vec<(String, Vec<u8>)>> {
    let mut messages = Vec::new();
    for row in batch.rows.iter() {
        let thread = Thread::new(from, row)
            .and_then(|thread| check_fits(thread, sequence, max_steps))
            .map_err(|error| error.within(format!("row {}", row.id)))?;
        messages.extend(thread.message_ids.iter().cloned().zip(thread.messages));
        sequence.rows.push(Row {
            id: row.id.clone(),
            to: thread.to.email().to_owned(),
            subject: thread.subject,
            message_ids: thread.message_ids,
            sent: Vec::new(),
            state: RowState::Pending,
            deferrals: 0,
            because_of: None,
        });
    }
    Ok(messages)
}

fn check_fits(thread: Thread, sequence: &Sequence, max_steps: usize) -> Result<Thread> {
    if thread.messages.len() > max_steps {
        return Err(invalid(
            "it has more follow-ups than `follow_up_days` has days",
        ));
    }
    // The batch's own check cannot see that a Unicode domain and its Punycode are the same.
    if (sequence.rows.iter()).any(|row| row.to.eq_ignore_ascii_case(thread.to.email())) {
        return Err(invalid("another row has this address"));
    }
    Ok(thread)
}

fn repeated_recipients(state: &SequenceState, sequence: &Sequence) -> Option<String> {
    let is_known = |row: &&Row| state.has_address(&row.to);
    let rows = Vec::from_iter(sequence.rows.iter().filter(is_known).map(|row| &*row.id));
    (!rows.is_empty()).then(|| {
        format!(
            "An earlier sequence has the address of: {}.",
            rows.join(", ")
        )
    })
}

fn ends_early(daemon: &Outbox, call: &Call, sequence: &Sequence) -> Option<String> {
    let day_of = |moment| call.zone().to_datetime(moment).date();
    let steps = sequence
        .rows
        .iter()
        .map(|row| row.message_ids.len())
        .max()?;
    let wait = daemon.pace.follow_up_days.get(steps.checked_sub(2)?)?;
    let due = business_days_after(day_of(sequence.not_before), *wait)?;
    (due >= day_of(sequence.expires))
        .then(|| "It expires before its last follow-ups are due.".to_owned())
}

pub(crate) async fn list(daemon: &Outbox, call: &Call, asked: ListSequences) -> Result<Sequences> {
    let mut state = daemon.ledger.state()?;
    Ok(match &asked.id {
        Some(id) => report(daemon, call, [&*state.sequence(id)?]),
        None => report(daemon, call, &state.sequences),
    })
}

pub(crate) async fn stop(daemon: &Outbox, call: &Call, asked: Stop) -> Result<Sequences> {
    daemon.ledger.change(|state| {
        let sequence = state.sequence(&asked.id)?;
        sequence.halt("stopped".to_owned());
        Ok(report(daemon, call, [&*sequence]))
    })
}

pub(crate) async fn resume(daemon: &Outbox, call: &Call, asked: Resume) -> Result<Sequences> {
    daemon.ledger.change(|state| {
        let sequence = state.sequence(&asked.id)?;
        sequence.resume(&Vec::from_iter(asked.halt.iter().map(|halt| &**halt)))?;
        Ok(report(daemon, call, [&*sequence]))
    })
}

pub(crate) async fn opt_out(daemon: &Outbox, call: &Call, asked: OptOut) -> Result<OptedOut> {
    let address = asked.address.parse::<Address>()?.in_ascii()?;
    daemon.ledger.change(|state| {
        match asked.lift {
            true => state.lift_opt_out(address.email(), call.now.timestamp()),
            false => state.opt_out(address.email()),
        }
        Ok(OptedOut {
            address: address.email().to_owned(),
            opted_out: state.has_opted_out(address.email()),
        })
    })
}

fn report<'a>(
    daemon: &Outbox,
    call: &Call,
    all: impl IntoIterator<Item = &'a Sequence>,
) -> Sequences {
    Sequences {
        last_tick: daemon.last_tick.borrow().clone(),
        sequences: all.into_iter().map(|one| status(call, one)).collect(),
    }
}

fn status(call: &Call, sequence: &Sequence) -> SequenceStatus {
    let rows = sequence.rows.iter().map(|row| RowStatus {
        id: row.id.clone(),
        state: row.state,
        to: row.to.clone(),
        sent: row.sent.len(),
        steps: row.message_ids.len(),
        because_of: row.because_of.clone(),
    });
    SequenceStatus {
        id: sequence.id.clone(),
        not_before: call.format(sequence.not_before),
        expires: call.format(sequence.expires),
        expired: sequence.expires <= call.now.timestamp(),
        follow_ups_only: sequence.follow_ups_only,
        halts: sequence.halts.clone(),
        rows: rows.collect(),
    }
}
