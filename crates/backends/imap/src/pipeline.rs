//! A pipeline: opening a folder, searching and fetching there, all in one round trip.

use std::collections::BTreeMap;

use orga_api::{Code, Result};

use crate::read::search_command;
use crate::{Answer, Command, Criterion, Fetch, Fetched, FolderName, Session};

/// Opening one folder, and what to do there.
#[derive(Clone, Debug)]
pub struct Pipeline<'a> {
    opener: &'static str,
    folder: &'a FolderName,
    criteria: Option<Vec<Criterion>>,
    fetches: Vec<Fetch>,
    reopens: bool,
    finds_deleted: bool,
}

impl<'a> Pipeline<'a> {
    /// Only opens it.
    pub fn new(folder: &'a FolderName) -> Self {
        Self {
            opener: "EXAMINE",
            folder,
            criteria: None,
            fetches: Vec::new(),
            reopens: false,
            finds_deleted: false,
        }
    }

    /// Opens it with this command in place of `EXAMINE`.
    #[must_use]
    pub fn opened_by(mut self, opener: &'static str) -> Self {
        self.opener = opener;
        self
    }

    /// Also finds the messages that meet all of `criteria` and are not `\Deleted`.
    #[must_use]
    pub fn search(mut self, criteria: Vec<Criterion>) -> Self {
        self.criteria = Some(criteria);
        self
    }

    /// Lets the search find messages that are `\Deleted` too.
    #[must_use]
    pub fn including_deleted(mut self) -> Self {
        self.finds_deleted = true;
        self
    }

    /// Also fetches.
    #[must_use]
    pub fn fetch(mut self, fetches: impl IntoIterator<Item = Fetch>) -> Self {
        self.fetches.extend(fetches);
        self
    }

    /// If so, opens the folder even if it is open. A pipeline that does nothing else always does.
    #[must_use]
    pub fn reopen(mut self, reopens: bool) -> Self {
        self.reopens = reopens;
        self
    }

    fn is_to_inbox(&self) -> bool {
        self.folder.wire() == "INBOX"
    }

    /// Positions must not be sent behind a command that may report removals.
    fn can_resume(&self) -> bool {
        let has_work = self.criteria.is_some() || !self.fetches.is_empty();
        let has_positions = self.fetches.iter().any(Fetch::is_by_position);
        self.is_to_inbox() && has_work && !has_positions && !self.reopens
    }

    fn work(&self, session: &Session) -> impl Iterator<Item = Command> {
        let search =
            (self.criteria.as_deref()).map(|criteria| search_command(criteria, self.finds_deleted));
        let fetches = self.fetches.iter().map(|fetch| fetch.command(session));
        search.into_iter().chain(fetches)
    }

    fn commands(&self, session: &Session) -> Vec<Command> {
        let open = Command::new(self.opener).string(self.folder.wire());
        [open].into_iter().chain(self.work(session)).collect()
    }
}

/// What the server replied to a pipeline.
#[derive(Debug, Default)]
pub struct Replies {
    /// UIDs mean the same messages only while this stays the same.
    pub uid_validity: u32,
    /// Rises when mail arrives, but may lag unless the folder was [reopened](Pipeline::reopen). If the
    /// server gives no UIDNEXT, it is the number of messages.
    pub uid_next: u32,
    /// The number of messages.
    pub exists: u32,
    /// The UIDs that the search found, rising.
    pub hits: Vec<u32>,
    /// What was fetched, by UID. A message that is gone is missing, and a server may add others.
    pub messages: BTreeMap<u32, Fetched>,
}

impl Session {
    /// Runs all the pipelines in one round trip. A refusal fails only its own pipeline.
    pub async fn run_pipelines(
        &mut self,
        pipelines: &[Pipeline<'_>],
    ) -> Result<Vec<Result<Replies>>> {
        if let [only] = pipelines
            && let Some(replies) = self.resume(only).await?
        {
            return Ok(vec![Ok(replies)]);
        }
        let commands: Vec<_> = pipelines.iter().map(|one| one.commands(self)).collect();
        let lengths: Vec<_> = commands.iter().map(Vec::len).collect();
        let mut answers = self.exchange(&commands.concat()).await?.into_iter();
        let replies = |length| merge(answers.by_ref().take(length).collect());
        let outcomes: Vec<_> = lengths.into_iter().map(replies).collect();

        if let Some((pipeline, Ok(replies))) = pipelines.last().zip(outcomes.last())
            && pipeline.is_to_inbox()
        {
            self.open.opened_inbox(replies);
        }
        Ok(outcomes)
    }

    /// Runs one pipeline.
    pub async fn run_pipeline(&mut self, pipeline: Pipeline<'_>) -> Result<Replies> {
        self.run_pipelines(&[pipeline]).await?.remove(0)
    }

    /// Runs a pipeline without opening its folder. `None` if it has to be opened after all.
    async fn resume(&mut self, pipeline: &Pipeline<'_>) -> Result<Option<Replies>> {
        let Some(mut commands) = self.open.refresh().filter(|_| pipeline.can_resume()) else {
            return Ok(None);
        };
        commands.extend(pipeline.work(self));
        let answers = self.exchange(&commands).await?;
        let is_refused = answers.iter().any(|answer| answer.refusal.is_some());
        let Some(opened) = self.open.as_if_opened().filter(|_| !is_refused) else {
            return Ok(None);
        };
        let mut replies = merge([opened].into_iter().chain(answers).collect())?;
        self.open.raise_uid_next(&mut replies);
        Ok(Some(replies))
    }
}

fn merge(answers: Vec<Answer>) -> Result<Replies> {
    let mut answers = answers.into_iter();
    let opened = answers.next().unwrap_or_default().ok()?;
    let (Some(uid_validity), Some(exists)) = (opened.uid_validity, opened.exists) else {
        let cause = "the mail server opened a folder without its UIDVALIDITY and size";
        return Err(Code::UpstreamError.because(cause));
    };
    let mut replies = Replies {
        uid_validity,
        uid_next: opened.uid_next.unwrap_or(exists),
        exists,
        ..Replies::default()
    };
    // Some servers refuse any search or fetch in an empty folder, where the answer is known.
    if exists == 0 {
        return Ok(replies);
    }
    let answers = answers.map(Answer::ok).collect::<Result<Vec<_>>>()?;
    for answer in [opened].into_iter().chain(answers) {
        replies.hits.extend(answer.hits);
        for message in answer.fetched {
            replies
                .messages
                .entry(message.uid)
                .or_default()
                .merge(message);
        }
    }
    replies.hits.sort_unstable();
    replies.hits.dedup();
    Ok(replies)
}
