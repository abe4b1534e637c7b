//! What a server answered, without its words.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use async_imap::imap_proto::rfc2087::QuotaResourceName;
use async_imap::imap_proto::rfc4314::AclRight;
use async_imap::imap_proto::rfc4315::UidSetMember;
use async_imap::imap_proto::{
    AttributeValue, Capability, MailboxDatum, Outcome, Response, ResponseCode, SectionPath, Status,
    StatusAttribute,
};
use jiff::Timestamp;
use orga_api::{Code, Error, Result};
use orga_mime::Entity;

use crate::refusal::Cause;
use crate::{Folder, FolderName, FolderStatus, Section, body_structure};

/// No command copies more, and a range in an answer could be of billions.
const MAX_COPIED: usize = 1000;

/// How one command ended, and the data that came while it was the oldest one under way.
///
/// A server may interleave the data of commands that were sent together. Merge the answers of
/// those that share a folder, as [`Session::run_pipelines`](crate::Session::run_pipelines) does.
#[derive(Debug, Default)]
pub struct Answer {
    pub(crate) refusal: Option<Error>,
    /// Whether the refusal is a BAD: the server did not understand the command.
    pub(crate) is_bad: bool,
    /// From `APPENDUID`: the folder's UIDVALIDITY and the new UID.
    pub appended: Option<(u32, u32)>,
    /// From `COPYUID`.
    pub copied: Vec<Copied>,
    /// The UIDVALIDITY of the folder that was opened.
    pub uid_validity: Option<u32>,
    /// The UIDs that a search found.
    pub hits: Vec<u32>,
    /// Whether the folder was opened READ-ONLY, or MYRIGHTS lacks the right to add a message.
    pub is_read_only: bool,
    /// Whether a quota that was listed is used up.
    pub is_full: bool,
    pub(crate) uid_next: Option<u32>,
    pub(crate) exists: Option<u32>,
    pub(crate) capabilities: Vec<String>,
    pub(crate) folders: Vec<Folder>,
    pub(crate) statuses: HashMap<FolderName, FolderStatus>,
    pub(crate) vanished: Vec<RangeInclusive<u32>>,
    pub(crate) fetched: Vec<Fetched>,
}

/// Where a message was copied or moved to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copied {
    /// Its UID in the open folder.
    pub old_uid: u32,
    /// The other folder's UIDVALIDITY.
    pub uid_validity: u32,
    /// Its UID there.
    pub new_uid: u32,
}

/// What was fetched of one message.
#[derive(Debug, Default)]
pub struct Fetched {
    /// Its UID.
    pub uid: u32,
    /// Its flags.
    pub flags: Option<Flags>,
    /// Its INTERNALDATE.
    pub arrived: Option<Timestamp>,
    /// Its size in bytes.
    pub size: Option<u32>,
    /// Its X-GM-MSGID, which on Gmail is the same in every folder.
    pub gmail_id: Option<u64>,
    /// Its BODYSTRUCTURE, if the server's was readable.
    pub structure: Option<Box<Entity>>,
    /// The sections that were asked for.
    pub sections: BTreeMap<Section, Vec<u8>>,
}

/// The system flags that Orga looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// `\Seen`
    pub seen: bool,
    /// `\Answered`
    pub answered: bool,
    /// `\Flagged`
    pub flagged: bool,
    /// `\Deleted`
    pub deleted: bool,
    /// `\Draft`
    pub draft: bool,
}

impl Answer {
    /// The answer, if the command ended in OK.
    pub fn ok(mut self) -> Result<Self> {
        self.refusal.take().map_or(Ok(self), Err)
    }

    /// Whether the command ended in a NO that gives no cause which Orga knows.
    pub fn is_bare_no(&self) -> bool {
        let is_bare = |error: &Error| error.code == Code::UpstreamError && error.hint.is_none();
        !self.is_bad && self.refusal.as_ref().is_some_and(is_bare)
    }

    pub(crate) fn finish(
        &mut self,
        command: &str,
        status: &Status,
        outcome: &Outcome<'_>,
        cause: Option<Cause>,
    ) {
        self.note_code(outcome);
        if *status != Status::Ok {
            self.refusal =
                Some(cause.map_or_else(|| refusal(command, status, outcome), Cause::error));
            self.is_bad = *status == Status::Bad;
        }
    }

    pub(crate) fn note(&mut self, response: &Response<'_>) {
        match response {
            Response::Data { outcome, .. } => self.note_code(outcome),
            Response::Capabilities(listed) => self.capabilities = capability_names(listed),
            Response::MyRights(mine) => {
                self.is_read_only = !mine.rights.contains(&AclRight::Insert)
            }
            Response::Quota(quota) => {
                self.is_full |= quota.resources.iter().any(|resource| {
                    let counts_mail = !matches!(resource.name, QuotaResourceName::Atom(_));
                    // Some servers write "no limit" as 0.
                    counts_mail && (1..=resource.usage).contains(&resource.limit)
                });
            }
            Response::Fetch(_, items) => self.fetched.extend(fetched(items)),
            Response::Vanished { uids, .. } => self.vanished.extend_from_slice(uids),
            Response::MailboxData(MailboxDatum::Exists(count)) => self.exists = Some(*count),
            Response::MailboxData(MailboxDatum::Search(uids)) => self.hits.extend(uids),
            Response::MailboxData(MailboxDatum::List(listed)) => {
                self.folders.extend(Folder::from_server(listed));
            }
            Response::MailboxData(MailboxDatum::Status { mailbox, status }) => {
                let name = FolderName::from_server(mailbox);
                let known = self.statuses.entry(name).or_default();
                for item in status {
                    match *item {
                        StatusAttribute::Messages(count) => known.messages = count,
                        StatusAttribute::Unseen(count) => known.unread = count,
                        StatusAttribute::UidValidity(number) => known.uid_validity = number,
                        StatusAttribute::UidNext(uid) => known.uid_next = uid,
                        StatusAttribute::HighestModSeq(number) => known.highest_modseq = number,
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn note_code(&mut self, outcome: &Outcome<'_>) {
        match &outcome.code {
            Some(ResponseCode::UidValidity(number)) => self.uid_validity = Some(*number),
            Some(ResponseCode::ReadOnly) => self.is_read_only = true,
            Some(ResponseCode::UidNext(uid)) => self.uid_next = Some(*uid),
            Some(ResponseCode::Capabilities(listed)) => {
                self.capabilities = capability_names(listed)
            }
            Some(ResponseCode::CopyUid(validity, old, new)) => {
                let pairs = each_uid(old).zip(each_uid(new));
                let copied = pairs.map(|(old_uid, new_uid)| Copied {
                    old_uid,
                    uid_validity: *validity,
                    new_uid,
                });
                let room = MAX_COPIED - self.copied.len();
                self.copied.extend(copied.take(room));
            }
            Some(ResponseCode::AppendUid(validity, uids)) => {
                if let [UidSetMember::Uid(uid)] = uids[..] {
                    self.appended = Some((*validity, uid));
                }
            }
            _ => {}
        }
    }
}

fn each_uid(set: &[UidSetMember]) -> impl Iterator<Item = u32> {
    set.iter().flat_map(|member| match member {
        UidSetMember::Uid(uid) => *uid..=*uid,
        UidSetMember::UidRange(range) => range.clone(),
    })
}

/// In upper case.
fn capability_names(listed: &[Capability<'_>]) -> Vec<String> {
    let name = |one: &Capability<'_>| match one {
        Capability::Atom(name) => Some(name.to_ascii_uppercase()),
        Capability::Auth(name) => Some(format!("AUTH={}", name.to_ascii_uppercase())),
        Capability::Imap4rev1 => None,
    };
    listed.iter().filter_map(name).collect()
}

fn refusal(command: &str, status: &Status, outcome: &Outcome<'_>) -> Error {
    let text = outcome.information.as_deref().unwrap_or_default();
    let refused = |why: &str| format!("the mail server refused {command}{why}");
    match outcome.code {
        Some(ResponseCode::BadCharset(_)) => Code::Unsupported
            .because("the mail server cannot search for text beyond ASCII")
            .hint("Search for a part of the term that is plain ASCII."),
        Some(ResponseCode::TryCreate) => Code::UpstreamError
            .because(refused(": the folder does not exist"))
            .hint("The owner may have renamed or deleted it."),
        _ if text.starts_with("[OVERQUOTA]") => Code::UpstreamError
            .because(refused(": the mailbox is full"))
            .hint("The owner must make room."),
        _ if text.starts_with("[TOOBIG]") => Code::TooLarge.because(refused(": it is too big")),
        _ if *status == Status::No => Code::UpstreamError.because(refused(" (NO)")),
        _ => Code::UpstreamError.because(refused(" (BAD)")),
    }
}

/// `None` without a UID: that is an unsolicited update of a flag.
fn fetched(items: &[AttributeValue<'_>]) -> Option<Fetched> {
    let mut message = Fetched::default();
    for item in items {
        match item {
            AttributeValue::Uid(uid) => message.uid = *uid,
            AttributeValue::Rfc822Size(size) => message.size = Some(*size),
            AttributeValue::GmailMsgId(id) => message.gmail_id = Some(*id),
            AttributeValue::InternalDate(text) => {
                message.arrived = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", text.trim()).ok();
            }
            AttributeValue::Flags(flags) => {
                let has = |name: &str| flags.iter().any(|flag| flag.eq_ignore_ascii_case(name));
                message.flags = Some(Flags {
                    seen: has(r"\Seen"),
                    answered: has(r"\Answered"),
                    flagged: has(r"\Flagged"),
                    deleted: has(r"\Deleted"),
                    draft: has(r"\Draft"),
                });
            }
            AttributeValue::BodyStructure(structure) => {
                message.structure = Some(body_structure::entity(structure).into())
            }
            AttributeValue::BodySection { section, data, .. } => {
                let section = match section {
                    None => Section::Whole,
                    Some(SectionPath::Part(path, _)) => Section::Part(path.clone()),
                    Some(SectionPath::Full(_)) => Section::Header,
                };
                message
                    .sections
                    .extend(data.as_ref().map(|data| (section, data.to_vec())));
            }
            _ => {}
        }
    }
    (message.uid != 0).then_some(message)
}

impl Fetched {
    pub(crate) fn merge(&mut self, more: Self) {
        self.uid = more.uid;
        self.flags = more.flags.or(self.flags);
        self.arrived = more.arrived.or(self.arrived);
        self.size = more.size.or(self.size);
        self.gmail_id = more.gmail_id.or(self.gmail_id);
        self.structure = more.structure.or(self.structure.take());
        self.sections.extend(more.sections);
    }
}

/// Undoes the escapes of a quoted string, which the parser leaves in.
pub(crate) fn unescape(quoted: &str) -> String {
    let pieces: Vec<_> = quoted
        .split(r"\\")
        .map(|piece| piece.replace("\\\"", "\""))
        .collect();
    pieces.join("\\")
}
