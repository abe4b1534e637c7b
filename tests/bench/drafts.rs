//! The rows for drafts.

use std::time::Duration;

use serde_json::{Value, json};

use crate::job::Job;
use crate::measure::ROUND_TRIP;
use crate::support::*;
use crate::table::{DRAFT_FILE, Table};

pub fn rows(table: &mut Table, world: &World, drafts: usize) {
    world.imap().delay(Duration::ZERO);
    let id = world.draft(&[]);
    for _ in 1..drafts {
        let draft = json!({"to": [OWNER], "body": "Hi"});
        world.wire("mail-draft", "create", draft).ok();
    }
    world.imap().delay(ROUND_TRIP);

    table.row(world, &format!("List {drafts} drafts"), |_| {
        Job::new("mail-draft list", |reply| {
            assert_eq!(list(&reply["drafts"]).len(), drafts);
        })
    });
    let draft = format!("From: {OWNER}\r\nTo: {OWNER}\r\nSubject: Plan\r\n\r\nHi");
    world.write(DRAFT_FILE, draft);
    table.row(world, "Save a draft", |_| {
        create()
            .beside("himalaya", &format!("message save --folder {DRAFTS}"))
            .beside("python", "draft")
    });
    table.row(world, "Update a draft", |run| {
        let revision = run + 1;
        let line = format!("mail-draft update --id {id} --revision {revision} --body Two");
        Job::new(&line, saves(revision + 1))
    });

    let mut world = crate::world();
    world.dovecot_options.capabilities = Some("IMAP4rev1 UIDPLUS".into());
    world.draft(&[]);
    world.imap().delay(ROUND_TRIP);
    table.row(&world, "Save a draft, without LITERAL+", |_| create());
}

fn create() -> Job<'static> {
    let line = format!("mail-draft create --to {OWNER} --subject Plan --body Hi");
    Job::new(&line, saves(1))
}

fn saves(revision: usize) -> impl Fn(&Value) {
    move |reply| assert_eq!(reply["draft"]["revision"], revision)
}
