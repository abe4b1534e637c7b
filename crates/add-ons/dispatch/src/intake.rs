//! From an event to a ticket, or to a line of `ignored`.

use orga_api::dispatch::intake::{Event, TakeEvents};
use orga_api::dispatch::{
    MAX_ORDER_CHARS, Noted, Scope, Source, State, Submit, TicketId, TicketState,
};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_config::dispatch::Mode;
use orga_daemon::Call;
use orga_dispatch_rules::MARKER_START;
use orga_screen::{Codes, Context, Document, Policy, screen_document};
use orga_text::{clean, shorten, tidy};

use crate::Router;
use crate::gate::{self, Admission, Arrival};
use crate::markdown::Comment;
use crate::store::{Judged, NewTicket};

/// Of what others wrote.
const MAX_CONTEXT_CHARS: usize = 16_000;

/// What an event says.
pub(crate) struct Words {
    pub(crate) own: String,
    pub(crate) others: String,
}

pub(crate) async fn events(router: &Router, call: &Call, asked: TakeEvents) -> Result<Noted> {
    let mut all = Vec::new();
    for event in asked.events.into_vec() {
        all.push(judge_webhook(router, call, event).await?);
    }
    record(router, call, &all).map(|_| Noted {})
}

async fn judge_webhook(router: &Router, call: &Call, event: Event) -> Result<Judged> {
    // With a person's token, Orga's comments come under that person's name.
    let is_bot = event.is_bot || event.text.starts_with(MARKER_START);
    let (source, is_mentioned, words) = match (&event.scope, &router.table.github) {
        (Scope::GitHub { .. }, Some(github)) => {
            let texts = (event.text, event.context);
            let (comment, issue) = call
                .compute(move || (Comment::read(&texts.0), Comment::read(&texts.1)))
                .await?;
            let is_mentioned = comment.mentions(&github.login);
            let others = [issue.own, issue.quoted, comment.quoted].join("\n\n");
            (
                Source::GitHub,
                is_mentioned,
                Words {
                    own: comment.own,
                    others,
                },
            )
        }
        (Scope::Feishu { .. }, _) => (
            Source::Feishu,
            event.is_mentioned,
            Words {
                own: event.text,
                others: event.context,
            },
        ),
        _ => return Err(invalid("no webhook comes from this source")),
    };
    let arrival = Arrival {
        source,
        actor: event.actor,
        scope: event.scope,
        is_mentioned,
    };
    let key = format!("{source}:{}", event.id);
    let admission = match is_bot {
        true => Err("a bot wrote it, or Orga itself"),
        false => gate::admit(&router.table, &arrival),
    };
    let verdict = verdict(router, call, admission, words).await?;
    Ok(Judged {
        key: Some(key),
        arrival,
        verdict,
    })
}

pub(crate) async fn submit(router: &Router, call: &Call, asked: Submit) -> Result<TicketState> {
    let actor = call.permit.principal.name.clone();
    let arrival = Arrival {
        source: Source::Owner,
        actor,
        scope: Scope::None,
        is_mentioned: true,
    };
    let admission = gate::admit(&router.table, &arrival).map_err(|refusal| {
        (Code::Denied.because(refusal))
            .hint("It needs a [[dispatch.policy]] with source = \"owner\" that is not off.")
    })?;
    let words = Words {
        own: asked.text.to_string(),
        others: String::new(),
    };
    let new = verdict(router, call, Ok(admission), words)
        .await?
        .map_err(invalid)?;
    let made = record(
        router,
        call,
        &[Judged {
            key: None,
            arrival,
            verdict: Ok(new),
        }],
    )?
    .pop();
    let (id, state) = made.ok_or_else(|| Code::Internal.because("a task became no ticket"))?;
    Ok(TicketState { id, state })
}

/// Takes in what the router has found by itself, and may have found before.
pub(crate) async fn take(
    router: &Router,
    call: &Call,
    key: String,
    arrival: Arrival,
    admission: Result<Admission, &'static str>,
    words: Words,
) -> Result<()> {
    let verdict = verdict(router, call, admission, words).await?;
    record(
        router,
        call,
        &[Judged {
            key: Some(key),
            arrival,
            verdict,
        }],
    )
    .map(drop)
}

async fn verdict(
    router: &Router,
    call: &Call,
    admission: Result<Admission, &'static str>,
    words: Words,
) -> Result<Result<NewTicket, &'static str>> {
    let text = shorten(&tidy(&clean(&words.own)), MAX_ORDER_CHARS).to_owned();
    let Admission { mandate, mode } = match admission {
        // A model would have only the words of others to go by.
        Ok(_) if text.is_empty() => return Ok(Err("it has no words of its writer's own")),
        Ok(admission) => admission,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let policy = router.screening.clone();
    let context = match words.others.trim().is_empty() {
        true => None,
        false => Some(
            call.compute(move || screened(&words.others, &policy))
                .await?,
        ),
    };
    let state = if mode == Mode::Auto {
        State::Pending
    } else {
        State::Observed
    };
    Ok(Ok(NewTicket {
        text,
        context,
        mandate,
        state,
    }))
}

fn record(router: &Router, call: &Call, all: &[Judged]) -> Result<Vec<(TicketId, State)>> {
    let made = router.store.take_in(call.now.timestamp(), all)?;
    for (id, state) in &made {
        call.touch(id);
        router.announce(*id, *state);
    }
    Ok(made)
}

fn screened(text: &str, policy: &Policy) -> String {
    let text = shorten(&tidy(text), MAX_CONTEXT_CHARS).to_owned();
    let context = Context {
        is_recent: true,
        ..Context::default()
    };
    let verdict = screen_document(
        Document {
            text,
            ..Document::default()
        },
        "",
        policy,
        context,
    );
    let reasons = Vec::from_iter(verdict.reasons().iter().map(|reason| reason.as_str()));
    match verdict.shown() {
        Some(mut document) => {
            document.mask(&Codes::default());
            document.text
        }
        None => format!("[Held by the screen: {}]", reasons.join(", ")),
    }
}
