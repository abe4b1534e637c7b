//! From a batch's row to the exact bytes of its messages. No I/O.

use lettre::address::Envelope;
use lettre::message::{Mailbox, SinglePart};
use orga_api::outbox::{BatchRow, Step};
use orga_api::value::{Address, invalid};
use orga_api::{Code, Result};
use orga_text::escape_invisible;

use crate::outgoing::Outgoing;
use crate::smtp::path;

/// A row's messages, in the order of its steps.
pub(crate) struct Thread {
    pub(crate) to: Address,
    pub(crate) subject: String,
    pub(crate) message_ids: Vec<String>,
    pub(crate) messages: Vec<Vec<u8>>,
}

impl Thread {
    pub(crate) fn new(from: &Address, row: &BatchRow) -> Result<Self> {
        let subject = row.steps.first().and_then(|step| step.subject.as_deref());
        let mut thread = Self {
            to: row.to.parse::<Address>()?.in_ascii()?,
            subject: subject.unwrap_or_default().to_owned(),
            message_ids: Vec::new(),
            messages: Vec::new(),
        };
        for (number, step) in (1..).zip(row.steps.iter()) {
            let message = check_visible(step).and_then(|()| thread.next(from, step));
            (thread.messages)
                .push(message.map_err(|error| error.within(format!("step {number}")))?);
            thread.message_ids.push(new_message_id(from));
        }
        Ok(thread)
    }

    fn next(&self, from: &Address, step: &Step) -> Result<Vec<u8>> {
        let is_marked =
            (self.subject.get(..3)).is_some_and(|start| start.eq_ignore_ascii_case("re:"));
        let subject = match self.message_ids.is_empty() || is_marked {
            true => self.subject.clone(),
            false => format!("Re: {}", self.subject),
        };
        let failed = |_| Code::Internal.because("the message cannot be composed");
        let mut builder = lettre::Message::builder()
            .envelope(Envelope::new(None, vec![path(&self.to)]).map_err(failed)?)
            .from(Mailbox::new(from.name().map(str::to_owned), path(from)))
            .to(Mailbox::new(None, path(&self.to)))
            .subject(&subject);
        if let Some(parent) = self.message_ids.last() {
            builder = (builder.in_reply_to(parent.clone())).references(self.message_ids.join(" "));
        }
        let text = SinglePart::plain(step.body.to_string());
        let bytes = builder.singlepart(text).map_err(failed)?.formatted();

        if Outgoing::new(&bytes, None)?.subject_and_text()? != (subject, step.body.to_string()) {
            return Err(invalid("a reader would not get these very words")
                .hint("A subject is plain text, with no encoded word (`=?…?=`)."));
        }
        Ok(bytes)
    }
}

/// An owner reads a batch in an editor, where these do not show. Emoji and some scripts need the
/// two joiners and one selector, and those cannot reverse a text.
fn check_visible(step: &Step) -> Result<()> {
    let is_harmless = |c: &char| matches!(c, '\n' | '\t' | '\u{200c}' | '\u{200d}' | '\u{fe0f}');
    for (name, text) in step.texts() {
        let mut shown = (text.chars().filter(|c| !is_harmless(c)))
            .map(|c| escape_invisible(c.encode_utf8(&mut [0; 4])));
        if let Some(escape) = shown.find(|shown| shown.chars().count() > 1) {
            return Err(invalid(format!(
                "the {name} has the invisible character {escape}"
            )));
        }
    }
    Ok(())
}

/// One that says nothing of Orga or this machine.
pub(crate) fn new_message_id(from: &Address) -> String {
    format!("<{}@{}>", uuid::Uuid::new_v4().simple(), from.parts().1)
}
