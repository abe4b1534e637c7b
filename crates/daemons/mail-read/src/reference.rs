//! Refs of the messages in folders that may be opened.

use orga_api::value::AccountName;
pub(crate) use orga_imap::Ref;
use orga_imap::{AccountFolder, FolderName};

use crate::folder::AllowedFolder;

impl AccountFolder for AllowedFolder<'_> {
    fn names(&self) -> (&AccountName, &FolderName) {
        (&self.account().name, &self.listed().name)
    }
}
