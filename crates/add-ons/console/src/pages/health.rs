//! Whether the daemons, their servers, the sign-ins and the index are well.

use maud::{Markup, html};
use orga_api::mail_read::IndexStatus;
use orga_api::status::StatusReply;
use orga_api::token::GrantStatus;
use orga_api::{Daemon, Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::daemons::Missing;
use crate::html::prose;
use crate::words::{explanation, sentence};

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Level {
    Good,
    #[strum(to_string = "warn")]
    Unknown,
    Warn,
    Bad,
}

struct Finding {
    level: Level,
    topic: String,
    said: String,
}

/// `servers` has, for each daemon that has just asked its server, why there is no answer.
pub(super) fn section(
    statuses: &[(&Daemon, Result<StatusReply, Missing>)],
    servers: &[(&str, Option<&Missing>)],
) -> Markup {
    let mut findings = Vec::new();
    for (daemon, status) in statuses {
        let asked = servers.iter().find(|(name, _)| *name == daemon.name());
        let topic = topic(daemon.name());
        match (status, asked) {
            (Err(missing), _) | (_, Some(&(_, Some(missing)))) => findings.push(match missing {
                Missing::Late => finding(Level::Unknown, topic, "No answer yet.".into()),
                Missing::Failed(error) => failed(topic, error),
            }),
            (Ok(_), Some(_)) => {
                findings.push(finding(Level::Good, topic, "The server answers.".into()))
            }
            (Ok(_), None) => {}
        }
        for account in status.iter().flat_map(|status| &status.accounts) {
            findings.extend(match daemon.name() {
                "mail-read" => index(account),
                "token" => sign_in(account),
                _ => None,
            });
        }
    }
    let has = |level| findings.iter().any(|one| one.level == level);
    let verdict = match (has(Level::Bad), has(Level::Unknown)) {
        (true, _) => "Something needs attention",
        (false, true) => "Still checking",
        (false, false) => "All is well",
    };
    html! {
        section {
            h2 { (verdict) }
            ul.card.rows {
                @for finding in &findings { li { (row(finding)) } }
            }
        }
    }
}

fn row(finding: &Finding) -> Markup {
    html! {
        div.finding.(finding.level.to_string()) {
            strong { (finding.topic) }
            p.faint { (prose(&finding.said)) }
        }
    }
}

fn topic(daemon: &str) -> &str {
    match daemon {
        "mail-read" => "Mail",
        "mail-draft" => "Drafts",
        "mail-triage" => "Tidying mail",
        "calendar" => "Calendars",
        "calendar-write" => "Changing events",
        "token" => "Sign-ins",
        "dispatch" => "Tickets",
        "dispatch-deliver" => "Results of tickets",
        other => other,
    }
}

fn finding(level: Level, topic: &str, said: String) -> Finding {
    Finding {
        level,
        topic: topic.to_owned(),
        said,
    }
}

fn failed(topic: &str, error: &Error) -> Finding {
    finding(Level::Bad, topic, explanation(error))
}

fn index(account: &Value) -> Option<Finding> {
    let index = IndexStatus::deserialize(&account["index"]).ok()?;
    let level = if index.complete && index.paused.is_none() {
        Level::Good
    } else {
        Level::Warn
    };
    Some(finding(
        level,
        &format!("Index of {}", account["name"].as_str()?),
        sentence(&format!("it {index}")),
    ))
}

fn sign_in(account: &Value) -> Option<Finding> {
    let (name, grant) = (
        account["name"].as_str()?,
        GrantStatus::deserialize(account).ok()?,
    );
    let topic = format!("Sign-in {name}");
    Some(match (&grant.failure, grant.signed_in, grant.user) {
        (_, false, _) => finding(
            Level::Bad,
            &topic,
            format!("Nobody is signed in. Run `sudo orga login {name}`."),
        ),
        (Some(error), ..) => failed(&topic, error),
        (None, true, Some(user)) => finding(Level::Good, &topic, format!("Signed in as {user}.")),
        (None, true, None) => finding(Level::Good, &topic, "Signed in.".into()),
    })
}
