//! The outbox: a review, what was sent, and sequences.

use orga_terminal::Style::{Bad, Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Fit, Line, Page, Table};
use serde_json::Value;

use super::{dotted, if_set, items, mail, plain, text, time, words};

/// The recipients come last, next to the question, where no long text can push them out of sight.
pub fn review(page: &mut Page, reply: &Value) {
    page.quote(text(&reply["body"]));
    for file in items(&reply["attachments"])
        .iter()
        .filter(|file| file["text"].is_string())
    {
        page.gap();
        page.line(
            Faint
                .of("In ")
                .and(Plain, text(&file["name"]))
                .and(Faint, ":"),
        );
        page.quote(text(&file["text"]));
    }
    page.gap();
    let mut fields = vec![
        ("Subject", Strong.of(text(&reply["subject"]))),
        ("From", plain(&reply["from"])),
    ];
    for (label, list) in [("To", "to"), ("Cc", "cc"), ("Bcc", "bcc")] {
        fields.extend(
            items(&reply[list])
                .iter()
                .map(|one| (label, Strong.of(text(one)))),
        );
    }
    fields.push(("Answers", Faint.of(text(&reply["in_reply_to"]))));
    fields.push(("Thread", Faint.of(words(&reply["references"]))));
    fields.extend(mail::attached(reply));
    fields.push(("Hash", Literal.of(text(&reply["hash"]))));
    page.fields(0, fields);
}

pub fn sent(page: &mut Page, reply: &Value) {
    page.line(Good.of("Sent to ").join("", plain(&reply["recipients"])));
    page.fields(2, [("Message-ID", Literal.of(text(&reply["message_id"])))]);
}

pub fn approved(page: &mut Page, reply: &Value) {
    page.line(match reply["executed"] == true {
        true => Good.of("Approved"),
        false => Warning.of("Dry run: it is sound, and was not stored"),
    });
    sequence(page, &reply["sequence"]);
}

pub fn sequences(page: &mut Page, reply: &Value) {
    let all = items(&reply["sequences"]);
    if all.is_empty() {
        page.line("No sequences.");
    }
    all.iter().for_each(|one| sequence(page, one));
    if let Some(tick) = reply.get("last_tick") {
        page.gap();
        let said = dotted([
            time::full(text(&tick["date"])).into(),
            plain(&tick["result"]),
            Warning.of(text(&tick["cause"]["message"])),
        ]);
        page.fields(0, [("Last tick", said)]);
    }
}

fn sequence(page: &mut Page, sequence: &Value) {
    page.gap();
    page.line(dotted([
        Strong.of(text(&sequence["id"])),
        Warning.of(if_set(&sequence["expired"], "expired")),
        Warning.of(if_set(&sequence["follow_ups_only"], "follow-ups only")),
    ]));
    let fields = [
        ("from", time::full(text(&sequence["not_before"])).into()),
        ("until", time::full(text(&sequence["expires"])).into()),
        ("halts", Bad.of(words(&sequence["halts"]))),
    ];
    page.fields(2, fields);
    let columns = [
        ("ROW", Fit::Whole),
        ("STATE", Fit::Whole),
        ("SENT", Fit::Number),
        ("TO", Fit::AtLeast(20)),
        ("BECAUSE OF", Fit::Whole),
    ];
    let rows = items(&sequence["rows"]).iter().map(|row| {
        let sent = format!("{}/{}", row["sent"], row["steps"]);
        [
            plain(&row["id"]),
            state(text(&row["state"])),
            sent.into(),
            plain(&row["to"]),
            Literal.of(text(&row["because_of"])),
        ]
    });
    Table::new(columns, rows).write(page);
}

fn state(name: &str) -> Line {
    match name {
        "pending" | "active" | "completed" => Plain.of(name),
        "replied" => Good.of(name),
        _ => Warning.of(name),
    }
}
