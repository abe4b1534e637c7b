//! `orga instructions`: a page for an agent's prompt or skill file.

use orga_api::status::StatusReply;
use orga_api::{Code, Result};
use orga_client::Offer;
use serde_json::json;

use crate::Context;

const FRONT_MATTER: &str = "\
---
name: orga
description: Read the owner's mail and calendar, draft replies, find free time and change events.
---

";
const OPENING: &str = include_str!("instructions/opening.md");

/// Each worked example, with the capabilities that it needs.
const EXAMPLES: &[(&[&str], &str)] = &[
    (&["mail-read"], include_str!("instructions/triage.md")),
    (
        &["mail-read", "mail-draft"],
        include_str!("instructions/reply.md"),
    ),
    (
        &["mail-read", "mail-triage"],
        include_str!("instructions/tidy-up.md"),
    ),
    (&["calendar"], include_str!("instructions/find-time.md")),
    (
        &["calendar", "calendar-write"],
        include_str!("instructions/change-events.md"),
    ),
    (&["mailbox"], include_str!("instructions/other-agents.md")),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Begin with the front matter of a SKILL.md.
    #[arg(long)]
    skill: bool,
}

/// The page is meant for a file, so it is text there too, unless `--json` is given.
pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let offers = Offer::ask_all()?;
    // The page is saved and used for a long time, so a daemon that did not answer is pointed out.
    if let Some(silent) = offers.iter().find(|offer| offer.status.is_none()) {
        let name = silent.capability.name;
        if offers.iter().all(|offer| offer.status.is_none()) {
            return Err(Code::Unavailable
                .because("no daemon answers, so it is not known what this user may do")
                .hint("Start them, as with `orga serve` or `orga demo`, or set ORGA_SOCKET_DIR to the folder of their sockets."));
        }
        eprintln!(
            "warning: {name} does not answer, so the page may list what this user may not do"
        );
    }
    let front_matter = if arguments.skill { FRONT_MATTER } else { "" };
    let capabilities: String = offers.iter().map(capability).collect();
    let has = |name: &&str| offers.iter().any(|offer| offer.capability.name == *name);
    let examples = EXAMPLES.iter().filter(|(needs, _)| needs.iter().all(has));
    let examples: String = examples.map(|(_, text)| format!("\n{text}")).collect();

    let instructions =
        format!("{front_matter}{OPENING}\n## What you may do\n{capabilities}{examples}");
    let report = json!({"instructions": instructions});
    (context.document_output).report(&report, |page| page.verbatim(instructions.trim_end()))
}

fn capability(offer: &Offer) -> String {
    let Offer { capability, status } = offer;
    let mut text = format!(
        "\n### orga-{}\n\n{}\n\n",
        capability.name, capability.summary
    );
    for definition in capability
        .agents_operations()
        .filter(|one| one.about.name != "status")
    {
        text += &format!(
            "- `{}`: {}\n",
            definition.about.name,
            definition.describe().0
        );
    }
    text + &status.as_ref().map(accounts).unwrap_or_default()
}

/// This is safe in a prompt, since it all comes from the configuration and none from a server.
fn accounts(status: &StatusReply) -> String {
    let lines: String = status
        .accounts
        .iter()
        .map(|account| format!("    {account}\n"))
        .collect();
    if lines.is_empty() {
        return lines;
    }
    format!(
        "\nYour accounts (times are in {}):\n\n{lines}",
        status.timezone
    )
}
