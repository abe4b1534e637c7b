//! Folders: their names in modified UTF-7, and their roles.

use async_imap::imap_proto::{MailboxListData, NameAttribute};
use base64::Engine;
use base64::alphabet::IMAP_MUTF7;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use crate::response::unescape;

const BASE64: GeneralPurpose = GeneralPurpose::new(&IMAP_MUTF7, NO_PAD);

/// A folder's name as the server wrote it. Apart from INBOX, only a server can name a folder, so
/// nothing that a caller says is ever sent as one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FolderName(String);

impl FolderName {
    pub(crate) fn from_server(quoted: &str) -> Self {
        match quoted.eq_ignore_ascii_case("INBOX") {
            true => Self("INBOX".to_owned()),
            false => Self(unescape(quoted)),
        }
    }

    /// As it goes on the wire.
    pub fn wire(&self) -> &str {
        &self.0
    }

    /// As people read it. A name that is not valid modified UTF-7 is taken as it is.
    pub fn decoded(&self) -> String {
        decode(&self.0).unwrap_or_else(|| self.0.clone())
    }
}

fn decode(wire: &str) -> Option<String> {
    let mut pieces = wire.split('&');
    let mut name = pieces.next()?.to_owned();
    for piece in pieces {
        let (encoded, plain) = piece.split_once('-')?;
        let bytes = BASE64.decode(encoded).ok()?;
        let (units, []) = bytes.as_chunks() else {
            return None;
        };
        let units: Vec<u16> = units.iter().copied().map(u16::from_be_bytes).collect();
        name += &if encoded.is_empty() {
            "&".into()
        } else {
            String::from_utf16(&units).ok()?
        };
        name += plain;
    }
    Some(name)
}

/// What a folder is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Where mail arrives.
    Inbox,
    /// Mail that is not sent yet.
    Drafts,
    /// Mail that the owner sent.
    Sent,
    /// Mail that was put away.
    Archive,
    /// Spam.
    Junk,
    /// Deleted mail.
    Trash,
    /// A view of all mail.
    All,
    /// A view of flagged mail.
    Flagged,
    /// A view of the mail that the server deems important.
    Important,
}

const DRAFTS_NAMES: &[&str] = &[
    "drafts",
    "draft",
    "entwürfe",
    "entwurf",
    "brouillons",
    "borradores",
    "bozze",
    "concepten",
    "rascunhos",
    "utkast",
    "kladder",
    "черновики",
    "草稿箱",
    "下書き",
];

/// The names that count where no folder has the role's flag, best first.
const USUAL_NAMES: &[(Role, &[&str])] = &[
    (Role::Drafts, DRAFTS_NAMES),
    (
        Role::Sent,
        &[
            "sent",
            "sent items",
            "sent messages",
            "sent mail",
            "gesendet",
            "gesendete elemente",
            "gesendete objekte",
            "envoyés",
            "enviados",
            "posta inviata",
            "verzonden",
        ],
    ),
    (Role::Archive, &["archive", "archives", "archiv"]),
    (
        Role::Junk,
        &["junk", "spam", "junk e-mail", "junk email", "spamverdacht"],
    ),
    (
        Role::Trash,
        &[
            "trash",
            "deleted items",
            "deleted messages",
            "papierkorb",
            "gelöscht",
        ],
    ),
];

impl Role {
    /// As replies name it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Inbox => "inbox",
            Self::Drafts => "drafts",
            Self::Sent => "sent",
            Self::Archive => "archive",
            Self::Junk => "junk",
            Self::Trash => "trash",
            Self::All => "all",
            Self::Flagged => "flagged",
            Self::Important => "important",
        }
    }

    /// The names, in lower case, that a folder with this role often has.
    pub fn usual_names(self) -> &'static [&'static str] {
        let found = USUAL_NAMES.iter().find(|(role, _)| *role == self);
        found.map_or(&[], |(_, names)| names)
    }

    fn from_flag(flag: &NameAttribute<'_>) -> Option<Self> {
        Some(match flag {
            NameAttribute::Drafts => Self::Drafts,
            NameAttribute::Sent => Self::Sent,
            NameAttribute::Archive => Self::Archive,
            NameAttribute::Junk => Self::Junk,
            NameAttribute::Trash => Self::Trash,
            NameAttribute::All => Self::All,
            NameAttribute::Flagged => Self::Flagged,
            NameAttribute::Extension(name) if name.eq_ignore_ascii_case(r"\Important") => {
                Self::Important
            }
            _ => return None,
        })
    }
}

/// A folder that can be opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    /// Its name.
    pub name: FolderName,
    /// Its role, by its flag or else by its name.
    pub role: Option<Role>,
    /// It is Drafts, has a usual name for that, or lies below such a folder.
    pub has_drafts: bool,
    delimiter: Option<char>,
}

impl Folder {
    /// The one folder that every account has.
    pub fn inbox() -> Self {
        Self {
            name: FolderName("INBOX".to_owned()),
            role: Some(Role::Inbox),
            has_drafts: false,
            delimiter: None,
        }
    }

    /// `None` for a name that only holds other folders.
    pub(crate) fn from_server(listed: &MailboxListData<'_>) -> Option<Self> {
        let is_hollow = |flag: &NameAttribute<'_>| match flag {
            NameAttribute::Extension(name) => name.eq_ignore_ascii_case(r"\NonExistent"),
            other => *other == NameAttribute::NoSelect,
        };
        if listed.name_attributes.iter().any(is_hollow) {
            return None;
        }
        if listed.name.eq_ignore_ascii_case("INBOX") {
            return Some(Self::inbox());
        }
        Some(Self {
            name: FolderName::from_server(&listed.name),
            role: listed.name_attributes.iter().find_map(Role::from_flag),
            has_drafts: false,
            delimiter: listed
                .delimiter
                .as_ref()
                .and_then(|text| text.chars().last()),
        })
    }

    /// The steps of its name, from the top down, in lower case.
    pub fn path(&self) -> Vec<String> {
        let name = self.name.decoded().to_lowercase();
        let steps = name.split(|character| Some(character) == self.delimiter);
        steps.map(str::to_owned).collect()
    }

    /// The name in lower case, if the folder is at the top or right below INBOX. A `Drafts` in
    /// some project's folder, or in someone else's shared ones, is not the account's.
    fn top_name(&self) -> Option<String> {
        let name = self.name.decoded().to_lowercase();
        match self
            .delimiter
            .and_then(|delimiter| name.split_once(delimiter))
        {
            None => Some(name),
            Some((parent, child)) => (parent == "inbox").then(|| child.to_owned()),
        }
    }
}

/// Gives each role that no folder is flagged with to the folder that has its usual name.
pub(crate) fn guess_roles(folders: &mut [Folder]) {
    let top_names: Vec<_> = folders.iter().map(Folder::top_name).collect();
    for (role, names) in USUAL_NAMES {
        if folders.iter().any(|folder| folder.role == Some(*role)) {
            continue;
        }
        let free_with = |name: &&str| {
            (0..folders.len())
                .find(|&at| folders[at].role.is_none() && top_names[at].as_deref() == Some(name))
        };
        if let Some(at) = names.iter().find_map(free_with) {
            folders[at].role = Some(*role);
        }
    }
    mark_drafts(folders);
}

/// A second mail program often makes a Drafts folder of its own, in its own language.
fn mark_drafts(folders: &mut [Folder]) {
    let is_drafts = |folder: &&Folder| {
        let has_usual_name = folder
            .top_name()
            .is_some_and(|name| DRAFTS_NAMES.contains(&&*name));
        folder.role == Some(Role::Drafts) || folder.role.is_none() && has_usual_name
    };
    let tops = Vec::from_iter(folders.iter().filter(is_drafts).map(|one| one.name.clone()));
    for folder in folders {
        let mut rests = tops
            .iter()
            .filter_map(|top| folder.name.wire().strip_prefix(top.wire()));
        folder.has_drafts =
            rests.any(|rest| rest.is_empty() || rest.chars().next() == folder.delimiter);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_are_decoded_and_broken_ones_kept() {
        for (wire, name) in [
            ("Entw&APw-rfe", "Entwürfe"),
            ("R&-D/&ZeVnLIqe-", "R&D/日本語"),
            ("&2D3eAA-", "😀"),
            (r#"say \"hi\""#, r#"say "hi""#),
            ("R&D", "R&D"),
            ("&2D0-", "&2D0-"),
            ("Entwürfe", "Entwürfe"),
        ] {
            assert_eq!(FolderName::from_server(wire).decoded(), name);
        }
    }

    fn drafts_among(folders: &[(&str, Option<Role>)]) -> Option<String> {
        let folder = |(name, role): &(&str, _)| Folder {
            name: FolderName::from_server(name),
            role: *role,
            has_drafts: false,
            delimiter: Some('.'),
        };
        let mut folders: Vec<_> = folders.iter().map(folder).collect();
        guess_roles(&mut folders);
        let drafts = folders.iter().find(|one| one.role == Some(Role::Drafts));
        drafts.map(|one| one.name.decoded())
    }

    #[test]
    fn a_flag_beats_a_name_and_only_top_names_count() {
        let flagged = drafts_among(&[("Drafts", None), ("Unsent", Some(Role::Drafts))]);
        assert_eq!(flagged.unwrap(), "Unsent");
        let named = drafts_among(&[("Work.Drafts", None), ("INBOX.Entw&APw-rfe", None)]);
        assert_eq!(named.unwrap(), "INBOX.Entwürfe");
        assert_eq!(drafts_among(&[("INBOX.Work.Drafts", None)]), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_name_decodes_to_what_was_encoded(plain in "[a-z /]{0,6}", other in r"[^\x00-\x7f]{1,8}") {
            let bytes: Vec<u8> = other.encode_utf16().flat_map(u16::to_be_bytes).collect();
            let wire = format!("{plain}&{}-{plain}", BASE64.encode(bytes));
            prop_assert_eq!(decode(&wire), Some(format!("{plain}{other}{plain}")));
        }

        #[test]
        fn any_wire_name_is_readable(wire in prop_oneof!["[&A-Za-z0-9,+ü-]{1,16}", orga_garble::text(["R&-D/&ZeVnLIqe-", r#"&2D3eAA- \"hi\""#])]) {
            prop_assert_eq!(FolderName::from_server(&wire).decoded().is_empty(), wire.is_empty());
        }
    }
}
