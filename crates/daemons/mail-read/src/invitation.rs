//! The event that a message's calendar part is about.

use jiff::tz::TimeZone;
use orga_api::mail_read::Invitation;
use orga_api::value::format_time;
use orga_ical::{Moment, Status};
use orga_screen::{Context, Links, Mail, Policy, screen_fields};
use orga_text::plain_line;

/// `None` if there is none whose time can be read. The file is then an attachment like any other.
pub(crate) fn of(
    mail: &Mail,
    policy: &Policy,
    context: Context,
    zone: &TimeZone,
) -> Option<Invitation> {
    let event = orga_ical::invitation(mail.calendar.as_deref()?, zone)?;
    let organizer = event.organizer.map(|person| person.to_string());
    let fields = [
        &event.summary,
        &event.location,
        &event.uid,
        &organizer,
        &event.rrule,
        &event.zone,
    ];
    let fields = fields.map(|text| text.as_deref().unwrap_or_default());
    let mut shown = screen_fields(&fields, Links::AsInMail, policy, context).shown()?;
    for text in &mut shown {
        mail.codes.mask(text);
    }
    let [summary, location, uid, organizer, rrule, timezone] = shown.try_into().ok()?;
    let format = |moment| match moment {
        Moment::Date(date) => date.to_string(),
        Moment::Instant(instant) => format_time(instant, zone),
    };
    Some(Invitation {
        method: event.method,
        // A cleaned UID would name no event.
        uid: event.uid.filter(|own| *own == plain_line(&uid)),
        organizer: Some(plain_line(&organizer)),
        summary: Some(summary),
        start: format(event.start),
        end: format(event.end),
        location: Some(location),
        rrule: Some(plain_line(&rrule)),
        timezone: Some(plain_line(&timezone)),
        exceptions: Some(event.exceptions).filter(|count| *count > 0),
        status: (event.status.filter(|status| *status != Status::Confirmed))
            .map(|status| status.to_string()),
        response: event.answer.map(|answer| answer.to_string()),
        occurrence: event.occurrence.map(format),
        following: event.following,
        more: Some(event.more).filter(|count| *count > 0),
    })
}
