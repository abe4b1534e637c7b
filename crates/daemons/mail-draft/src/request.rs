//! Which arguments go together, and what they must not hide. No I/O.

use orga_api::Result;
use orga_api::mail_draft::{Create, Field, Update};
use orga_api::value::{Address, invalid};

/// Refuses a create whose arguments do not go together.
pub(crate) fn check_create(asked: &Create) -> Result<()> {
    let to = asked.to.iter().flat_map(|list| list.iter());
    check_hides_nothing(
        &[
            asked.subject.as_deref(),
            asked.body.as_deref(),
            asked.quoted.as_deref(),
        ],
        to.chain(asked.cc.iter()).chain(asked.bcc.iter()),
    )?;
    if asked.reply.is_none() && (asked.all || asked.quote) {
        return Err(invalid("--all and --quote need --reply"));
    }
    if asked.rsvp.is_some() && asked.reply.is_none() {
        return Err(invalid("--rsvp needs --reply"));
    }
    if asked.rsvp.is_some() && (asked.all || asked.to.is_some()) {
        return Err(invalid(
            "--rsvp goes to the organizer, so it takes no --to or --all",
        ));
    }
    if asked.unsubscribe.is_some() {
        return check_unsubscribe(asked);
    }
    if asked.reply.is_some() && asked.forward.is_some() {
        return Err(invalid("give --reply or --forward, not both"));
    }
    if asked.quoted.is_some() && (asked.quote || asked.forward.is_some()) {
        return Err(invalid("`quoted` goes with neither --quote nor --forward"));
    }
    if asked.body.is_none() && asked.forward.is_none() && asked.rsvp.is_none() {
        return Err(invalid("a draft needs a body").hint("Give --body or --body-file."));
    }
    Ok(())
}

fn check_unsubscribe(asked: &Create) -> Result<()> {
    let has_recipient = asked.to.is_some() || !asked.cc.is_empty() || !asked.bcc.is_empty();
    let has_text = asked.subject.is_some() || asked.body.is_some() || asked.quoted.is_some();
    let has_file = !asked.attachments.is_empty() || !asked.attach_part.is_empty();
    let has_original = asked.reply.is_some() || asked.forward.is_some();
    if has_recipient || has_text || has_file || has_original || asked.markdown {
        return Err(invalid("--unsubscribe makes the whole draft")
            .hint("It goes only with --from, --key and --account."));
    }
    Ok(())
}

/// Refuses an update that changes nothing, or that both sets and clears a field.
pub(crate) fn check_update(asked: &Update) -> Result<()> {
    let lists = [&asked.to, &asked.cc, &asked.bcc].into_iter().flatten();
    check_hides_nothing(
        &[asked.subject.as_deref(), asked.body.as_deref()],
        lists.flat_map(|list| list.iter()),
    )?;
    let fields = [
        (Field::To, asked.to.is_some()),
        (Field::Cc, asked.cc.is_some()),
        (Field::Bcc, asked.bcc.is_some()),
        (Field::Subject, asked.subject.is_some()),
        (Field::Body, asked.body.is_some()),
        (Field::Markdown, asked.markdown),
    ];
    let set = Vec::from_iter(fields.iter().filter(|one| one.1).map(|one| one.0));
    if let Some(field) = set.iter().find(|field| asked.clear.contains(field)) {
        let cause = format!("{field:?} is both given and cleared");
        return Err(invalid(cause.to_lowercase()));
    }
    if asked.signature && asked.no_signature {
        return Err(invalid("give --signature or --no-signature, not both"));
    }
    let touches_files =
        !(asked.attachments.is_empty() && asked.attach_part.is_empty() && asked.detach.is_empty());
    let touches_sender = asked.from.is_some() || asked.signature || asked.no_signature;
    if set.is_empty() && asked.clear.is_empty() && !touches_sender && !touches_files {
        let error = invalid("the update names nothing to change");
        return Err(error.hint("Give a field, such as --body."));
    }
    Ok(())
}

/// An owner who reads a draft in a mail program would send such text unawares.
fn check_hides_nothing<'a>(
    texts: &[Option<&'a str>],
    recipients: impl Iterator<Item = &'a Address>,
) -> Result<()> {
    let names = recipients.filter_map(Address::name);
    let mut texts = texts.iter().copied().flatten().chain(names);
    if let Some(invisible) = texts.find_map(orga_text::excess_invisible) {
        let code = u32::from(invisible);
        return Err(invalid(format!(
            "the subject, the body or a name has invisible characters that could hide text, \
             such as U+{code:04X}"
        ))
        .hint("Leave them out. The owner would send them without seeing them."));
    }
    Ok(())
}
