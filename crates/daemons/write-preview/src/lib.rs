//! The daemon that says what a write would mean: its canonical form, and the hash of that.
//!
//! It never executes a request, contacts nothing and holds no secret.

use jiff::ZonedDateTime;
use orga_api::mail_draft::check_recipients;
use orga_api::value::Address;
use orga_api::write_preview::{self, MailSend, Preview, Previewed};
use orga_api::{Capability, Code, Result};
use orga_calendar_request::{Creation, Edit};
use orga_daemon::{Call, Service, Setup, Table};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

/// `orga-write-preview-daemon`.
pub struct WritePreview;

impl Service for WritePreview {
    const CAPABILITY: &'static Capability = &write_preview::CAPABILITY;

    fn start(_: &Setup) -> Result<Self> {
        Ok(Self)
    }

    fn operations() -> Table<Self> {
        Table::default().with(preview)
    }
}

async fn preview(_: &WritePreview, call: &Call, request: Preview) -> Result<Previewed> {
    let now = call.now.clone();
    call.compute(move || previewed(&request, &now)).await?
}

fn previewed(request: &Preview, now: &ZonedDateTime) -> Result<Previewed> {
    let canonical = canonical(request, now)?;
    let bytes = serde_jcs::to_vec(&canonical)
        .map_err(|_| Code::Internal.because("a request has no canonical form"))?;
    Ok(Previewed {
        executable: false,
        action: request.action().to_owned(),
        canonical,
        sha256: orga_api::value::hex(&Sha256::digest(bytes)),
    })
}

fn canonical(request: &Preview, now: &ZonedDateTime) -> Result<Value> {
    let (content, account, key, dry_run) = match request {
        Preview::CalendarCreate(create) => {
            let content = Creation::check(create, now)?.canonical;
            (content, &create.account, &create.key, create.dry_run)
        }
        Preview::CalendarUpdate(update) => {
            let content = Edit::check_update(update, now)?.canonical(now.time_zone());
            (content, &update.account, &None, update.dry_run)
        }
        Preview::CalendarDelete(delete) => {
            let content = Edit::check_delete(delete, now)?.canonical(now.time_zone());
            (content, &delete.account, &None, delete.dry_run)
        }
        Preview::MailSend(mail) => (canonical_mail(mail)?, &None, &None, false),
    };
    let options = json!({"account": account, "key": key, "dry_run": dry_run.then_some(true)});
    let fields = [json!({"action": request.action()}), content, options].into_iter();
    let fields = fields.flat_map(|part| match part {
        Value::Object(fields) => fields,
        _ => Map::new(),
    });
    Ok(fields.filter(|(_, value)| !value.is_null()).collect())
}

fn canonical_mail(mail: &MailSend) -> Result<Value> {
    check_recipients(&mail.to, &mail.cc, &mail.bcc)?;
    let in_order = |addresses: &[Address]| {
        let mut addresses: Vec<String> = addresses.iter().map(Address::to_string).collect();
        addresses.sort();
        addresses.dedup();
        (!addresses.is_empty()).then_some(addresses)
    };
    Ok(json!({
        "to": in_order(&mail.to),
        "cc": in_order(&mail.cc),
        "bcc": in_order(&mail.bcc),
        "subject": mail.subject.as_deref().unwrap_or_default(),
        "body": mail.body,
    }))
}
