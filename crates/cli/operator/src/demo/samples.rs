//! The mail and events of Robin Keller, a made-up freelance designer.
//!
//! In the sample files `{date+2}` and `{weekday+2}` stand for the second working day from today,
//! and `{zone}` for the local time zone.

use std::io;

use jiff::civil::{Date, Weekday};
use jiff::{SignedDuration, ZonedDateTime};
use orga_testbed::{CalendarApp, Delivery, Flag, Mailbox};

use super::invoices;

/// Robin's address.
pub const OWNER: &str = "robin@home.example";
/// The calendar that agents may read and write.
pub const WORK: &str = "calendar/public";
/// The calendar that only counts for free time.
pub const PRIVATE: &str = "calendar/private";

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("../../samples/", $name))
    };
}

const READ: &[Flag] = &[Flag::Seen];
const ANSWERED: &[Flag] = &[Flag::Seen, Flag::Answered];
const UNREAD: &[Flag] = &[];

/// Folder, minutes since it arrived, flags and text; oldest first.
const MAILS: [(&str, i64, &[Flag], &str); 18] = [
    ("Sent", 11_600, READ, sample!("mail/books-sent.eml")),
    ("INBOX", 10_150, READ, sample!("mail/invoice-pdf.eml")),
    ("INBOX", 8_700, READ, sample!("mail/invoice-xlsx.eml")),
    ("Sent", 7_300, READ, sample!("mail/quote-asked.eml")),
    ("INBOX", 7_150, READ, sample!("mail/newsletter-paper.eml")),
    ("INBOX", 5_820, READ, sample!("mail/invoice-docx.eml")),
    ("INBOX", 5_700, READ, sample!("mail/books-asked.eml")),
    ("INBOX", 4_410, ANSWERED, sample!("mail/offer-asked.eml")),
    ("Sent", 4_175, READ, sample!("mail/offer-made.eml")),
    ("INBOX", 2_930, READ, sample!("mail/parcel.eml")),
    ("INBOX", 1_615, UNREAD, sample!("mail/newsletter.eml")),
    (
        "INBOX",
        1_370,
        &[Flag::Flagged],
        sample!("mail/expenses.eml"),
    ),
    ("INBOX", 1_195, UNREAD, sample!("mail/invitation.eml")),
    ("INBOX", 410, UNREAD, sample!("mail/offer-accepted.eml")),
    ("INBOX", 265, UNREAD, sample!("mail/sign-in-code.eml")),
    ("INBOX", 140, UNREAD, sample!("mail/injection.eml")),
    ("INBOX", 35, UNREAD, sample!("mail/meeting.eml")),
    (
        "Drafts",
        20,
        &[Flag::Seen, Flag::Draft],
        sample!("mail/own-draft.eml"),
    ),
];

const CALENDARS: [(&str, &str); 2] = [
    (WORK, sample!("work.ics")),
    (PRIVATE, sample!("private.ics")),
];

pub fn fill_mailbox(mailbox: Mailbox, now: &ZonedDateTime) -> io::Result<()> {
    for folder in ["Archive", "Receipts"] {
        mailbox.app()?.create(folder)?;
    }
    for (folder, minutes, flags, text) in MAILS {
        let arrived = now
            .checked_sub(SignedDuration::from_mins(minutes))
            .map_err(io::Error::other)?;
        let date = arrived.strftime("%a, %d %b %Y %H:%M:%S %z");
        let text = invoices::attach(&dated(text, now))?;
        let bytes = format!("Date: {date}\n{text}").into_bytes();
        mailbox.deliver(
            folder,
            [Delivery {
                bytes,
                flags: flags.to_vec(),
                arrived: Some(arrived.timestamp()),
            }],
        )?;
    }
    Ok(())
}

pub fn fill_calendars(app: CalendarApp, now: &ZonedDateTime) -> io::Result<()> {
    for (collection, events) in CALENDARS {
        // Radicale makes a calendar, with an item for each UID, of a file that is put in its place.
        app.put(
            &format!("{collection}/"),
            dated(events, now).replace('\n', "\r\n"),
        )?;
    }
    Ok(())
}

/// The name that the configuration and the events use for the zone of `now`.
pub fn zone_name(now: &ZonedDateTime) -> &str {
    now.time_zone().iana_name().unwrap_or("UTC")
}

/// The day that is `count` working days after today, or before it.
pub fn working_day(now: &ZonedDateTime, count: i8) -> Date {
    let days = now
        .date()
        .series(jiff::Span::new().days(if count < 0 { -1 } else { 1 }))
        .skip(1);
    let working = days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday));
    working
        .take(count.unsigned_abs().into())
        .last()
        .unwrap_or(now.date())
}

fn dated(text: &str, now: &ZonedDateTime) -> String {
    (-20..=20).fold(text.replace("{zone}", zone_name(now)), |text, count| {
        let day = working_day(now, count);
        text.replace(
            &format!("{{date{count:+}}}"),
            &day.strftime("%Y%m%d").to_string(),
        )
        .replace(
            &format!("{{weekday{count:+}}}"),
            &day.strftime("%A").to_string(),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_count_working_days_in_both_directions() {
        let friday = "2026-09-04T12:00[Europe/Berlin]".parse().unwrap();
        let text = dated("{date+0} {date+1} {weekday+2} {date-5} {zone}", &friday);
        assert_eq!(text, "20260904 20260907 Tuesday 20260828 Europe/Berlin");
    }
}
