//! What the buttons do. Each says afterwards what happened.

use std::time::Duration;

use maud::{Markup, html};
use orga_api::calendar_write::{Decided, Outcome, ProposalState};
use orga_api::mail_triage::{SkipReason, Undone};
use orga_api::{
    Capability, Code, Error, Result, calendar, calendar_write, dispatch, mail_read, mail_triage,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Site;
use crate::html::{success, warning};
use crate::words::{count, for_owner};

/// For the daemons to confirm that they see the stop file, or no longer do.
const CONFIRMING_TIME: Duration = Duration::from_secs(3);

/// The fields of a button's form.
#[derive(Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "do", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Action {
    ReleaseMail {
        reference: String,
    },
    ReleaseEvent {
        account: Option<String>,
        collection: String,
        uid: String,
        /// Of the text that the owner saw.
        digest: String,
    },
    Approve {
        proposal: String,
    },
    Reject {
        proposal: String,
    },
    UndoEvent {
        change: String,
    },
    UndoMail {
        change: String,
    },
    Run {
        ticket: String,
    },
    Cancel {
        ticket: String,
    },
    Stop,
    Resume,
    SignOut {
        session: String,
    },
}

pub(crate) async fn perform(site: &Site, action: &Action) -> Result<Markup> {
    match action {
        Action::ReleaseMail { reference } => {
            let said = "Released. Agents can now read that mail.";
            call(
                site,
                &mail_read::CAPABILITY,
                "release",
                json!({"refs": [reference]}),
                said,
            )
            .await
        }
        Action::ReleaseEvent {
            account,
            collection,
            uid,
            digest,
        } => {
            let event =
                json!({"account": account, "collection": collection, "uid": uid, "digest": digest});
            let said = "Released. Agents can now read that event.";
            call(site, &calendar::CAPABILITY, "release", event, said).await
        }
        Action::Approve { proposal } => {
            let said = "Approved, and written to your calendar.";
            decide(site, "approve", proposal, said).await
        }
        Action::Reject { proposal } => {
            let said = "Rejected. Nothing was written or mailed.";
            decide(site, "reject", proposal, said).await
        }
        Action::UndoEvent { change } => undo_event(site, change).await,
        Action::UndoMail { change } => undo_mail(site, change).await,
        Action::Run { ticket } => {
            let said = "The ticket is in the queue.";
            call(
                site,
                &dispatch::CAPABILITY,
                "run",
                json!({"id": ticket}),
                said,
            )
            .await
        }
        Action::Cancel { ticket } => {
            let said = "Cancelled. What it had written stays.";
            call(
                site,
                &dispatch::CAPABILITY,
                "cancel",
                json!({"id": ticket}),
                said,
            )
            .await
        }
        Action::Stop => switch(site, true).await,
        Action::Resume => switch(site, false).await,
        Action::SignOut { session } => {
            site.sessions.revoke(session.parse().unwrap_or(0))?;
            Ok(success("That browser is signed out."))
        }
    }
}

/// What stands above the error of an action.
pub(crate) fn heading(error: &Error) -> &'static str {
    match error.code {
        Code::OutcomeUnknown => "This may have happened",
        _ => "That did not work",
    }
}

async fn call(
    site: &Site,
    capability: &Capability,
    operation: &str,
    arguments: Value,
    said: &str,
) -> Result<Markup> {
    let _: Value = site.daemons.act(capability, operation, arguments).await?;
    Ok(success(said))
}

async fn decide(site: &Site, operation: &str, proposal: &str, said: &str) -> Result<Markup> {
    let decided: Decided = (site.daemons)
        .act(
            &calendar_write::CAPABILITY,
            operation,
            json!({"id": proposal}),
        )
        .await?;
    if decided.already == Some(true) {
        return Ok(success("That was decided before. Nothing more was done."));
    }
    // Only now is it known whom the server could not mail.
    let is_written = decided.entry.status.state == ProposalState::Done;
    Ok(html! {
        (success(said))
        @if is_written {
            @for caution in &decided.entry.cautions { (warning(&for_owner(caution))) }
        }
    })
}

/// One that could mail someone is refused, and is then proposed, so that the owner sees whom.
async fn undo_event(site: &Site, change: &str) -> Result<Markup> {
    let undo = |propose: bool| {
        let asked = json!({"change": change, "propose": propose});
        (site.daemons).act::<Outcome>(&calendar_write::CAPABILITY, "undo", asked)
    };
    match undo(false).await {
        Ok(_) => Ok(success(
            "Undone. Your calendar is as it was before that change.",
        )),
        Err(error) if error.code == Code::Denied => undo(true).await.map(|_| {
            html! {
                div.note.warn.split {
                    p { "Not undone yet. This could mail someone, so it waits for your approval." }
                    a.button href="/proposals" { "Review it" }
                }
            }
        }),
        Err(error) => Err(error),
    }
}

async fn undo_mail(site: &Site, change: &str) -> Result<Markup> {
    let undone: Undone = site
        .daemons
        .act(&mail_triage::CAPABILITY, "undo", json!({"change": change}))
        .await?;
    let mut said = format!(
        "{} put back.",
        count(undone.restored.len(), "mail was", "mails were")
    );
    for (reason, why) in [
        (SkipReason::Moved, "moved or deleted since"),
        (SkipReason::Marked, "marked again since"),
        (
            SkipReason::Folder,
            "in or from a folder that is gone or closed",
        ),
    ] {
        let skipped = undone
            .skipped
            .iter()
            .filter(|one| one.reason == reason)
            .count();
        if skipped > 0 {
            said += &format!(" Left alone: {}, {why}.", count(skipped, "mail", "mails"));
        }
    }
    match undone.restored.is_empty() {
        true => Err(Code::Conflict.because(said)),
        false => Ok(success(&said)),
    }
}

/// A stop that a daemon does not see has failed.
async fn switch(site: &Site, stopped: bool) -> Result<Markup> {
    site.stop_file.set(stopped).map_err(|error| {
        let (verb, command) = if stopped {
            ("make", "stop")
        } else {
            ("remove", "resume")
        };
        let path = site.stop_file.path().display();
        Code::Unavailable
            .because(format!("the console cannot {verb} {path}: {error}"))
            .hint(format!(
                "Run `sudo orga {command}`. An operator must let the console write in that folder."
            ))
    })?;
    let mut said = String::from(if stopped {
        "Stopped."
    } else {
        "Agents can write again."
    });
    for (daemon, status) in site.daemons.reader(CONFIRMING_TIME, true).statuses().await {
        let name = daemon.name();
        match status.map(|status| status.stopped) {
            _ if !daemon.writes_to_a_server() => {}
            Ok(sees) if sees == stopped => {}
            Ok(sees) => {
                let state = if sees {
                    "is still stopped"
                } else {
                    "can STILL WRITE"
                };
                return Err((Code::Conflict.because(format!(
                    "{name} {state}: it has another stop file, or cannot see this one"
                )))
                .hint("`sudo orga doctor` says why."));
            }
            Err(_) => said += &format!(" {name} does not answer, and has not confirmed this."),
        }
    }
    Ok(success(&said))
}
