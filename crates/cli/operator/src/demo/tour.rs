//! The tour: real calls of the real clients, each shown with its answer.

use std::process::Stdio;

use orga_api::{Code, Result};
use orga_client::help::continued;
use orga_terminal::{Line, Page, Style};
use serde::Serialize;
use serde_json::{Value, json};

use super::Stage;
use super::samples::{self, PRIVATE, WORK};
use crate::output::{Output, shell_word};
use crate::signals::{self, Signals};
use crate::{daemons, relay, unavailable};

const OPENING: &str = "Orga is running against a private Dovecot and Radicale, with the mail and \
    calendar of Robin, a made-up designer. The commands are an agent's, and none has a password. \
    An agent gets one line of JSON; --pretty is for you.";

const CLOSING: &str = "That was all thrown away again. To look around, or to let your agent:";

struct Step {
    about: &'static str,
    client: &'static str,
    arguments: Vec<String>,
    refusal: Option<Code>,
}

#[derive(Serialize)]
struct Taken {
    about: &'static str,
    command: String,
    reply: Value,
}

/// Gives the tour, and the exit status. A step with an unexpected outcome fails it.
pub fn give(stage: &Stage, output: Output, signals: &mut Signals) -> Result<u8> {
    output.narrate(|page| page.line(OPENING))?;
    let mut all = Vec::new();
    for step in steps(stage)? {
        if let Some(signal) = signals.received() {
            return Ok(signals::exit_status(signal));
        }
        let taken = step.take(stage)?;
        output.narrate(|page| step.write(page, &taken))?;
        all.push(taken);
    }
    output.report(&json!({"steps": all}), |page| {
        page.unbroken("");
        page.line(Line::from(CLOSING).join(" ", Style::Literal.of("orga demo -- bash")));
    })?;
    Ok(0)
}

fn steps(stage: &Stage) -> Result<Vec<Step>> {
    // A search by sender would not find a mail that is held.
    let [request, injection] = &found::<2>(stage, &["search", "--limit", "2"])?;
    let [invoice] = &found::<1>(stage, &["search", "--from", "office@druckhaus-ost"])?;
    let [newsletter] = &found::<1>(stage, &["search", "--from", "typenotes"])?;
    let day = samples::working_day(&stage.now, 2);
    let start = &format!("{day} 14:00");
    let answer = &format!("{} at 14:00 suits me. See you then!", day.strftime("%A"));
    let summary = "Catalogue proofs with Dana";
    Ok(vec![
        Step::new(
            "What is new? Looking marks nothing as read.",
            "orga-mail-read",
            &["search", "--unread", "--limit", "3"],
        ),
        Step::new(
            "Dana would like to meet.",
            "orga-mail-read",
            &["show", request],
        ),
        Step::new(
            "This mail gives orders to an AI. It is held: the agent sees none of its words.",
            "orga-mail-read",
            &["show", injection],
        ),
        Step::new(
            "What is planned until then? A series comes as its occurrences.",
            "orga-calendar",
            &[
                "events",
                "--start",
                "tomorrow",
                "--end",
                &format!("{day} 18:00"),
            ],
        ),
        Step::new(
            "The reply goes into Robin's Drafts folder. Only Robin can send it.",
            "orga-mail-draft",
            &["create", "--reply", request, "--body", answer],
        ),
        Step::new(
            "The meeting goes into the calendar. Each change can be undone for 30 days.",
            "orga-calendar-write",
            &[
                "create",
                "--collection",
                WORK,
                "--summary",
                summary,
                "--start",
                start,
            ],
        ),
        Step::new(
            "Inviting guests would send mail, so it waits for Robin's approval.",
            "orga-calendar-write",
            &[
                "create",
                "--collection",
                WORK,
                "--summary",
                "Bread labels",
                "--start",
                &format!("{day} 17:00"),
                "--guest",
                "jonas@kornblume.example",
                "--propose",
            ],
        ),
        Step::new(
            "Who has yet to answer Robin?",
            "orga-mail-read",
            &["search", "--awaiting-reply"],
        ),
        Step::new(
            "This invoice is a spreadsheet. PDF, Word and zip files are read too.",
            "orga-mail-read",
            &["attachment", invoice, "2"],
        ),
        Step::new(
            "A newsletter is archived. That can be undone too, and nothing can be deleted.",
            "orga-mail-triage",
            &["archive", newsletter],
        ),
        Step {
            refusal: Some(Code::Denied),
            ..Step::new(
                "Robin's private calendar is not for agents.",
                "orga-calendar",
                &["events", "--collection", PRIVATE],
            )
        },
    ])
}

/// The refs of the `N` mails that a search finds.
fn found<const N: usize>(stage: &Stage, search: &[&str]) -> Result<[String; N]> {
    let reply = Step::new("", "orga-mail-read", search).take(stage)?.reply;
    let messages = reply["messages"].as_array().into_iter().flatten();
    let refs = messages.filter_map(|message| message["ref"].as_str().map(str::to_owned));
    <[String; N]>::try_from(Vec::from_iter(refs))
        .map_err(|_| Code::Internal.because("the sample mail is missing"))
}

impl Step {
    fn new(about: &'static str, client: &'static str, arguments: &[&str]) -> Self {
        Self {
            about,
            client,
            arguments: arguments.iter().map(ToString::to_string).collect(),
            refusal: None,
        }
    }

    fn take(&self, stage: &Stage) -> Result<Taken> {
        let words: Vec<_> = self.arguments.iter().map(|word| shell_word(word)).collect();
        let command = format!("{} {}", self.client, words.join(" "));
        let mut client = stage.command(daemons::program(self.client)?);
        let done = client
            .args(&self.arguments)
            .stdin(Stdio::null())
            .output()
            .map_err(unavailable)?;

        let printed = String::from_utf8_lossy(&[done.stdout, done.stderr].concat())
            .trim_end()
            .to_owned();
        if done.status.code() != Some(self.refusal.map_or(0, Code::exit_status).into()) {
            return Err(Code::Internal.because(format!(
                "`{command}` went wrong ({}): {printed}",
                done.status
            )));
        }
        let reply = serde_json::from_str(&printed).unwrap_or(Value::String(printed));
        Ok(Taken {
            about: self.about,
            command,
            reply,
        })
    }

    /// The clients' own code draws the reply here, since a client behind a pipe has no colours.
    fn write(&self, page: &mut Page, taken: &Taken) {
        page.unbroken("");
        page.hanging(Style::Good.of("# "), Style::Good.of(self.about));
        let room = page.width().saturating_sub(r"$  \".len());
        let command = continued(&format!("{} --pretty", taken.command), room);
        for (index, line) in command.lines().enumerate() {
            let prompt = if index == 0 { "$ " } else { "  " };
            page.unbroken(Line::from(prompt).and(Style::Strong, line));
        }
        match serde_json::from_value(taken.reply["error"].clone()) {
            Ok(error) => orga_client::pretty::failure(page, &error),
            Err(_) => {
                let capability = self.client.trim_start_matches("orga-");
                relay::show(page, capability, &self.arguments[0], &taken.reply);
            }
        }
    }
}
