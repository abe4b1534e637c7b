//! Brings the index's lists of folders, messages and flags up to the server's.

use std::collections::{HashMap, HashSet};

use orga_api::{Code, Result};
use orga_daemon::{Call, Named};
use orga_imap::{
    Criterion, Fetch, Fetched, FolderName, Item, Pipeline, Replies, Role, Survey, UidSet,
};

use super::changes::{FlagsToAsk, Question, question};
use crate::account::Account;
use crate::folder::{AllowedFolder, run_pipelines};
use crate::index::folders::{self, FolderRow, Kind, Update};
use crate::index::{Database, entries};
use crate::location::Location;
use crate::stored::{BATCH, Stored, first_fetches};

/// A folder takes another round if it is new or newly refused, or if its changes did not add up.
const ROUNDS: usize = 3;

/// A copy in one of these changes the verdict on a message elsewhere.
const DECIDE_VERDICTS: [Role; 2] = [Role::Sent, Role::Drafts];

/// The folders to bring up to date. Sent and Drafts always are.
#[derive(Clone, Copy)]
pub(super) enum Scope<'s> {
    All,
    Only(&'s [FolderName]),
}

/// One run.
pub(super) struct Sync<'a, 'c> {
    call: &'c Call,
    database: &'c Database,
    /// Whether a few new messages are fetched as their folder is asked for its changes.
    fetches_arrivals: bool,
    is_first_round: bool,
    /// The folders that are done, each with whether the server gave it.
    pub(super) done: HashMap<String, bool>,
    pub(super) arrivals: Vec<Stored<'a>>,
    pub(super) has_changed: bool,
}

impl<'a, 'c> Sync<'a, 'c> {
    /// If the database fails, fewer folders are done.
    pub(super) async fn run(
        call: &'c Call,
        account: &'a Named<Account>,
        database: &'c Database,
        scope: Scope<'_>,
        fetches_arrivals: bool,
    ) -> Result<Self> {
        let mut sync = Self {
            call,
            database,
            fetches_arrivals,
            is_first_round: true,
            done: HashMap::new(),
            arrivals: Vec::new(),
            has_changed: false,
        };
        for round in 0..ROUNDS {
            sync.is_first_round = round == 0;
            let followed = AllowedFolder::to_index(account, &account.last_list().await?);
            let names = sync
                .left(&followed, scope)
                .map(|one| one.listed().name.clone());
            let names = Vec::from_iter(names);
            if round > 0 && names.is_empty() {
                break;
            }
            // Read before the server is asked, so that no row is newer than its answer.
            let before = database.folders();
            let is_for_all = matches!(scope, Scope::All) && round == 0;
            let survey = account.survey(&names, is_for_all).await?;
            let followed = AllowedFolder::to_index(account, &survey.folders);
            let Some(rows) = sync.follow(&before, &followed).await else {
                break;
            };
            let asked = sync.left(&followed, scope).filter(|one| {
                let name = &one.listed().name;
                names.contains(name) || survey.statuses.contains_key(name)
            });
            let asked =
                asked.filter_map(|one| Some((one, rows.get(one.listed().name.wire())?.clone())));
            let asked = asked.collect();
            if !sync.update(asked, &survey).await? {
                break;
            }
        }
        Ok(sync)
    }

    fn left<'f>(
        &self,
        followed: &'f [AllowedFolder<'a>],
        scope: Scope<'_>,
    ) -> impl Iterator<Item = &'f AllowedFolder<'a>> {
        followed.iter().filter(move |folder| {
            let name = &folder.listed().name;
            let is_wanted = match scope {
                Scope::All => true,
                Scope::Only(names) => names.contains(name) || decides_verdicts(folder),
            };
            is_wanted && !self.done.contains_key(name.wire())
        })
    }

    /// Makes the index's folders these, and gives a row for each.
    async fn follow(
        &mut self,
        before: &HashMap<String, FolderRow>,
        followed: &[AllowedFolder<'_>],
    ) -> Option<HashMap<String, FolderRow>> {
        let name = |folder: &AllowedFolder<'_>| folder.listed().name.wire().to_owned();
        let mut new: HashMap<_, _> = followed.iter().map(|one| (name(one), kind(one))).collect();
        let (mut rows, gone): (HashMap<_, _>, HashMap<_, _>) =
            (before.clone().into_iter()).partition(|(name, row)| new.get(name) == Some(&row.kind));
        new.retain(|name, _| !rows.contains_key(name));
        if !new.is_empty() || !gone.is_empty() {
            let names = HashSet::<String>::from_iter(new.keys().cloned());
            let change = move |db: &_| {
                gone.values()
                    .try_for_each(|row| folders::remove(db, row.id))?;
                new.iter()
                    .try_for_each(|(name, kind)| folders::add(db, name, kind))?;
                entries::follow_copies(db, &DECIDE_VERDICTS)
            };
            self.database.run(self.call, change).await?;
            self.has_changed = true;
            // Another request may have listed one since the server answered. It gets another round.
            let added = HashMap::clone(&self.database.folders()).into_iter();
            rows.extend(added.filter(|(name, row)| names.contains(name) && !row.is_listed()));
        }
        self.database.note_folder_list();
        Some(rows)
    }

    /// Asks for what has changed in these folders, and stores it. False if the database fails.
    async fn update(
        &mut self,
        asked: Vec<(&AllowedFolder<'a>, FolderRow)>,
        survey: &Survey,
    ) -> Result<bool> {
        let has_qresync = survey.has_qresync && self.is_first_round;
        let (mut changed, mut refusals) = (Vec::new(), Vec::new());
        for (folder, row) in asked {
            let status = survey.statuses.get(&folder.listed().name);
            let status = status.filter(|one| one.uid_next > 0 && one.uid_validity > 0);
            match status.map(|now| question(row.status, *now, has_qresync)) {
                Some(Some(question)) => changed.push((folder, row, question)),
                Some(None) => refusals.extend(self.finish(folder, &row, true)),
                None => refusals.extend(self.finish(folder, &row, false)),
            }
        }
        let mut room = if self.fetches_arrivals {
            BATCH as u32
        } else {
            0
        };
        let to_open = changed
            .iter()
            .filter(|(.., question)| question.after.messages > 0);
        let pipelines = to_open
            .map(|(folder, row, question)| (*folder, pipeline(folder, row, question, &mut room)));
        let mut outcomes = run_pipelines(pipelines.collect()).await?.into_iter();

        let (mut updates, mut bears_on_verdicts) = (Vec::new(), false);
        for (folder, row, question) in changed {
            let outcome = (question.after.messages > 0)
                .then(|| outcomes.next())
                .flatten();
            match outcome {
                None => updates.push(update(
                    folder,
                    row,
                    Question {
                        first_uid: 1,
                        ..question
                    },
                    Replies::default(),
                )),
                Some(Ok(replies)) if replies.uid_validity != question.after.uid_validity => {}
                Some(Ok(mut replies)) => {
                    self.take_arrivals(folder, &row, &mut replies);
                    updates.push(update(folder, row, question, replies));
                }
                // It may be only VANISHED that it refuses.
                Some(Err(_))
                    if matches!(
                        question.flags,
                        FlagsToAsk::Changed {
                            with_vanished: true,
                            ..
                        }
                    ) => {}
                Some(Err(error)) if matches!(error.code, Code::UpstreamError | Code::NotFound) => {
                    refusals.extend(self.finish(folder, &row, false));
                }
                Some(Err(error)) => return Err(error),
            }
            bears_on_verdicts |= decides_verdicts(folder);
        }
        if updates.is_empty() && refusals.is_empty() {
            return Ok(true);
        }
        self.has_changed = true;
        let store = move |db: &_| {
            refusals
                .into_iter()
                .try_for_each(|(id, is_refused)| folders::set_refused(db, id, is_refused))?;
            let current = folders::update(db, updates)?;
            if bears_on_verdicts {
                entries::follow_copies(db, &DECIDE_VERDICTS)?;
            }
            Ok(current)
        };
        let current = self.database.run(self.call, store).await;
        let is_stored = current.is_some();
        (self.done).extend(current.into_iter().flatten().map(|name| (name, true)));
        Ok(is_stored)
    }

    /// Notes that a folder needs no update, and gives its id and whether it is refused, if that is news.
    fn finish(
        &mut self,
        folder: &AllowedFolder<'_>,
        row: &FolderRow,
        is_given: bool,
    ) -> Option<(i64, bool)> {
        // A server may refuse a folder for a moment, as while it is being made.
        if !is_given && !row.is_refused && self.is_first_round {
            return None;
        }
        self.done
            .insert(folder.listed().name.wire().to_owned(), is_given);
        (row.is_refused == is_given).then_some((row.id, !is_given))
    }

    fn take_arrivals(
        &mut self,
        folder: &AllowedFolder<'a>,
        row: &FolderRow,
        replies: &mut Replies,
    ) {
        for (&uid, fetched) in replies.messages.range_mut(row.status.uid_next..) {
            // Its flags go in with the update, so that those of a later one replace them.
            let flags = Fetched {
                uid,
                flags: fetched.flags,
                ..Fetched::default()
            };
            let location = Location {
                folder: folder.clone(),
                validity: replies.uid_validity,
                uid,
            };
            self.arrivals
                .extend(Stored::new(location, std::mem::replace(fetched, flags)));
        }
    }
}

pub(super) fn decides_verdicts(folder: &AllowedFolder<'_>) -> bool {
    folder
        .role()
        .is_some_and(|role| DECIDE_VERDICTS.contains(&role))
}

fn kind(folder: &AllowedFolder<'_>) -> Kind {
    Kind {
        role: folder.role().map(|role| role.as_str().to_owned()),
        has_drafts: folder.listed().has_drafts,
        is_only_to_compare: folder.is_only_to_compare(),
    }
}

/// `room` is how many more new messages may be fetched.
fn pipeline<'f>(
    folder: &'f AllowedFolder<'_>,
    row: &FolderRow,
    question: &Question,
    room: &mut u32,
) -> Pipeline<'f> {
    let (old_next, after) = (row.status.uid_next, question.after);
    let mut pipeline = folder
        .pipeline()
        .of_size(after.messages)
        .including_deleted();
    if question.first_uid < after.uid_next {
        let listed = UidSet::range(question.first_uid, after.uid_next - 1);
        pipeline = pipeline.search(vec![Criterion::Uids(listed)]);
    }
    let known = UidSet::range(1, old_next.saturating_sub(1));
    pipeline = match question.flags {
        FlagsToAsk::None => pipeline,
        FlagsToAsk::All => pipeline.fetch([Fetch::by_uid(known, vec![Item::Flags])]),
        FlagsToAsk::Changed {
            since,
            with_vanished,
        } => pipeline.changes(known, since, with_vanished),
    };
    let arrivals = after.uid_next.saturating_sub(old_next);
    if row.is_listed() && !question.is_renumbered && (1..=*room).contains(&arrivals) {
        *room -= arrivals;
        pipeline = pipeline.fetch(first_fetches(UidSet::range(old_next, after.uid_next - 1)));
    }
    pipeline
}

fn update(
    folder: &AllowedFolder<'_>,
    before: FolderRow,
    question: Question,
    mut replies: Replies,
) -> Update {
    (replies.hits).retain(|uid| (question.first_uid..question.after.uid_next).contains(uid));
    let flags = replies.messages.into_values();
    Update {
        name: folder.listed().name.wire().to_owned(),
        before,
        after: question.after,
        is_renumbered: question.is_renumbered,
        first_uid: question.first_uid,
        uids: replies.hits,
        vanished: replies.vanished,
        flags: flags
            .filter_map(|one| Some((one.uid, one.flags?)))
            .collect(),
    }
}
