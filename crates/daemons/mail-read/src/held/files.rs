//! The held attachments of a message, for its owner. A release frees all of them, also those that
//! no agent has asked for yet.

use std::collections::HashSet;

use orga_api::Result;
use orga_daemon::Call;
use orga_extract_protocol::Job;
use orga_screen::{Context, Document, Verdict};

use super::MAX_CHARS;
use crate::document::{self, Documents, path_within};
use crate::screened::Opened;
use crate::store::HeldAttachment;

/// The most attachments of one message that are read to show it.
const MAX_FILES: usize = 20;

/// Adds to `text` what a release would show of each, and says whether it has looked at all files.
pub(super) async fn add_held(
    call: &Call,
    message: &Opened<'_>,
    noted: Option<&HeldAttachment>,
    text: &mut String,
) -> Result<bool> {
    let read = async |number: &str, job: &Job, released| {
        let context = Context {
            released,
            ..message.context
        };
        document::read(call, &message.stored, number, job.clone(), context).await
    };
    let jobs = jobs(message, noted);
    let (mut is_whole, mut shown) = (jobs.len() <= MAX_FILES, HashSet::new());
    for (number, job) in jobs.iter().take(MAX_FILES) {
        let judged = read(number, job, false).await?;
        is_whole &= *job != Job::ReadAll || judged.has_every_file();
        let held = judged.verdicts().filter(|(_, one)| one.content().is_none());
        let held = Vec::from_iter(held.map(|(part, _)| part));
        if held.is_empty() {
            continue;
        }
        let released = read(number, job, true).await?;
        for (part, verdict) in released.verdicts() {
            let is_freed = held.iter().any(|held| path_within(held, part).is_some());
            if is_freed && shown.insert(part.clone()) {
                *text += &section(&released, part, verdict);
            }
            if text.len() > 4 * MAX_CHARS {
                return Ok(false);
            }
        }
    }
    Ok(is_whole)
}

/// The file that an agent was refused comes first and alone, since its archive may be too large to
/// read whole.
fn jobs(message: &Opened<'_>, noted: Option<&HeldAttachment>) -> Vec<(String, Job)> {
    let leaves = message.stored.message.root.leaves();
    let refused = leaves.iter().filter_map(|(number, _)| {
        Some((
            number.clone(),
            Job::Read(path_within(number, &noted?.part)?),
        ))
    });
    let files = leaves.iter().filter(|(_, entity)| {
        let is_file = entity.file_name().is_some() || document::needs_worker(entity);
        is_file && document::may_have_text(entity)
    });
    let files = files.map(|(number, _)| (number.clone(), Job::ReadAll));
    refused.chain(files).collect()
}

/// A file's text, after its name if it is in an archive.
fn section(documents: &Documents, part: &str, verdict: &Verdict<Document>) -> String {
    let mut listed = documents.listed_files();
    let name = listed.find_map(|file| file.name.as_deref().filter(|_| file.part == part));
    let lines = name
        .into_iter()
        .chain(verdict.content().map(|file| &*file.text));
    format!(
        "[The held attachment {part}]\n{}\n\n",
        Vec::from_iter(lines).join("\n")
    )
}
