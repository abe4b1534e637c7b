//! The outbox: a review, what was sent, and sequences.

use orga_api::outbox::{
    Approved, Reviewed, ReviewedHtml, RowState, Sent, SequenceStatus, Sequences,
};
use orga_terminal::Style::{Bad, Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Fit, Line, Page, Table};

use super::{commas, dotted, if_set, mail, or_empty, time, wire_name};

/// The recipients come last, next to the question, where no long text can push them out of sight.
pub fn review(page: &mut Page, draft: &Reviewed) {
    page.quote(&draft.body);
    if let Some(html) = &draft.html {
        html_part(page, html);
    }
    for file in &draft.attachments {
        if let Some(text) = &file.text {
            page.gap();
            page.line(Faint.of("In ").and(Plain, &file.name).and(Faint, ":"));
            page.quote(text);
        }
    }
    page.gap();
    let mut fields = vec![
        ("Subject", Strong.of(&draft.subject)),
        ("From", Plain.of(&draft.from)),
    ];
    for (label, recipients) in [("To", &draft.to), ("Cc", &draft.cc), ("Bcc", &draft.bcc)] {
        fields.extend(recipients.iter().map(|one| (label, Strong.of(one))));
    }
    fields.push(("Answers", Faint.of(or_empty(&draft.in_reply_to))));
    fields.push(("Thread", Faint.of(commas(&draft.references))));
    fields.extend(draft.attachments.iter().map(|one| {
        let size = Some(one.size as u64);
        let label = if one.inline { "Inline" } else { "Attached" };
        (label, mail::file(&one.name, &one.media_type, size))
    }));
    fields.push(("Hash", Literal.of(&draft.hash)));
    page.fields(0, fields);
}

fn html_part(page: &mut Page, html: &ReviewedHtml) {
    page.gap();
    page.line(Faint.of("In the HTML part, which most readers see instead:"));
    page.quote(&html.text);
    let links = html.links.iter().map(|link| {
        let target = Literal.of(&link.url);
        ("Link", target.join("  ", Faint.of(&link.text)))
    });
    let pictures = html.remote_pictures.iter();
    page.fields(
        0,
        links.chain(pictures.map(|url| ("Loads", Literal.of(url)))),
    );
}

pub fn sent(page: &mut Page, reply: &Sent) {
    page.line(Good.of("Sent to ").and(Plain, commas(&reply.recipients)));
    page.fields(2, [("Message-ID", Literal.of(&reply.message_id))]);
}

pub fn approved(page: &mut Page, reply: &Approved) {
    page.line(match reply.executed {
        true => Good.of("Approved"),
        false => Warning.of("Dry run: it is valid, and was not stored"),
    });
    sequence(page, &reply.sequence);
}

pub fn sequences(page: &mut Page, reply: &Sequences) {
    if reply.sequences.is_empty() {
        page.line("No sequences.");
    }
    reply.sequences.iter().for_each(|one| sequence(page, one));
    if let Some(tick) = &reply.last_tick {
        page.gap();
        let outcome = dotted([
            time::full(&tick.date).into(),
            wire_name(tick.result).into(),
            Warning.of(or_empty(&tick.cause)),
        ]);
        page.fields(0, [("Last tick", outcome)]);
    }
}

fn sequence(page: &mut Page, sequence: &SequenceStatus) {
    page.gap();
    page.line(dotted([
        Strong.of(&*sequence.id),
        Warning.of(if_set(sequence.expired, "expired")),
        Warning.of(if_set(sequence.follow_ups_only, "follow-ups only")),
    ]));
    let fields = [
        ("from", time::full(&sequence.not_before).into()),
        ("until", time::full(&sequence.expires).into()),
        ("halts", Bad.of(commas(&sequence.halts))),
    ];
    page.fields(2, fields);
    let columns = [
        ("ROW", Fit::Whole),
        ("STATE", Fit::Whole),
        ("SENT", Fit::Number),
        ("TO", Fit::AtLeast(20)),
        ("BECAUSE OF", Fit::Whole),
    ];
    let rows = sequence.rows.iter().map(|row| {
        [
            Plain.of(&*row.id),
            state(row.state),
            format!("{}/{}", row.sent, row.steps).into(),
            Plain.of(&row.to),
            Literal.of(or_empty(&row.because_of)),
        ]
    });
    Table::new(columns, rows).write(page);
}

fn state(state: RowState) -> Line {
    let style = match state {
        RowState::Pending | RowState::Active | RowState::Completed => Plain,
        RowState::Replied => Good,
        _ => Warning,
    };
    style.of(wire_name(state))
}
