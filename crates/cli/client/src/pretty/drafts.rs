//! Drafts.

use orga_terminal::Style::{Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Line, Page};
use serde_json::Value;

use super::{dotted, if_set, items, mail, plain, text, time, title, words};

const EDITED: &str = "edited by the owner, and so out of reach";

/// Without its brackets, which a shell would take for redirections.
fn id(draft: &Value) -> Line {
    Literal.of(text(&draft["id"]).trim_matches(['<', '>']))
}

fn revision(draft: &Value) -> Line {
    let number = draft["revision"].as_u64();
    dotted([
        Faint.of(number
            .map(|number| format!("revision {number}"))
            .unwrap_or_default()),
        Faint.of(text(&draft["account"])),
        Warning.of(if_set(&draft["edited_by_owner"], EDITED)),
    ])
}

pub fn saved(page: &mut Page, reply: &Value) {
    let draft = &reply["draft"];
    page.line(
        Good.of("Saved in Drafts, not sent")
            .join(" · ", revision(draft)),
    );
    page.fields(2, [("id", id(draft))]);
}

pub fn deleted(page: &mut Page, reply: &Value) {
    page.line(Good.of("Deleted the draft ").join("", id(reply)));
}

pub fn shown(page: &mut Page, reply: &Value) {
    let draft = &reply["draft"];
    let mut fields = vec![
        ("Subject", Strong.of(text(&draft["subject"]))),
        ("From", plain(&draft["from"])),
        ("To", plain(&draft["to"])),
        ("Cc", plain(&draft["cc"])),
        ("Bcc", plain(&draft["bcc"])),
        ("Answers", Faint.of(text(&draft["in_reply_to"]))),
        ("Id", id(draft)),
        ("Draft", revision(draft)),
    ];
    fields.extend(mail::attached(draft));
    page.fields(0, fields);
    let body = text(&draft["body"]).trim_end();
    page.quote(&format!("{body}\n\n{}", text(&draft["quoted"])));
}

/// Not a table: an id alone takes most of a line.
pub fn list(page: &mut Page, reply: &Value) {
    let drafts = items(&reply["drafts"]);
    if drafts.is_empty() {
        page.line("No drafts.");
    }
    for draft in drafts {
        page.gap();
        if draft["edited_by_owner"] == true {
            page.line(revision(draft));
        } else {
            page.line(title(&draft["subject"], Strong).join(" · ", revision(draft)));
        }
        let fields = [
            ("to", Plain.of(words(&draft["to"]))),
            ("date", time::full(text(&draft["date"])).into()),
            ("id", id(draft)),
        ];
        page.fields(2, fields);
    }
}
