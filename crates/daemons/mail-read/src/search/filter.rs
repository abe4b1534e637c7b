//! Which of a search's candidates are kept.

use std::cell::RefCell;
use std::collections::HashSet;

use jiff::{Timestamp, ZonedDateTime};
use orga_api::Result;
use orga_api::mail_read::Search;
use orga_api::value::{PastTime, invalid};
use orga_daemon::Call;
use orga_imap::Flags;
use orga_mime::Entity;
use orga_screen::Mail;
use orga_text::plain_line;

use super::criteria::Criteria;
use crate::index::grams::{Field, Mark, Query};
use crate::index::{self, conversations};
use crate::judging::Depth;
use crate::location::Location;
use crate::reference::Ref;
use crate::screened::Screened;
use crate::text::{contains, fold};

/// A warning names so many messages.
const MAX_NAMED: usize = 10;

const IN_MAIL: &[Field] = &[
    Field::Subject,
    Field::Sender,
    Field::Recipients,
    Field::Body,
];
const ANYWHERE: &[Field] = &[
    Field::Subject,
    Field::Sender,
    Field::Recipients,
    Field::Body,
    Field::Documents,
];

pub(crate) struct Filter {
    /// What the server is asked for.
    pub(super) criteria: Criteria,
    /// What the index is asked for.
    pub(super) query: Query,
    since: Option<Timestamp>,
    before: Option<Timestamp>,
    terms: Vec<Term>,
    unread: bool,
    unanswered: bool,
    flagged: bool,
    has_attachment: bool,
    bulk: bool,
    no_bulk: bool,
    /// Only the last message of each conversation.
    only_last: bool,
    /// Held mail and Junk can be an answer to the owner, but must not hide a question.
    counts_suspects: bool,
    /// Set to keep only held mail, and these messages, which have a held attachment.
    pub(super) only_held: Option<HashSet<Ref>>,
    /// The messages that may have the missing words in an attachment that the index lacks.
    undecided: RefCell<Vec<Ref>>,
}

/// A folded text, and the fields of which one must have it.
#[derive(Clone)]
struct Term {
    fields: &'static [Field],
    text: String,
}

impl Filter {
    pub(crate) fn new(asked: &Search, now: &ZonedDateTime) -> Result<Self> {
        let instant =
            |time: Option<PastTime>| time.map(|time| Ok(time.0.instant(now)?.timestamp()));
        let since: Option<Timestamp> = instant(asked.since).transpose()?;
        let before: Option<Timestamp> = instant(asked.before).transpose()?;
        if since
            .zip(before)
            .is_some_and(|(since, before)| since >= before)
        {
            return Err(invalid("--since must be earlier than --before"));
        }
        if asked.needs_reply && asked.awaiting_reply {
            return Err(invalid("give --needs-reply or --awaiting-reply, not both"));
        }
        if asked.bulk && asked.no_bulk {
            return Err(invalid("give --bulk or --no-bulk, not both"));
        }
        let phrases: [(&[Field], _); 4] = [
            (&[Field::Sender], &asked.from),
            (&[Field::Recipients], &asked.to),
            (&[Field::Subject], &asked.subject),
            (IN_MAIL, &asked.text),
        ];
        let phrases = phrases
            .into_iter()
            .filter_map(|(fields, term)| Some((fields, term.as_deref()?)));
        let words = asked
            .words
            .iter()
            .flat_map(|words| words.split_whitespace());
        let terms = phrases.chain(words.map(|word| (ANYWHERE, word)));
        let terms = Vec::from_iter(terms.map(|(fields, text)| Term {
            fields,
            text: fold(&plain_line(text)),
        }));

        let mut query = Query::default();
        terms
            .iter()
            .for_each(|term| query.require(term.fields, &term.text));
        query.require_if(asked.has_attachment, Mark::HasAttachment);
        query.require_if(asked.bulk, Mark::Bulk);
        query.require_if(asked.no_bulk, Mark::NoBulk);
        query.require_if(asked.needs_reply, Mark::ToOwner);
        query.require_if(asked.awaiting_reply, Mark::ByOwner);
        Ok(Self {
            criteria: Criteria::new(asked, since, before),
            query,
            since,
            before,
            terms,
            unread: asked.unread,
            unanswered: asked.unanswered || asked.needs_reply,
            flagged: asked.flagged,
            has_attachment: asked.has_attachment,
            bulk: asked.bulk,
            no_bulk: asked.no_bulk,
            only_last: asked.needs_reply || asked.awaiting_reply,
            counts_suspects: asked.awaiting_reply,
            only_held: None,
            undecided: RefCell::default(),
        })
    }

    /// Keeps only held mail, judged on all of its text, and the messages in `also`.
    pub(crate) fn only_held(mut self, also: HashSet<Ref>) -> Self {
        self.query.require_if(true, Mark::Held);
        self.only_held = Some(also);
        self
    }

    /// Whether it asks for this very message, which no copy can then stand for.
    pub(super) fn names(&self, location: &Location<'_>) -> bool {
        (self.only_held.as_ref()).is_some_and(|also| also.contains(&location.reference()))
    }

    /// Whether the server cannot answer it.
    pub(super) fn needs_index(&self) -> bool {
        self.only_last || self.looks_in(Field::Documents)
    }

    pub(super) fn needs_conversations(&self) -> bool {
        self.only_last
    }

    fn looks_in(&self, field: Field) -> bool {
        self.terms.iter().any(|term| term.fields.contains(&field))
    }

    pub(super) fn depth(&self) -> Depth {
        match self.only_held.is_some() || self.looks_in(Field::Body) {
            true => Depth::Whole,
            false => Depth::Summary,
        }
    }

    /// Whether many of the server's newest hits can be ruled out without their content.
    pub(super) fn can_prefilter(&self) -> bool {
        self.before.is_some() || self.has_attachment
    }

    pub(super) fn needs_structure(&self) -> bool {
        self.has_attachment
    }

    pub(super) fn allows(&self, flags: Flags) -> bool {
        let is_unwanted = self.unread && flags.seen
            || self.unanswered && flags.answered
            || self.flagged && !flags.flagged;
        !flags.deleted && !is_unwanted
    }

    /// False only for what [`Self::keeps`] would drop.
    pub(super) fn may_keep(&self, arrived: Timestamp, structure: Option<&Entity>) -> bool {
        self.since.is_none_or(|since| since <= arrived)
            && self.before.is_none_or(|before| arrived < before)
            && (!self.has_attachment || structure.is_none_or(may_have_attachment))
    }

    /// Whether the name of one of a message's parts has the text that is searched for, or a signed
    /// envelope may have it, into which the server cannot look.
    pub(super) fn is_in_file_name(&self, structure: &Entity) -> bool {
        let mut names = structure
            .leaves()
            .into_iter()
            .filter_map(|(_, part)| part.file_name());
        let term = self.terms.iter().find(|term| term.fields == IN_MAIL);
        structure.is_signed_envelope()
            || names.any(|name| term.is_some_and(|term| contains(&name, &term.text)))
    }

    /// Leaves out the messages that someone has written after, if it asks for that.
    pub(super) async fn keep_unanswered<'a>(
        &self,
        call: &Call,
        candidates: Vec<Location<'a>>,
    ) -> Result<Vec<Location<'a>>> {
        if !self.only_last {
            return Ok(candidates);
        }
        let (mut kept, counts_suspects) = (Vec::new(), self.counts_suspects);
        for same in candidates.chunk_by(|one, other| one.folder == other.folder) {
            let folder = same[0].folder.indexed().ok_or_else(index::lost)?;
            let keys = Vec::from_iter(same.iter().map(|one| (folder.id, one.uid)));
            let ask = move |db: &_| {
                keys.iter()
                    .map(|key| conversations::is_last(db, *key, counts_suspects))
                    .collect()
            };
            let are_last: Vec<bool> = folder
                .database
                .run(call, ask)
                .await
                .ok_or_else(index::lost)?;
            kept.extend(
                same.iter()
                    .zip(are_last)
                    .filter(|pair| pair.1)
                    .map(|pair| pair.0.clone()),
            );
        }
        Ok(kept)
    }

    /// A term counts only where the caller would see it. Otherwise a search would give hidden and
    /// held text away, word by word.
    pub(super) async fn keeps(&self, call: &Call, hit: &Screened<'_>) -> Result<bool> {
        if !self.allows(hit.flags) || !self.may_keep(hit.fingerprint.arrived, None) {
            return Ok(false);
        }
        let Some(mail) = hit.mail() else {
            let domain = format!(
                "@{}",
                hit.facts.sender_domain.as_deref().unwrap_or_default()
            );
            let is_in_domain =
                |term: &Term| term.fields == [Field::Sender] && domain.contains(&term.text);
            return Ok(!self.has_attachment
                && !self.bulk
                && !self.only_last
                && self.terms.iter().all(is_in_domain));
        };
        let has_held_attachment = self.names(hit.location()) && !hit.context.released;
        if self.only_held.is_some() && !has_held_attachment
            || self.has_attachment && mail.attachments.iter().all(|one| one.is_incidental)
            || self.bulk && !mail.bulk
            || self.no_bulk && mail.bulk
        {
            return Ok(false);
        }
        let terms = self.terms.clone();
        let missing = hit.compute(call, move |mail| missing_terms(mail, terms));
        let missing = missing.await?.unwrap_or_default();
        if missing.iter().any(|term| term.fields != ANYWHERE) {
            return Ok(false);
        }
        let is_hit = are_in_documents(call, hit, mail, missing).await?;
        if !is_hit && hit.kept.as_ref().is_some_and(|kept| kept.is_partly_read) {
            self.undecided.borrow_mut().push(hit.location().reference());
        }
        Ok(is_hit)
    }

    /// Names the messages that [`Self::keeps`] dropped without having all their attachments.
    pub(super) fn warning(&self) -> Option<String> {
        let undecided = self.undecided.borrow();
        let named = undecided.iter().take(MAX_NAMED).map(Ref::to_string);
        let named = Vec::from_iter(named).join(", ");
        let others = match undecided.len().saturating_sub(MAX_NAMED) {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        (!undecided.is_empty()).then(|| {
            format!("Not all attachments of {named}{others} were searched. Open them to be sure.")
        })
    }
}

fn missing_terms(mail: &Mail, mut terms: Vec<Term>) -> Vec<Term> {
    terms.retain(|term| {
        let mut texts = term.fields.iter().flat_map(|field| field.texts(mail));
        !texts.any(|text| contains(text, &term.text))
    });
    terms
}

async fn are_in_documents(
    call: &Call,
    hit: &Screened<'_>,
    mail: &Mail,
    mut terms: Vec<Term>,
) -> Result<bool> {
    let mut parts = Vec::from_iter(mail.attachments.iter().map(|one| one.part.clone()));
    while let Some(part) = parts.pop().filter(|_| !terms.is_empty()) {
        let document = hit
            .kept_document(call, &part)
            .await
            .ok_or_else(index::lost)?;
        if let Some(mut document) = document.and_then(|verdict| verdict.shown()) {
            parts.extend(document.parts.iter().flatten().map(|one| one.part.clone()));
            let mask = hit.document_mask();
            let without_found = move || {
                mask(&mut document);
                terms.retain(|term| !contains(&document.text, &term.text));
                terms
            };
            terms = call.compute(without_found).await?;
        }
    }
    Ok(terms.is_empty())
}

fn may_have_attachment(part: &Entity) -> bool {
    if !part.children.is_empty() {
        return part.children.iter().any(may_have_attachment);
    }
    let mut parameters = part.parameters.iter().chain(&part.disposition_parameters);
    !matches!(&*part.media_type, "text/plain" | "text/html")
        || part.disposition.as_deref() == Some("attachment")
        || parameters.any(|(name, _)| name.contains("name"))
}
