//! Reads some messages of one folder into the index.

use std::time::Duration;

use orga_api::{Code, MIB, Result};
use orga_daemon::{Call, Named};
use orga_extract_protocol::{Job, MAX_SECONDS};
use orga_imap::{Fetch, Item, Role};
use tokio::time::Instant;

use super::record::RecordBuilder;
use super::sync::decides_verdicts;
use crate::account::Account;
use crate::daemon::MailRead;
use crate::document;
use crate::fingerprint::Fingerprint;
use crate::folder::AllowedFolder;
use crate::index::entries::{self, Record};
use crate::index::{self, Database, EntryId, FolderId, Index, messages};
use crate::judging::{BATCH_BYTES, Depth, Judged, Judging};
use crate::location::{Location, fetch_each};
use crate::stored::{self, Stored};

/// Their first bytes come to 11 MiB at most.
const MESSAGES: usize = 100;
/// The text of a larger attachment is read only when a caller opens it.
const MAX_DOCUMENT_BYTES: u64 = 5 * MIB as u64;
/// So are the attachments of one message past these, and a search for words then says so.
const MAX_DOCUMENTS: usize = 200;
const MAX_DOCUMENTS_TEXT: usize = 25 * MIB;
const MAX_DOCUMENTS_TIME: Duration = Duration::from_secs(2 * 60);
/// Enough to download an attachment, wait for a worker, and have that run out of time. A step that
/// takes longer fails, so that its message is read again.
const TIME_PER_STEP: Duration = Duration::from_secs(3 * MAX_SECONDS);

/// Messages that nothing else reads until this is dropped.
pub(super) struct Batch<'a> {
    index: &'a Index,
    database: Database,
    folder: AllowedFolder<'a>,
    id: FolderId,
    validity: u32,
    uids: Vec<u32>,
}

impl<'a> Batch<'a> {
    /// The newest that are yet to be read.
    pub(super) async fn claim_next(
        call: &Call,
        account: &'a Named<Account>,
        index: &'a Index,
        database: &Database,
    ) -> Result<Option<Self>> {
        loop {
            let listed = account.last_list().await?;
            let claimed = index.claimed.borrow().clone();
            let backlog = database.run(call, move |db| messages::backlog(db, &claimed, MESSAGES));
            let Some(backlog) = backlog.await.ok_or_else(index::lost)? else {
                return Ok(None);
            };
            let folder = (AllowedFolder::to_index(account, &listed).into_iter())
                .find(|one| one.listed().name.wire() == backlog.folder);
            let folder = folder.ok_or_else(index::lost)?;
            if let Some(batch) = Self::claim(index, database, folder, backlog.uids) {
                return Ok(Some(batch));
            }
        }
    }

    /// Of these, those that are free. `None` if there is none.
    fn claim(
        index: &'a Index,
        database: &Database,
        folder: AllowedFolder<'a>,
        mut uids: Vec<u32>,
    ) -> Option<Self> {
        let folders = database.folders();
        let row = folders.get(folder.listed().name.wire())?;
        uids.retain(|uid| index.claimed.borrow_mut().insert((row.id, *uid)));
        (!uids.is_empty()).then(|| Self {
            index,
            database: database.clone(),
            folder,
            id: row.id,
            validity: row.status.uid_validity,
            uids,
        })
    }

    /// It fails if any of them cannot be read, but what could is stored. It stops early once
    /// `may_go_on` says no.
    pub(super) async fn read(
        &self,
        daemon: &MailRead,
        call: &Call,
        may_go_on: impl Fn() -> bool,
    ) -> Result<()> {
        call.allow(TIME_PER_STEP);
        let locations = self.uids.iter().map(|&uid| Location {
            folder: self.folder.clone(),
            validity: self.validity,
            uid,
        });
        let locations = self.without_known_copies(call, locations.collect()).await?;
        let stored = stored::fetch(&locations).await?.into_iter().flatten();
        match self.add(daemon, call, stored.collect(), &may_go_on).await? == locations.len()
            || !may_go_on()
        {
            true => Ok(()),
            false => {
                Err(Code::NotFound.because("the mail server lists a message and does not give it"))
            }
        }
    }

    pub(super) async fn note_failure(&self, call: &Call) -> Result<()> {
        let (id, uids) = (self.id, self.uids.clone());
        self.run(call, move |db| messages::note_failure(db, id, &uids))
            .await
    }

    /// Gmail has a received message under each of its labels. It is downloaded and judged once.
    async fn without_known_copies(
        &self,
        call: &Call,
        mut locations: Vec<Location<'a>>,
    ) -> Result<Vec<Location<'a>>> {
        if is_special(&self.folder) || !self.run(call, entries::has_gmail_ids).await? {
            return Ok(locations);
        }
        let ids = |uids| [Fetch::by_uid(uids, vec![Item::Metadata, Item::GmailId])];
        let (id, fetched) = (self.id, fetch_each(&locations, ids).await?);
        let share = move |db: &_| {
            let mut shared = Vec::new();
            for one in fetched.into_iter().flatten() {
                if let (Some(gmail_id), Some(arrived), Some(flags)) =
                    (one.gmail_id, one.arrived, one.flags)
                    && entries::share(db, (id, one.uid), gmail_id, arrived, flags)?
                {
                    shared.push(one.uid);
                }
            }
            Ok(shared)
        };
        let shared = self.run(call, share).await?;
        locations.retain(|location| !shared.contains(&location.uid));
        Ok(locations)
    }

    /// Judges and stores them, and counts those that were still there.
    async fn add(
        &self,
        daemon: &MailRead,
        call: &Call,
        stored: Vec<Stored<'a>>,
        may_go_on: impl Fn() -> bool,
    ) -> Result<usize> {
        if self.folder.is_only_to_compare() {
            let records = stored.iter().map(|one| Record {
                uid: one.location.uid,
                flags: one.flags,
                arrived: one.arrived,
                hashes: Fingerprint::of(one).hashes,
                content: None,
            });
            return self.store(call, 0, records.collect()).await;
        }
        let releases = daemon.store.release_count();
        let as_of = self.run(call, entries::latest).await?;
        let mut judging = Judging::new(&daemon.store, call, stored, Depth::Whole).await?;
        let mut count = 0;
        while may_go_on()
            && let Some(judged) = judging.next_batch().await?
        {
            let mut judged = judged.into_iter();
            while judged.len() > 0 && may_go_on() {
                let (mut builders, mut bytes) = (Vec::new(), 0);
                while bytes < BATCH_BYTES
                    && may_go_on()
                    && let Some(one) = judged.next()
                {
                    let builder = with_documents(call, one).await?;
                    bytes += builder.size_of_documents();
                    builders.push(builder);
                }
                call.allow(TIME_PER_STEP);
                let records = move || {
                    builders
                        .into_iter()
                        .map(RecordBuilder::into_record)
                        .collect()
                };
                count += self
                    .store(call, as_of, call.compute(records).await?)
                    .await?;
                // A release that came meanwhile may have outdated one of them.
                if daemon.store.release_count() != releases {
                    self.index.release_count.set(None);
                }
            }
        }
        Ok(count)
    }

    async fn store(&self, call: &Call, as_of: EntryId, records: Vec<Record>) -> Result<usize> {
        let (id, may_have_copies) = (self.id, decides_verdicts(&self.folder));
        let role = self.folder.role();
        let store = move |db: &_| {
            entries::add(db, id, as_of, &records)?;
            if may_have_copies || records.iter().any(Record::depends_on_copies) {
                entries::follow_copies(db, role.as_slice())?;
            }
            Ok(records.len())
        };
        self.run(call, store).await
    }

    async fn run<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.database.run(call, work).await.ok_or_else(index::lost)
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        let mut claimed = self.index.claimed.borrow_mut();
        claimed.retain(|(id, uid)| *id != self.id || !self.uids.contains(uid));
    }
}

/// Adds new messages that came with a caller's check. What is slow to read, or fails, is left to
/// the filler.
pub(super) async fn add_arrivals<'a>(
    daemon: &MailRead,
    call: &Call,
    index: &'a Index,
    database: &Database,
    mut arrivals: Vec<Stored<'a>>,
) {
    arrivals.retain(|one| {
        let leaves = one.message.root.leaves();
        one.came_whole
            && !leaves
                .iter()
                .any(|(_, entity)| document::needs_worker(entity))
    });
    while let Some(Location {
        folder, validity, ..
    }) = arrivals.first().map(|one| one.location.clone())
    {
        let is_here = |one: &mut Stored<'a>| {
            one.location.folder == folder && one.location.validity == validity
        };
        let here = Vec::from_iter(arrivals.extract_if(.., is_here));
        let uids = here.iter().map(|one| one.location.uid).collect();
        let batch = Batch::claim(index, database, folder, uids);
        if let Some(batch) = batch.filter(|batch| batch.validity == validity) {
            let _ = batch.add(daemon, call, here, || true).await;
        }
    }
}

async fn with_documents(call: &Call, judged: Judged<'_>) -> Result<RecordBuilder> {
    let listed = judged
        .judgement
        .verdict
        .content()
        .map(|mail| &mail.attachments[..]);
    let parts = listed.unwrap_or_default().iter().filter(|one| {
        let entity = judged.stored.message.part(&one.part);
        one.size <= MAX_DOCUMENT_BYTES && entity.is_some_and(document::may_have_text)
    });
    let parts = Vec::from_iter(parts.map(|one| one.part.clone()));
    let (context, is_shared) = (
        judged.judgement.provenance.context,
        !is_special(&judged.stored.location.folder),
    );
    let (mut record, stored) = RecordBuilder::new(judged, is_shared);
    let (mut text_bytes, began) = (0, Instant::now());
    for (count, part) in parts.into_iter().enumerate() {
        if count == MAX_DOCUMENTS
            || text_bytes > MAX_DOCUMENTS_TEXT
            || began.elapsed() > MAX_DOCUMENTS_TIME
        {
            return Ok(record.partly_read());
        }
        call.allow(TIME_PER_STEP);
        let documents = document::read(call, &stored, &part, Job::ReadAll, context).await?;
        let shown = documents.verdicts().filter_map(|(_, one)| one.content());
        text_bytes += shown.map(|one| one.text.len()).sum::<usize>();
        let add = move || {
            (documents.verdicts()).fold(record, |record, (part, verdict)| {
                record.with_document(part.clone(), verdict)
            })
        };
        record = call.compute(add).await?;
    }
    Ok(record)
}

/// Whether being there bears on a message's entry.
fn is_special(folder: &AllowedFolder<'_>) -> bool {
    decides_verdicts(folder) || folder.listed().has_drafts || folder.role() == Some(Role::Junk)
}
