//! orga-mail-draft

mod costs;
mod excerpts;
mod faults;
mod life;
mod originals;
mod ownership;
mod replies;
mod rsvp;
mod servers;
mod unsubscribe;
mod writing;

use mail_parser::{MessageParser, MimeHeaders};

use crate::support::calls::Reply;
use crate::support::{DRAFTS, Flag, World};

fn update(world: &World, id: &str, revision: u32, flags: &[&str]) -> Reply {
    let revision = revision.to_string();
    world.call(
        "mail-draft",
        &[&["update", "--id", id, "--revision", &revision], flags].concat(),
    )
}

/// The newest draft's plain text, with `\n` between lines.
fn plain(world: &World) -> String {
    let text = String::from_utf8(part(world, "plain").unwrap()).unwrap();
    text.replace("\r\n", "\n").trim_end().to_owned()
}

/// The newest draft's HTML. It is empty if there is none.
fn html(world: &World) -> String {
    String::from_utf8(part(world, "html").unwrap_or_default()).unwrap()
}

/// The content of the newest draft's first part with this subtype.
fn part(world: &World, subtype: &str) -> Option<Vec<u8>> {
    let source = world.drafts().pop().unwrap().text();
    let message = MessageParser::new().parse(&source).unwrap();
    let mut parts = message.parts.iter();
    let found = parts.find(|part| part.content_type().unwrap().subtype() == Some(subtype))?;
    Some(found.contents().to_vec())
}

/// Does what a mail app does when the owner edits the only draft: saves a new copy, and removes the old.
fn edit_as_owner(world: &World, edit: impl Fn(String) -> String) {
    let (old, mut app) = (world.drafts().remove(0), world.mail_app());
    app.append(DRAFTS, &[Flag::Draft], edit(old.text()).as_bytes())
        .unwrap();
    app.remove(DRAFTS, old.uid).unwrap();
}
