//! Drafts.

use orga_api::mail_draft::{Deleted, Draft, DraftId, Drafts, Saved, Shown};
use orga_terminal::Style::{Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Line, Page};

use super::{commas, dotted, if_set, mail, or_empty, remarks, time, title};

/// Without its angle brackets, which a shell would take for redirections.
fn bare(id: &DraftId) -> Line {
    Literal.of(id.trim_matches(['<', '>']))
}

fn revision_in(number: u32, account: &Option<String>) -> Line {
    dotted([format!("revision {number}"), or_empty(account)].map(|text| Faint.of(text)))
}

fn edited(page: &mut Page, id: &DraftId, account: &Option<String>) {
    let note = Warning.of("edited by the owner, and so out of reach");
    page.line(dotted([Faint.of(or_empty(account)), note]));
    page.fields(2, [("id", bare(id))]);
}

pub fn saved(page: &mut Page, reply: &Saved) {
    let outcome = match reply.gone {
        Some(true) => Warning.of("Nothing was saved: this key's draft has been sent or deleted"),
        _ => Good.of("Saved in Drafts, not sent"),
    };
    let revision = revision_in(reply.draft.revision, &reply.account);
    page.line(dotted([outcome, revision]));
    let recipients = commas(reply.recipients.as_deref().unwrap_or_default());
    let new = commas(reply.new_recipients.as_deref().unwrap_or_default());
    let fields = [
        ("to", recipients.into()),
        ("never written to", Warning.of(new)),
        ("id", bare(&reply.draft.id)),
    ];
    page.fields(2, fields);
}

pub fn deleted(page: &mut Page, reply: &Deleted) {
    page.line(Good.of("Deleted the draft ").join("", bare(&reply.id)));
}

pub fn shown(page: &mut Page, reply: &Shown) {
    let (revision, account, draft) = match &reply.draft {
        Draft::Edited { id, account, .. } => return edited(page, id, account),
        Draft::Ours {
            revision,
            account,
            content,
        } => (revision, account, content),
    };
    let mut fields = vec![
        ("Subject", Strong.of(&draft.subject)),
        ("From", draft.from.to_string().into()),
        ("To", commas(&draft.to).into()),
        ("Cc", commas(&draft.cc).into()),
        ("Bcc", commas(&draft.bcc).into()),
        ("Answers", Faint.of(or_empty(&draft.in_reply_to))),
        ("Id", bare(&revision.id)),
        ("Draft", revision_in(revision.revision, account)),
        ("Body", Faint.of(if_set(draft.markdown, "Markdown"))),
    ];
    fields.extend(draft.attachments.iter().map(|one| {
        let (media_type, size) = (or_empty(&one.media_type), one.size as u64);
        ("Attached", mail::file(&one.name, &media_type, Some(size)))
    }));
    page.fields(0, fields);
    let texts = [
        Some(&draft.body),
        draft.signature.as_ref(),
        draft.quoted.as_ref(),
    ];
    let texts = texts.into_iter().flatten().map(|text| text.trim_end());
    page.quote(&Vec::from_iter(texts).join("\n\n"));
    if let Some(offset) = draft.next_offset {
        remarks::more_with(page, &format!("--offset {offset}"));
    }
}

/// This is no table, since an id alone takes most of a line.
pub fn list(page: &mut Page, reply: &Drafts) {
    if reply.drafts.is_empty() {
        page.line("No drafts.");
    }
    for draft in &reply.drafts {
        page.gap();
        match draft {
            Draft::Edited { id, account, .. } => edited(page, id, account),
            Draft::Ours {
                revision,
                account,
                content,
            } => {
                let subject = title(&content.subject, Strong);
                page.line(dotted([subject, revision_in(revision.revision, account)]));
                let fields = [
                    ("to", Plain.of(commas(&content.to))),
                    ("date", time::full(&content.date).into()),
                    ("id", bare(&revision.id)),
                ];
                page.fields(2, fields);
            }
        }
    }
}
