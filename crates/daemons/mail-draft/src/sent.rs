//! `file_sent`, which only the outbox reaches.

use std::rc::Rc;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use orga_api::outbox::neighbours::{FileSent, Filed, upload_time};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_imap::{Command, Criterion, Fetch, FolderName, Item, Pipeline, Role, Session};

use crate::account::folder_with;
use crate::daemon::MailDraft;

/// Microsoft may give a message a new id, and then keeps the first one in a field of its own.
const ID_FIELDS: &str = "Message-ID X-Microsoft-Original-Message-ID";

pub(crate) async fn file_sent(daemon: &MailDraft, call: &Call, asked: FileSent) -> Result<Filed> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let permit = call.permit_write()?;
    let sent = Timestamp::from_second(asked.sent).map_err(|_| invalid("sent: it is no time"))?;
    let message = Rc::new(asked.data.into_bytes());
    call.extend(upload_time(message.len()));

    let look = async |session: &mut Session| {
        let folder = find_sent(session).await?;
        Ok((
            has(session, &folder, &asked.message_id, sent).await?,
            folder,
        ))
    };
    let (was_there, folder) = account.pool.run(look).await?;
    if !was_there {
        // An append whose answer is lost may still arrive, so only a later call tries again.
        let mut lease = account.pool.lease().await?;
        permit.begin(Code::OutcomeUnknown.because("the mail server's answer was lost"))?;
        append(lease.session(), &folder, message, sent).await?;
    }
    Ok(Filed { was_there })
}

async fn find_sent(session: &mut Session) -> Result<FolderName> {
    folder_with(Role::Sent, session).await?.ok_or_else(|| {
        Code::Unsupported
            .because("the account has no Sent folder")
            .hint("The owner must make one called Sent.")
    })
}

/// Some servers search no header, so this reads the ids of all that was filed since then.
async fn has(
    session: &mut Session,
    folder: &FolderName,
    message_id: &str,
    sent: Timestamp,
) -> Result<bool> {
    // A day begins in a zone of the server's choosing.
    let day = (TimeZone::UTC.to_datetime(sent).date()).saturating_sub(1.day());
    let search = Pipeline::new(folder).search(vec![Criterion::Since(day)]);
    let recent = session.run_pipeline(search).await?.hits;
    if recent.is_empty() {
        return Ok(false);
    }
    let ids = Fetch::by_uid(recent.into_iter().collect(), vec![Item::Fields(ID_FIELDS)]);
    let fetch = Pipeline::new(folder).fetch([ids]);
    let messages = session.run_pipeline(fetch).await?.messages;
    let mut fields = messages.values().flat_map(|one| one.sections.values());
    Ok(fields.any(|fields| String::from_utf8_lossy(fields).contains(message_id)))
}

async fn append(
    session: &mut Session,
    folder: &FolderName,
    message: Rc<Vec<u8>>,
    sent: Timestamp,
) -> Result<()> {
    let command = |name| Command::new(name).string(folder.wire());
    let arrival = sent.strftime("%d-%b-%Y %H:%M:%S +0000").to_string();
    let append = command("APPEND").keyword(r"(\Seen)").string(&arrival);
    let commands = [
        // Courier refuses APPEND while the folder is open read-only.
        command("SELECT"),
        append.literal(message),
        // The connection goes back to the pool, where only Drafts may be open for writing.
        command("EXAMINE"),
    ];
    session.exchange(&commands).await?.remove(1).ok().map(drop)
}
