//! Refs: short names for messages that need no memory in a daemon.
//!
//! Version 1 is `m` and then, in URL-safe base64: 2 bytes of the SHA-256 of the account's name, 4
//! of the SHA-256 of the folder's name on the wire, the UIDVALIDITY (4), the UID (1 to 4, without
//! leading zeros), and 1 of the SHA-256 of all that. The last makes a mistyped ref an error, and
//! not another message. A ref is no secret and grants nothing.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use orga_api::value::{AccountName, for_serde, invalid};
use orga_api::{Code, Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::{Folder, FolderName};

const VERSION: char = 'm';

/// A folder that knows which account it is in.
pub trait AccountFolder {
    /// The account's name, and its own.
    fn names(&self) -> (&AccountName, &FolderName);
}

impl<T: AccountFolder> AccountFolder for &T {
    fn names(&self) -> (&AccountName, &FolderName) {
        T::names(self)
    }
}

/// A message: its account, its folder, and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref {
    account: [u8; 2],
    folder: [u8; 4],
    /// The folder's UIDVALIDITY.
    pub validity: u32,
    /// Its UID.
    pub uid: u32,
}

impl Ref {
    /// The message with this UID, while the folder has this UIDVALIDITY.
    pub fn new(folder: &impl AccountFolder, validity: u32, uid: u32) -> Self {
        let (account, folder) = folder.names();
        Self {
            account: digest(&**account),
            folder: digest(folder.wire()),
            validity,
            uid,
        }
    }

    /// Whether it names this folder, under any UIDVALIDITY.
    pub fn is_in(&self, folder: &impl AccountFolder) -> bool {
        *self == Self::new(folder, self.validity, self.uid)
    }

    /// Whether both name the same folder.
    pub fn is_beside(&self, other: &Self) -> bool {
        (self.account, self.folder) == (other.account, other.folder)
    }

    /// Whether it names this account.
    pub fn is_in_account(&self, name: &AccountName) -> bool {
        self.account == digest(&**name)
    }

    /// Whether it names a folder of this name, in any account.
    pub fn is_in_folder(&self, folder: &Folder) -> bool {
        self.folder == digest(folder.name.wire())
    }

    /// Refuses the one pair of names in 65,536 that refs could not tell apart.
    pub fn check_distinct<'a>(names: impl Iterator<Item = &'a AccountName>) -> Result<()> {
        let mut seen = std::collections::HashMap::new();
        for name in names {
            if let Some(twin) = seen.insert(digest::<2>(&**name), name) {
                let cause = format!("refs cannot tell the accounts {twin} and {name} apart");
                return Err(invalid(cause).hint("Rename one of them."));
            }
        }
        Ok(())
    }

    /// The answer when the message is gone.
    pub fn stale(&self) -> Error {
        Code::NotFound
            .because(format!("the message {self} is no longer there"))
            .hint("It was moved or deleted, or the server renumbered its folder. Search again, or use the `new_ref` that a move or an undo gave.")
    }
}

impl std::fmt::Display for Ref {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let uid = &self.uid.to_be_bytes()[self.uid.leading_zeros() as usize / 8..];
        let mut bytes = [
            &self.account[..],
            &self.folder,
            &self.validity.to_be_bytes(),
            uid,
        ]
        .concat();
        bytes.extend(digest::<1>(&bytes));
        write!(formatter, "{VERSION}{}", URL_SAFE_NO_PAD.encode(bytes))
    }
}

impl std::str::FromStr for Ref {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let bytes = URL_SAFE_NO_PAD.decode(text.strip_prefix(VERSION)?).ok()?;
            let (account, rest) = bytes.split_first_chunk()?;
            let (folder, rest) = rest.split_first_chunk()?;
            let (validity, rest) = rest.split_first_chunk()?;
            let (_check, uid) = rest.split_last()?;
            Some(Self {
                account: *account,
                folder: *folder,
                validity: u32::from_be_bytes(*validity),
                uid: uid.iter().fold(0, |uid, byte| uid << 8 | u32::from(*byte)),
            })
        };
        parse()
            .filter(|parsed| parsed.uid != 0 && parsed.to_string() == text)
            .ok_or_else(|| {
                invalid(format!("`{text}` is not a ref")).hint("Copy it from `search` or `inbox`.")
            })
    }
}

impl Serialize for Ref {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Ref {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (String::deserialize(deserializer)?.parse()).map_err(for_serde)
    }
}

fn digest<const N: usize>(bytes: impl AsRef<[u8]>) -> [u8; N] {
    let hash = Sha256::digest(bytes);
    std::array::from_fn(|at| hash[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(uid: u32) -> Ref {
        Ref {
            account: digest("main"),
            folder: digest("INBOX"),
            validity: 1_790_000_000,
            uid,
        }
    }

    #[test]
    fn version_1_stays_readable() {
        assert_eq!("mDW6D7LUharE7gBJnhw".parse(), Ok(sample(4711)));
    }

    #[test]
    fn every_size_of_uid_comes_back() {
        for uid in [1, 255, 256, 65_536, u32::MAX] {
            assert_eq!(sample(uid).to_string().parse(), Ok(sample(uid)));
        }
    }

    #[test]
    fn a_mistyped_ref_is_not_another_message() {
        let good = sample(4711).to_string();
        for at in 0..good.len() {
            let (head, tail) = (&good[..at], &good[at + 1..]);
            assert!(format!("{head}~{tail}").parse::<Ref>().is_err());
            assert!(format!("{head}{tail}").parse::<Ref>().is_err());
        }
        assert!(good.replace(&good[15..16], "x").parse::<Ref>().is_err());
    }
}
