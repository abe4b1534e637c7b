//! The only commands with which this daemon changes a mailbox: `UID STORE` of two flags,
//! `UID MOVE`, and `UID COPY` to add a label.

use orga_api::{Code, Result};
use orga_daemon::WritePermit;
use orga_imap::{Answer, Command, Session, UidSet};

use crate::change::{Action, Flag, Step};
use crate::folder::{AllowedFolder, Folders};

/// Steps that go out as one command.
pub(crate) struct Batch<'a> {
    source: AllowedFolder<'a>,
    validity: u32,
    write: Write<'a>,
    /// Their positions in the change.
    pub(crate) positions: Vec<usize>,
    uids: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Write<'a> {
    Store(Flag, bool),
    Move(AllowedFolder<'a>),
    Copy(AllowedFolder<'a>),
}

impl<'a> Batch<'a> {
    pub(crate) fn all(steps: &[Step], folders: &'a Folders<'_>) -> Result<Vec<Self>> {
        let mut batches: Vec<Self> = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            let write = match &step.action {
                Action::Mark(flag, value) => Write::Store(*flag, *value),
                Action::Move(to) if to.keeps_source => Write::Copy(folders.of(to.floor)?),
                Action::Move(to) => Write::Move(folders.of(to.floor)?),
            };
            let (source, validity) = (folders.of(step.source)?, step.source.validity);
            let is_its = |one: &&mut Self| {
                (one.source, one.validity, one.write) == (source, validity, write)
            };
            match batches.iter_mut().find(is_its) {
                Some(batch) => {
                    batch.positions.push(position);
                    batch.uids.push(step.source.uid);
                }
                None => batches.push(Self {
                    source,
                    validity,
                    write,
                    positions: vec![position],
                    uids: vec![step.source.uid],
                }),
            }
        }
        Ok(batches)
    }

    /// Opens its folder for writing. This is not sent with the write: under another UIDVALIDITY,
    /// its UIDs are other messages.
    pub(crate) async fn select(&self, session: &mut Session) -> Result<()> {
        let select = Command::new("SELECT").string(self.source.name().wire());
        let opened = session.run(select).await?;
        if opened.uid_validity != Some(self.validity) {
            return Err(Code::Conflict
                .because("the mail server has renumbered the folder just now")
                .hint("Search again, for the new refs."));
        }
        if opened.is_read_only {
            return Err(
                Code::Denied.because("the mail server lets this login only read the folder")
            );
        }
        Ok(())
    }

    /// An error means that the connection is gone, and the command may have been carried out.
    pub(crate) async fn send(&self, session: &mut Session, _: &WritePermit<'_>) -> Result<Answer> {
        let uids = UidSet::from_iter(self.uids.iter().copied());
        let command = |name| Command::new(name).set(&uids);
        let command = match self.write {
            Write::Store(flag, value) => command("UID STORE")
                .keyword(if value {
                    "+FLAGS.SILENT"
                } else {
                    "-FLAGS.SILENT"
                })
                .keyword(match flag {
                    Flag::Seen => r"(\Seen)",
                    Flag::Flagged => r"(\Flagged)",
                }),
            Write::Move(target) => command("UID MOVE").string(target.name().wire()),
            Write::Copy(target) => command("UID COPY").string(target.name().wire()),
        };
        Ok(session.exchange(&[command]).await?.remove(0))
    }
}
