//! Which drafts a caller reaches. Agents share them, but a draft may hold mail from any folder, so
//! a ticket that has only some folders reaches only the drafts that it made.

use std::cell::RefCell;
use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use orga_api::Result;
use orga_api::mail_draft::DraftId;
use orga_config::Allowlist;
use orga_daemon::{Call, PrincipalId, outside_mandate};

/// No ticket runs for longer.
const REMEMBERED: SignedDuration = SignedDuration::from_hours(24);

/// Who made the drafts of such tickets, and when. A ticket's connection ends with the daemon, so
/// memory is enough.
#[derive(Default)]
pub(crate) struct Reach(RefCell<BTreeMap<DraftId, (PrincipalId, Timestamp)>>);

impl Reach {
    /// Notes a draft before it is saved, so that it can be looked for after `outcome_unknown`.
    pub(crate) fn add(&self, call: &Call, id: &DraftId) {
        if !has_all_folders(call) {
            let (mut makers, now) = (self.0.borrow_mut(), call.now.timestamp());
            makers.retain(|_, (_, made)| now.duration_since(*made) < REMEMBERED);
            makers.insert(id.clone(), (call.principal_id(), now));
        }
    }

    pub(crate) fn has(&self, call: &Call, id: &DraftId) -> bool {
        let maker = self.0.borrow().get(id).map(|(maker, _)| *maker);
        has_all_folders(call) || maker == Some(call.principal_id())
    }

    pub(crate) fn check(&self, call: &Call, id: &DraftId) -> Result<()> {
        match self.has(call, id) {
            true => Ok(()),
            false => Err(outside_mandate("a draft that someone else made")),
        }
    }
}

fn has_all_folders(call: &Call) -> bool {
    Allowlist::default().is_within(&call.permit.folders)
}
