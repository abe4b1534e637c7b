//! orga-mail-draft

mod costs;
mod faults;
mod life;
mod originals;
mod ownership;
mod replies;
mod servers;

use crate::support::calls::Reply;
use crate::support::{DRAFTS, Flag, World};

fn update(world: &World, id: &str, revision: u32, flags: &[&str]) -> Reply {
    let revision = revision.to_string();
    world.call(
        "mail-draft",
        &[&["update", "--id", id, "--revision", &revision], flags].concat(),
    )
}

/// Does what a mail app does when the owner edits the only draft: saves a new copy, and removes the old.
fn edit_as_owner(world: &World, edit: impl Fn(String) -> String) {
    let (old, mut app) = (world.drafts().remove(0), world.mail_app());
    app.append(DRAFTS, &[Flag::Draft], edit(old.text()).as_bytes())
        .unwrap();
    app.remove(DRAFTS, old.uid).unwrap();
}
