//! The operations of HTTP callers, who name themselves and for whom the bridge speaks.

use std::num::NonZeroU64;
use std::time::Duration;

use jiff::Timestamp;
use orga_api::mailbox::http::{
    Ack, AckMany, Agents, AllUpdated, Check, ClientHeartbeat, Data, Done, Events, Heartbeat,
    PurgeClients, Purged, Query, Register, RegisterClient, Send, UnreadCount, Updated,
};
use orga_api::mailbox::{Agent, Counted, EVERYONE, Happened, Message};
use orga_api::value::{invalid, size_in_words};
use orga_api::{Code, MIB, Result};
use orga_daemon::Call;

use crate::Mailbox;
use crate::names::{Identity, Party, is_leader};
use crate::store::{
    Activity, Filter, Inbox, Mark, NewMessage, Order, Page, Profile, Registry, StoreResult,
    Transaction, View, reply_size,
};

/// A list of messages ends after this many bytes.
const PAGE_BYTES: usize = 8 * MIB;
/// A page exists as a struct, as a JSON value and as a line with escapes.
const PAGE_MEMORY: usize = 8 * PAGE_BYTES;
const DEFAULT_SESSION: &str = "external";
const DONE: Done = Done { ok: true };

pub(crate) async fn send(mailbox: &Mailbox, call: &Call, asked: Send) -> Result<Message> {
    let me = mailbox.users.http("from", &asked.from)?;
    let new = NewMessage {
        envelope: mailbox.users.envelope(&me.party, &asked.to)?,
        sender: &me.name,
        kind: asked.r#type,
        priority: asked.priority.unwrap_or_default(),
        audience: asked.audience.unwrap_or_default(),
        subject: &asked.subject,
        body: required("body", &asked.body)?,
        reply_to: asked.reply_to.as_deref(),
        lifetime: asked.ttl_ms.map(|ttl| Duration::from_millis(ttl.get())),
    };
    mailbox.transact(call, |tx| tx.send(&new))
}

pub(crate) async fn query(mailbox: &Mailbox, call: &Call, asked: Query) -> Result<Data<Message>> {
    let subject = |field, name| mailbox.users.subject_of_http(field, name);
    let reader = asked.unread_by.as_ref();
    let reader = reader.map(|name| subject("unreadBy", name)).transpose()?;
    let addressee = asked.to.as_ref().and_then(|to| subject("to", to).ok());
    let since = asked.since.map(|since| since.0.instant(&call.now));
    let since = since.transpose()?.map(|since| since.timestamp());
    let incomplete = asked.incomplete_only.unwrap_or_default();
    let page = Page {
        limit: asked.limit.unwrap_or_default().get(),
        bytes: PAGE_BYTES,
    };
    let after = since.max(window(call, asked.since_ms));
    let search = move |tx: &Transaction| {
        let view = match &reader {
            Some(reader) => View::Of(&reader.name),
            None => View::Overall(addressee.as_ref().map(|addressee| &*addressee.name)),
        };
        let filter = Filter {
            to: asked.to.as_deref(),
            from: asked.from.as_deref(),
            kind: asked.r#type,
            min_priority: asked.min_priority,
            after,
            // With both, WrongStack's clients mean "what this reader has still to do".
            unread: reader.is_some() && !incomplete,
            incomplete,
            hides_leaders_mail: match &reader {
                Some(reader) => !leads(tx, reader)?,
                None => false,
            },
            ..Filter::default()
        };
        Ok(tx.query(&Party::http(), view, &filter, page)?.0.into())
    };
    mailbox.search(call, PAGE_MEMORY, search).await
}

pub(crate) async fn check(mailbox: &Mailbox, call: &Call, asked: Check) -> Result<Data<Message>> {
    let me = mailbox.users.http("agentId", &asked.agent_id)?;
    let mut addresses = vec![&*me.name, EVERYONE];
    if let Some(base) = &asked.base_id {
        mailbox.users.http("baseId", base)?;
        addresses.push(base);
    }
    let page = Page {
        limit: asked.limit.unwrap_or_default().get(),
        bytes: PAGE_BYTES,
    };
    let completed = asked.completed.filter(|completed| *completed);
    let mark = Mark {
        read: asked.mark_read.unwrap_or(true),
        completed,
        outcome: completed.and(asked.outcome.as_deref()),
    };
    call.reserve(PAGE_MEMORY).await;
    mailbox.transact(call, |tx| {
        let inbox = Inbox {
            reader: &me,
            addresses,
            is_leader: leads(tx, &me)?,
            after: window(call, asked.since_ms),
        };
        Ok(tx.check(&inbox, Order::NewestFirst, page, mark)?.0.into())
    })
}

pub(crate) async fn ack(mailbox: &Mailbox, call: &Call, asked: Ack) -> Result<Updated> {
    let updated = mailbox.transact(call, |tx| acknowledge(mailbox, tx, &asked))?;
    Ok(Updated { updated })
}

pub(crate) async fn ack_many(mailbox: &Mailbox, call: &Call, asked: AckMany) -> Result<AllUpdated> {
    // Twice a page, so that what one reply listed can be acknowledged at once.
    let most = 2 * PAGE_BYTES;
    call.reserve(2 * PAGE_MEMORY).await;
    mailbox.transact(call, |tx| {
        let (mut updated, mut bytes) = (Vec::new(), 0);
        for ack in asked.acks.iter() {
            if let Some(message) = acknowledge(mailbox, tx, ack)? {
                bytes += reply_size(&message);
                updated.push(message);
            }
            if bytes > most {
                let most = size_in_words(most);
                let cause = format!("acks: these messages have over {most}; give fewer at once");
                return Err(Code::TooLarge.because(cause).into());
            }
        }
        let count = updated.len();
        Ok(AllUpdated { updated, count })
    })
}

fn acknowledge(mailbox: &Mailbox, tx: &Transaction, asked: &Ack) -> StoreResult<Option<Message>> {
    let me = mailbox.users.http("readerId", &asked.reader_id)?;
    let read = asked.read.unwrap_or(true);
    let mark = Mark {
        read,
        // Clients send `completed: false` with a plain receipt. Only without one does it reopen.
        completed: asked.completed.filter(|completed| *completed || !read),
        outcome: asked.outcome.as_deref(),
    };
    let seq = tx.acknowledge(&me, &asked.message_id, mark)?;
    seq.map(|seq| tx.message(seq, View::Of(&me.name)))
        .transpose()
}

pub(crate) async fn unread_count(
    mailbox: &Mailbox,
    call: &Call,
    asked: UnreadCount,
) -> Result<Counted> {
    let reader = (mailbox.users).subject_of_http("forAgentId", &asked.for_agent_id)?;
    let search = move |tx: &Transaction| {
        let inbox = Inbox {
            reader: &reader,
            addresses: vec![&reader.name, EVERYONE],
            is_leader: leads(tx, &reader)?,
            after: None,
        };
        let count = tx.count_unread(&inbox)?;
        Ok(Counted { count })
    };
    mailbox.search(call, 0, search).await
}

pub(crate) async fn register(mailbox: &Mailbox, call: &Call, asked: Register) -> Result<Done> {
    let me = mailbox.users.http("agentId", &asked.agent_id)?;
    let profile = Profile {
        name: required("name", &asked.name)?,
        role: asked.role.as_deref(),
        session: asked.session_id.as_deref().unwrap_or(DEFAULT_SESSION),
        pid: asked.pid.get(),
    };
    mailbox.transact(call, |tx| tx.register(Registry::Agents, &me, &profile))?;
    Ok(DONE)
}

/// One from an agent that has not registered is no error, and changes nothing.
pub(crate) async fn heartbeat(mailbox: &Mailbox, call: &Call, asked: Heartbeat) -> Result<Done> {
    let me = mailbox.users.http("agentId", &asked.agent_id)?;
    let activity = Activity {
        status: asked.status.as_deref(),
        tool: asked.current_tool.as_deref(),
        task: asked.current_task.as_deref(),
        iterations: asked.iterations,
        tool_calls: asked.tool_calls,
    };
    mailbox.transact(call, |tx| tx.heartbeat(Registry::Agents, &me, &activity))?;
    Ok(DONE)
}

pub(crate) async fn register_client(
    mailbox: &Mailbox,
    call: &Call,
    asked: RegisterClient,
) -> Result<Done> {
    let me = mailbox.users.http("clientId", &asked.client_id)?;
    let profile = Profile {
        name: required("name", &asked.name)?,
        role: None,
        session: asked.session_id.as_deref().unwrap_or(DEFAULT_SESSION),
        pid: asked.pid.get(),
    };
    mailbox.transact(call, |tx| tx.register(Registry::Clients, &me, &profile))?;
    Ok(DONE)
}

pub(crate) async fn client_heartbeat(
    mailbox: &Mailbox,
    call: &Call,
    asked: ClientHeartbeat,
) -> Result<Done> {
    let me = mailbox.users.http("clientId", &asked.client_id)?;
    mailbox.transact(call, |tx| {
        tx.heartbeat(Registry::Clients, &me, &Activity::default())
    })?;
    Ok(DONE)
}

pub(crate) async fn purge_clients(
    mailbox: &Mailbox,
    call: &Call,
    _: PurgeClients,
) -> Result<Purged> {
    let purged = mailbox.transact(call, |tx| tx.purge_clients())?;
    Ok(Purged { ok: true, purged })
}

pub(crate) async fn agents(mailbox: &Mailbox, call: &Call, asked: Agents) -> Result<Data<Agent>> {
    Ok(mailbox.transact(call, |tx| tx.agents(asked.online))?.into())
}

pub(crate) async fn events(mailbox: &Mailbox, call: &Call, asked: Events) -> Result<Happened> {
    let party = Party::http();
    let watching = (mailbox.events).watch(call, &party, Some(asked.cursor), asked.wait.get());
    Ok(mailbox.while_bridge_waits(call, watching).await)
}

/// An HTTP caller is a leader if it says so. That shows it nothing that `query` would not.
fn leads(tx: &Transaction, reader: &Identity) -> StoreResult<bool> {
    Ok(is_leader(&reader.name) || tx.role(reader)?.as_deref().is_some_and(is_leader))
}

/// Where `?sinceMs=` begins.
fn window(call: &Call, since_ms: Option<NonZeroU64>) -> Option<Timestamp> {
    let length = Duration::from_millis(since_ms?.get());
    call.now.timestamp().checked_sub(length).ok()
}

fn required<'a>(field: &str, text: &'a str) -> Result<&'a str> {
    match text {
        "" => Err(invalid("it is empty").within(field)),
        text => Ok(text),
    }
}
