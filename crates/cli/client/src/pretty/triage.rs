//! Mail that was marked or moved: just now, and in the journal.

use orga_api::mail_triage::{ChangedMail, Marked, Moved, Relocation, SkipReason, Skipped, Undone};
use orga_terminal::Style::{Faint, Good, Literal, Plain, Warning};
use orga_terminal::{Line, Page, shell_word};

use super::{dotted, or_empty, title};

const UNDO: &str = "orga-mail-triage undo --change";

pub fn marked(page: &mut Page, reply: &Marked) {
    page.line(Good.of(format!("Marked {}", mails(reply.marked.len()))));
    unchanged(page, &reply.unchanged, "marked so already");
    undo(page, &reply.change);
}

pub fn moved(page: &mut Page, reply: &Moved) {
    page.line(Good.of(format!("Moved {}", mails(reply.moved.len()))));
    new_refs(page, &reply.moved);
    unchanged(page, &reply.unchanged, "there already");
    undo(page, &reply.change);
}

pub fn undone(page: &mut Page, reply: &Undone) {
    page.line(Good.of(format!("Restored {}", mails(reply.restored.len()))));
    new_refs(page, &reply.restored);
    if !reply.skipped.is_empty() {
        page.line(Warning.of(format!("Left {} alone", mails(reply.skipped.len()))));
    }
    for one in &reply.skipped {
        page.hanging("  ", dotted([Literal.of(&one.reference), why(one).into()]));
    }
    reply.change.iter().for_each(|change| undo(page, change));
}

/// One mail of a change in the journal.
pub fn changed(page: &mut Page, mail: &ChangedMail) {
    let what = match &mail.moved_to {
        Some(target) => format!("{} → {target}", mail.folder),
        None => format!("{} in {}", or_empty(&mail.marked), mail.folder),
    };
    let line = dotted([
        Good.of(what),
        Warning.of(or_empty(&mail.state).replace('_', " ")),
        title(&mail.subject, Plain),
        Faint.of(&mail.from),
    ]);
    page.hanging("    ", line);
}

fn mails(count: usize) -> String {
    format!("{count} mail{}", if count == 1 { "" } else { "s" })
}

fn new_refs(page: &mut Page, moved: &[Relocation]) {
    for one in moved.iter().filter(|one| one.reference != one.new_ref) {
        let old = Faint.of(format!("{} → ", one.reference));
        page.hanging("  ", old.and(Literal, &one.new_ref));
    }
}

fn unchanged(page: &mut Page, refs: &[String], why: &str) {
    for reference in refs {
        page.hanging("  ", dotted([Literal.of(reference), Line::from(why)]));
    }
}

fn why(skipped: &Skipped) -> String {
    let what = match skipped.reason {
        SkipReason::Moved => "moved since",
        SkipReason::Marked => "marked since",
        SkipReason::Folder => "its folder is gone or may not be used",
    };
    match &skipped.change {
        Some(change) => format!("{what}: undo {change} first"),
        None => what.to_owned(),
    }
}

fn undo(page: &mut Page, change: &str) {
    let command = format!("{UNDO} {}", shell_word(change));
    page.fields(2, [("undo", Literal.of(command))]);
}
