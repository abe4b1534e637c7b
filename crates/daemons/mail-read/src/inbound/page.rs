//! Paging through the mail of all folders. Any message may be an opt-out, so the cursor never
//! passes one that was not read, and there is no last page while a folder cannot be read.

use std::collections::BTreeMap;

use orga_api::outbox::neighbours::{Arrival, Arrivals};
use orga_api::{Code, Error, MIB, Result};
use orga_daemon::Call;
use orga_imap::{Criterion, Pipeline, Replies, UidSet};

use super::{PAGE, describe, is_for_sent_or_copies, placed};
use crate::arrival;
use crate::daemon::MailRead;
use crate::folder::{AllowedFolder, run_pipelines};
use crate::location::Location;
use crate::provenance::is_from_owner;
use crate::reference::Ref;
use crate::stored::{self, Stored};

/// A page ends with the message that takes its download past this, so that it is done in time.
const PAGE_BYTES: usize = 8 * MIB;

/// The next page of the mail that meets `criterion`. The cursor has a mark for each folder: the
/// ref of the first message that is still to be read, or that its next message would have.
pub(super) async fn read(
    daemon: &MailRead,
    call: &Call,
    folders: &[AllowedFolder<'_>],
    criterion: &Criterion,
    cursor: Option<&str>,
) -> Result<Arrivals> {
    let marks = cursor.unwrap_or_default().split_whitespace();
    let marks = marks.map(str::parse).collect::<Result<Vec<Ref>>>()?;
    let mark = |folder: &AllowedFolder<'_>| marks.iter().copied().find(|mark| mark.is_in(folder));
    let (quiet, folders): (Vec<_>, Vec<_>) =
        (folders.iter()).partition(|folder| has_nothing_after(folder, mark(folder)));
    let searches =
        (folders.iter()).map(|&folder| (folder, search(folder, criterion, mark(folder))));

    let (mut page, mut failure) = (Page::default(), None);
    let next_marks = quiet.into_iter().filter_map(mark);
    let mut next_marks = Vec::from_iter(next_marks.map(|mark| mark.to_string()));
    for (folder, outcome) in folders.iter().zip(run_pipelines(searches.collect()).await?) {
        let next_mark = match outcome {
            Ok(replies) => page.add(daemon, call, folder, mark(folder), &replies).await,
            Err(error) => Err(error),
        };
        let next_mark = next_mark.unwrap_or_else(|error| {
            failure.get_or_insert(unreadable(folder, error));
            mark(folder)
        });
        next_marks.extend(next_mark.map(|mark| mark.to_string()));
    }
    match failure {
        // What the other folders have comes first, since the owner may soon delete it.
        Some(error) if page.count == 0 && !page.more => Err(error),
        _ => Ok(Arrivals {
            messages: page.messages,
            cursor: next_marks.join(" ").parse().ok(),
            more: page.more || failure.is_some(),
        }),
    }
}

fn has_nothing_after(folder: &AllowedFolder<'_>, mark: Option<Ref>) -> bool {
    (folder.indexed().zip(mark))
        .is_some_and(|(now, mark)| (now.validity, now.uid_next) == (mark.validity, mark.uid))
}

fn search<'f>(
    folder: &'f AllowedFolder<'_>,
    criterion: &Criterion,
    mark: Option<Ref>,
) -> Pipeline<'f> {
    let criteria = match (criterion, mark) {
        (_, None) => vec![criterion.clone()],
        // A message that is moved here keeps its old date.
        (Criterion::Since(_), Some(mark)) => vec![Criterion::Uids(UidSet::from(mark.uid))],
        (_, Some(mark)) => vec![criterion.clone(), Criterion::Uids(UidSet::from(mark.uid))],
    };
    folder.pipeline().search(criteria).including_deleted()
}

#[derive(Default)]
struct Page {
    messages: Vec<Arrival>,
    /// How many messages were read, with those of the owner's that were then left out.
    count: usize,
    bytes: usize,
    more: bool,
}

impl Page {
    /// Adds as many of a folder's hits as there is room for, and gives its next mark.
    async fn add(
        &mut self,
        daemon: &MailRead,
        call: &Call,
        folder: &AllowedFolder<'_>,
        mark: Option<Ref>,
        replies: &Replies,
    ) -> Result<Option<Ref>> {
        if mark.is_some_and(|mark| was_renumbered(mark, replies)) {
            // With no mark, the next page reads it from the start.
            self.more = true;
            return Ok(None);
        }
        let first = mark.map_or(1, |mark| mark.uid);
        let unread = || Location::hits(folder, replies).filter(|hit| hit.uid >= first);
        let mut wanted = Vec::from_iter(unread().take(PAGE - self.count));
        let past_page = unread().nth(wanted.len());
        let mut arrivals = recall(daemon, call, &wanted).await?;
        wanted.retain(|one| !arrivals.contains_key(&one.uid));
        let (fetched, bytes) = self.fetch(&wanted).await?;
        let left_over = (wanted.get(fetched.len()).or(past_page.as_ref())).map(|hit| hit.uid);
        arrivals.retain(|uid, _| left_over.is_none_or(|left_over| *uid < left_over));
        let count = arrivals.len() + fetched.len();

        let received = fetched.into_iter().filter_map(unless_owners).collect();
        let described = describe(daemon, call, received).await?.into_iter();
        arrivals.extend(described.map(|(uid, arrival)| (uid, Some(arrival))));
        self.messages.extend(arrivals.into_values().flatten());
        self.count += count;
        self.bytes = bytes;

        self.more |= left_over.is_some();
        let past_hits = replies.hits.last().map_or(1, |uid| uid.saturating_add(1));
        let next = left_over.unwrap_or(replies.uid_next.max(past_hits).max(first));
        Ok(Some(Ref::new(folder, replies.uid_validity, next)))
    }

    /// The first bytes of the messages that fit, and what the page's download comes to with them.
    async fn fetch<'a>(&self, locations: &[Location<'a>]) -> Result<(Vec<Stored<'a>>, usize)> {
        let (mut fitting, mut bytes) = (Vec::new(), self.bytes);
        if bytes > PAGE_BYTES {
            return Ok((fitting, bytes));
        }
        for (location, fetched) in locations.iter().zip(stored::fetch(locations).await?) {
            let message = fetched.ok_or_else(|| {
                let uid = location.uid;
                Code::UpstreamError.because(format!(
                    "the mail server lists a message with the UID {uid}, and does not give it"
                ))
            })?;
            bytes += message.missing_bytes();
            fitting.push(message);
            if bytes > PAGE_BYTES {
                break;
            }
        }
        Ok((fitting, bytes))
    }
}

/// What the index has of these messages, by UID, with `None` for one that the owner has sent. It
/// has no text of held mail.
async fn recall(
    daemon: &MailRead,
    call: &Call,
    locations: &[Location<'_>],
) -> Result<BTreeMap<u32, Option<Arrival>>> {
    let (mut recalling, mut arrivals) = (daemon.recall(call, locations).await?, BTreeMap::new());
    for location in locations {
        if let Some(one) = recalling.take(location).await?
            && let Some((mail, kept)) = one.mail().zip(one.kept.as_ref())
        {
            let is_sent = one.facts.is_from_owner && is_for_sent_or_copies(&location.folder);
            let arrival = || placed(&one, arrival::with_text(kept.signals.clone(), mail));
            arrivals.insert(location.uid, (!is_sent).then(arrival));
        }
    }
    Ok(arrivals)
}

/// A folder that is restored or made again may keep its UIDVALIDITY, and give out used UIDs. Only
/// a UIDNEXT above the number of messages is surely the server's own.
fn was_renumbered(mark: Ref, replies: &Replies) -> bool {
    let has_gone_back = replies.exists < replies.uid_next && replies.uid_next < mark.uid;
    mark.validity != replies.uid_validity || has_gone_back
}

/// Leaves out what the owner has sent. Someone else's mail is no draft, whatever its flags say.
fn unless_owners(mut message: Stored<'_>) -> Option<Stored<'_>> {
    let is_owners = is_from_owner(&message);
    message.flags.draft &= is_owners || message.message.mailboxes("from").is_empty();
    (!is_owners || !is_for_sent_or_copies(&message.location.folder)).then_some(message)
}

fn unreadable(folder: &AllowedFolder<'_>, error: Error) -> Error {
    let name = folder.name();
    let exclude = match folder.listed().name.wire() {
        "INBOX" => String::new(),
        _ => format!(", or add \"!{name}\" to the account's `folders` if no reply can be there"),
    };
    let hint = format!(
        "It may hold an opt-out, so no sequence sends until it can be read. If this lasts, have \
         it repaired on the server{exclude}."
    );
    (error.within(format!("the folder {name} cannot be read"))).hint(hint)
}
