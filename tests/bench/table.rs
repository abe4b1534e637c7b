//! The table of mail calls, beside himalaya and Python's imaplib.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use crate::job::{Job, Runs};
use crate::measure::{Cost, peer, python};
use crate::support::{OWNER, PASSWORD, World};

/// A peer reads this file, if there is one, on its standard input.
pub const DRAFT_FILE: &str = "draft.eml";

pub struct Table {
    /// The milliseconds of the first row.
    cheapest: Option<f64>,
}

impl Table {
    pub fn begin(world: &World) -> Self {
        write_himalaya_config(world);
        println!("\nMilliseconds (round trips), and for a peer how many times Orga's.\n");
        println!("| | Orga | Times the first row | KB fetched | himalaya | Python |");
        println!("|---|---|---|---|---|---|");
        Self { cheapest: None }
    }

    pub fn row<'a>(&mut self, world: &World, title: &str, job: impl Fn(usize) -> Job<'a>) {
        let runs = Runs::of(job);
        let Some(cost) = runs.cost(world) else {
            return println!("| {title} | failed | | | | |");
        };
        let times = cost.milliseconds / *self.cheapest.get_or_insert(cost.milliseconds);
        let show = |theirs: Cost| theirs.beside(&cost);
        let himalaya = runs.cell(world, "himalaya", |words| himalaya(world, words), show);
        let port = world.imap().port();
        let python = runs.cell(world, "python", |words| python(world, port, words), show);
        let fetched = cost.received / 1000;
        println!("| {title} | {cost} | {times:.1} | {fetched} | {himalaya} | {python} |");
    }
}

fn himalaya(world: &World, arguments: &[&str]) -> Option<Command> {
    let mut command = peer(world, "himalaya", arguments)?;
    command.env("HIMALAYA_CONFIG", world.path("himalaya.toml"));
    if let Ok(draft) = File::open(world.path(DRAFT_FILE)) {
        command.stdin(draft);
    }
    Some(command)
}

fn write_himalaya_config(world: &World) {
    let (port, password) = (world.imap().port(), json!(PASSWORD));
    let config = format!(
        "[accounts.main]\ndefault = true\nemail = '{OWNER}'\n\
         [accounts.main.backend]\ntype = 'imap'\nhost = 'localhost'\nport = {port}\nlogin = '{OWNER}'\n\
         encryption.type = 'tls'\nauth.type = 'password'\nauth.raw = {password}\n"
    );
    world.write("himalaya.toml", config);
}
