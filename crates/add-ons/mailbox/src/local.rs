//! The operations of local users, who are known by their uid.
//!
//! What they send and what they are shown has no control or invisible character, so an agent reads
//! nothing that a person would not see.

use std::time::Duration;

use orga_api::mailbox::{
    Ack, Acknowledged, Agent, Agents, Check, Counted, Directory, EVERYONE, Happened, Heartbeat,
    Label, Message, Messages, Present, Query, Register, Send, Sent, Unread, Watch,
};
use orga_api::value::invalid;
use orga_api::{Code, KIB, Result};
use orga_daemon::Call;
use orga_text::{clean, plain_line};
use tokio::time::Instant;

use crate::Mailbox;
use crate::names::{Identity, is_leader};
use crate::store::{
    Activity, Filter, Inbox, Mark, NewMessage, Order, Page, Profile, Registry, Transaction, View,
};

/// An agent pays for each byte, so a page ends after this many.
const PAGE_BYTES: usize = 256 * KIB;
const DEFAULT_SESSION: &str = "local";

pub(crate) async fn send(mailbox: &Mailbox, call: &Call, asked: Send) -> Result<Sent> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let seconds = asked.ttl.map(|ttl| ttl.seconds().unsigned_abs());
    if seconds == Some(0) {
        return Err(invalid("ttl: at least a second"));
    }
    let reply_to = asked.reply_to.as_deref().map(plain_line);
    let new = NewMessage {
        envelope: mailbox.users.envelope(&me.party, &asked.to)?,
        sender: &me.name,
        kind: asked.r#type,
        priority: asked.priority,
        audience: asked.audience,
        subject: &plain_line(&asked.subject),
        body: &clean(asked.body.as_deref().unwrap_or_default()),
        reply_to: reply_to.as_deref(),
        lifetime: seconds.map(Duration::from_secs),
    };
    let (message, is_registered) = mailbox.transact(call, |tx| {
        Ok((tx.send(&new)?, tx.is_registered(&asked.to)?))
    })?;

    let to = message.to;
    let warning = match &new.envelope.holder {
        None if to != EVERYONE && !is_registered => Some(format!(
            "{to} is no local user and no registered agent. Any HTTP caller can read this message."
        )),
        Some(user) if !is_leader(&to) && !mailbox.users.with_mailbox().contains(user) => Some(
            format!("{user} may not use the mailbox, and cannot read this until that changes."),
        ),
        _ => None,
    };
    Ok(Sent {
        id: message.id,
        from: message.from,
        to,
        private: new.envelope.holder.is_some(),
        warning,
    })
}

pub(crate) async fn check(mailbox: &Mailbox, call: &Call, asked: Check) -> Result<Messages> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let page = Page {
        limit: asked.limit.get(),
        bytes: PAGE_BYTES,
    };
    let mark = Mark {
        read: !asked.peek,
        ..Mark::default()
    };
    call.extend(asked.wait.get());
    let deadline = Instant::now() + asked.wait.get();
    loop {
        let (messages, more) = mailbox.transact(call, |tx| {
            tx.check(&inbox(&me), Order::OldestFirst, page, mark)
        })?;
        if !messages.is_empty() || !mailbox.events.wait(call, deadline).await {
            return Ok(Messages {
                messages: messages.into_iter().map(shown).collect(),
                more: more.then_some(true),
                next_cursor: None,
            });
        }
    }
}

pub(crate) async fn query(mailbox: &Mailbox, call: &Call, asked: Query) -> Result<Messages> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let before = asked.cursor.map(|cursor| cursor.parse()).transpose();
    let since = asked.since.map(|since| since.0.instant(&call.now));
    let after = since.transpose()?.map(|since| since.timestamp());
    let before = before.map_err(|_| invalid("cursor: it is not a `next_cursor` of query"))?;
    let page = Page {
        limit: asked.limit.get(),
        bytes: PAGE_BYTES,
    };
    let search = move |tx: &Transaction| {
        let filter = Filter {
            to: asked.to.as_deref(),
            from: asked.from.as_deref(),
            kind: asked.r#type,
            min_priority: asked.min_priority,
            after,
            id: asked.id.as_deref(),
            reply_to: asked.reply_to.as_deref(),
            unread: asked.unread,
            incomplete: asked.incomplete,
            hides_leaders_mail: asked.unread && !me.party.leads,
            before,
        };
        tx.query(&me.party, View::Of(&me.name), &filter, page)
    };
    let (messages, next) = mailbox.search(call, PAGE_BYTES, search).await?;
    Ok(Messages {
        messages: messages.into_iter().map(shown).collect(),
        more: None,
        next_cursor: next.map(|seq| seq.to_string()),
    })
}

pub(crate) async fn ack(mailbox: &Mailbox, call: &Call, asked: Ack) -> Result<Acknowledged> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let outcome = asked.outcome.as_deref().map(clean);
    let mark = Mark {
        read: true,
        completed: (asked.completed || outcome.is_some()).then_some(true),
        outcome: outcome.as_deref(),
    };
    mailbox.transact(call, |tx| {
        for id in asked.ids.iter() {
            // The same answer for another's message as for none.
            tx.acknowledge(&me, id, mark)?.ok_or_else(|| {
                Code::NotFound
                    .because(format!("you have received no message {id}"))
                    .hint("It may have expired. Nothing was acknowledged.")
            })?;
        }
        Ok(Acknowledged {
            acknowledged: asked.ids.len(),
        })
    })
}

pub(crate) async fn unread(mailbox: &Mailbox, call: &Call, asked: Unread) -> Result<Counted> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let search = move |tx: &Transaction| tx.count_unread(&inbox(&me));
    let count = mailbox.search(call, 0, search).await?;
    Ok(Counted { count })
}

pub(crate) async fn agents(mailbox: &Mailbox, call: &Call, asked: Agents) -> Result<Directory> {
    let agents = mailbox.transact(call, |tx| tx.agents(asked.online))?;
    Ok(Directory {
        users: mailbox.users.with_mailbox(),
        agents: agents.into_iter().map(shown_agent).collect(),
    })
}

pub(crate) async fn register(mailbox: &Mailbox, call: &Call, asked: Register) -> Result<Present> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let [name, role, session] = [asked.name, asked.role, asked.session_id].map(plain);
    if role.as_deref().is_some_and(is_leader) && !me.party.leads {
        return Err(Code::Denied
            .because("role: you are no leader")
            .hint("An operator can add you to `leaders` under [mailbox]."));
    }
    let profile = Profile {
        name: name.as_deref().unwrap_or(&me.name),
        role: role.as_deref(),
        session: session.as_deref().unwrap_or(DEFAULT_SESSION),
        pid: asked.pid.map_or(0, u32::from),
    };
    mailbox.transact(call, |tx| tx.register(Registry::Agents, &me, &profile))?;
    Ok(Present { id: me.name })
}

pub(crate) async fn heartbeat(mailbox: &Mailbox, call: &Call, asked: Heartbeat) -> Result<Present> {
    let me = mailbox.users.local(&call.permit, asked.r#as.as_ref())?;
    let [status, tool, task] = [asked.status, asked.current_tool, asked.current_task].map(plain);
    let activity = Activity {
        status: status.as_deref(),
        tool: tool.as_deref(),
        task: task.as_deref(),
        iterations: asked.iterations,
        tool_calls: asked.tool_calls,
    };
    mailbox.transact(call, |tx| {
        if !tx.heartbeat(Registry::Agents, &me, &activity)? {
            let profile = Profile {
                name: &me.name,
                role: None,
                session: DEFAULT_SESSION,
                pid: 0,
            };
            tx.register(Registry::Agents, &me, &profile)?;
            tx.heartbeat(Registry::Agents, &me, &activity)?;
        }
        Ok(())
    })?;
    Ok(Present { id: me.name })
}

pub(crate) async fn watch(mailbox: &Mailbox, call: &Call, asked: Watch) -> Result<Happened> {
    let me = mailbox.users.local(&call.permit, None)?;
    let watching = (mailbox.events).watch(call, &me.party, asked.cursor, asked.wait.get());
    Ok(watching.await)
}

fn inbox(me: &Identity) -> Inbox<'_> {
    Inbox {
        reader: me,
        addresses: me.addresses(),
        is_leader: me.party.leads,
        after: None,
    }
}

fn plain(label: Option<Label>) -> Option<String> {
    label.as_deref().map(plain_line)
}

/// An HTTP caller's text is stored as it came.
fn shown(message: Message) -> Message {
    Message {
        subject: plain_line(&message.subject),
        body: clean(&message.body),
        reply_to: message.reply_to.as_deref().map(plain_line),
        outcome: message.outcome.as_deref().map(clean),
        ..message
    }
}

fn shown_agent(agent: Agent) -> Agent {
    Agent {
        name: plain_line(&agent.name),
        role: agent.role.as_deref().map(plain_line),
        session_id: plain_line(&agent.session_id),
        status: plain_line(&agent.status),
        current_tool: agent.current_tool.as_deref().map(plain_line),
        current_task: agent.current_task.as_deref().map(plain_line),
        ..agent
    }
}
