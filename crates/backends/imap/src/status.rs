//! Which folders there are and whether they have changed, without opening any.

use std::collections::HashMap;

use orga_api::{Code, Result};

use crate::{Answer, Command, Folder, FolderName, Session, folder};

/// What STATUS says of a folder. A number that the server left out is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FolderStatus {
    /// How many messages it has.
    pub messages: u32,
    /// How many of them are not `\Seen`.
    pub unread: u32,
    /// UIDs mean the same messages only while this stays the same.
    pub uid_validity: u32,
    /// Rises when mail arrives.
    pub uid_next: u32,
    /// With CONDSTORE, this rises when a flag changes.
    pub highest_modseq: u64,
}

/// An account's folders at one moment.
#[derive(Debug)]
pub struct Survey {
    /// The folders that can be opened, with their roles.
    pub folders: Vec<Folder>,
    /// A folder that the server refused has none, and one that was not asked for may have one.
    pub statuses: HashMap<FolderName, FolderStatus>,
    /// Whether the server can say which messages have vanished.
    pub has_qresync: bool,
}

impl Session {
    /// The folders that can be opened, with their roles.
    pub async fn folders(&mut self) -> Result<Vec<Folder>> {
        Ok(self.list(Some(&[])).await?.folders)
    }

    /// The folders, and the status of those that are named, in one round trip. If `is_for_all`,
    /// a server that has LIST-STATUS is asked for that of every folder instead.
    pub async fn survey(&mut self, names: &[FolderName], is_for_all: bool) -> Result<Survey> {
        // A LIST with options gives roles only if it is asked to.
        if is_for_all && self.has("LIST-STATUS") && self.has("SPECIAL-USE") {
            match self.list(None).await {
                // One folder that it cannot count may have spoilt the whole list.
                Err(error) if error.code == Code::UpstreamError && self.is_reusable() => {}
                outcome => return outcome,
            }
        }
        self.list(Some(names)).await
    }

    /// With the status of all folders if none are named.
    async fn list(&mut self, names: Option<&[FolderName]>) -> Result<Survey> {
        let items = match self.has("CONDSTORE") {
            true => "(MESSAGES UNSEEN UIDVALIDITY UIDNEXT HIGHESTMODSEQ)",
            false => "(MESSAGES UNSEEN UIDVALIDITY UIDNEXT)",
        };
        let list = Command::new("LIST").keyword(r#""" "*""#);
        let mut commands = Vec::new();
        if names != Some(&[]) {
            commands.extend(self.leave_folder());
        }
        let list_at = commands.len();
        if let Some(names) = names {
            let status = |name: &FolderName| Command::new("STATUS").string(name.wire());
            commands.push(list);
            commands.extend(names.iter().map(|name| status(name).keyword(items)));
        } else {
            commands.push(list.raw(format_args!("RETURN (SPECIAL-USE STATUS {items})")));
        }

        let mut answers = self.exchange(&commands).await?;
        let mut folders = Vec::from_iter(answers.iter_mut().flat_map(|one| one.folders.drain(..)));
        let statuses = answers.iter_mut().flat_map(|one| one.statuses.drain());
        let statuses = statuses.collect();
        for (at, answer) in answers.into_iter().enumerate().skip(list_at) {
            if at == list_at || is_about_account(&answer) {
                answer.ok()?;
            }
        }
        if folders.is_empty() {
            return Err(Code::UpstreamError.because("the mail server lists no folder at all"));
        }
        folder::guess_roles(&mut folders);
        Ok(Survey {
            folders,
            statuses,
            has_qresync: self.has("QRESYNC"),
        })
    }

    /// The STATUS of an open folder may be stale. Without UNSELECT it is opened again, since a
    /// CLOSE expunges on a server that takes EXAMINE for SELECT.
    pub(crate) fn leave_folder(&mut self) -> Option<Command> {
        if self.has("UNSELECT") {
            return self.open.take().map(|_| Command::new("UNSELECT"));
        }
        let open = self.open.as_ref()?;
        Some(Command::new("EXAMINE").string(open.wire()))
    }
}

/// Whether a refusal, such as throttling, says nothing of the folder that was named.
fn is_about_account(answer: &Answer) -> bool {
    (answer.refusal.as_ref()).is_some_and(|error| error.code != Code::UpstreamError)
}
