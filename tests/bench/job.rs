//! One question to Orga and its peers, with the answer that it must get.

use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use serde_json::Value;

use crate::corpus::Message;
use crate::measure::{Cost, PEER_RUNS, RUNS, program};
use crate::support::{World, list, text};

/// How many messages a reply has at most, unless it is a thread.
pub const PAGE: usize = 20;

/// Set once a cell says `failed` in place of a figure.
pub static HAS_FAILED: AtomicBool = AtomicBool::new(false);

pub struct Job<'a> {
    /// A capability, and its client's arguments.
    words: Vec<String>,
    check: Box<dyn Fn(&Value) + 'a>,
    /// The arguments of each peer that can do the same.
    peers: Vec<(&'static str, String)>,
    /// What a peer has to print.
    subjects: Vec<&'a str>,
    prepare: Box<dyn Fn() + 'a>,
}

impl<'a> Job<'a> {
    /// `check` panics at a wrong reply.
    pub fn new(line: &str, check: impl Fn(&Value) + 'a) -> Self {
        Self {
            words: line.split(' ').map(str::to_owned).collect(),
            check: Box::new(check),
            peers: Vec::new(),
            subjects: Vec::new(),
            prepare: Box::new(|| ()),
        }
    }

    /// The reply must be the first page of these messages.
    pub fn finding(line: &str, hits: impl IntoIterator<Item = &'a Message>) -> Self {
        Self::finding_up_to(PAGE, line, hits)
    }

    pub fn finding_up_to(
        limit: usize,
        line: &str,
        hits: impl IntoIterator<Item = &'a Message>,
    ) -> Self {
        // Held mail matches no term, so the page can reach further.
        let hits = Vec::from_iter(hits.into_iter().take(2 * limit));
        let subjects = hits.iter().take(limit).map(|hit| &*hit.subject).collect();
        let check = move |reply: &Value| {
            let found = arrivals(reply);
            let expected = (hits.iter())
                .filter(|hit| !hit.is_held || found.contains(&hit.arrived))
                .map(|hit| hit.arrived);
            assert_eq!(found, Vec::from_iter(expected.take(limit)));
        };
        Self {
            subjects,
            ..Self::new(line, check)
        }
    }

    /// Adds an argument that has blanks.
    pub fn argument(mut self, argument: &str) -> Self {
        self.words.push(argument.to_owned());
        self
    }

    pub fn beside(mut self, peer: &'static str, arguments: &str) -> Self {
        self.peers.push((peer, arguments.to_owned()));
        self
    }

    /// Has something happen before Orga is timed.
    pub fn after(mut self, prepare: impl Fn() + 'a) -> Self {
        self.prepare = Box::new(prepare);
        self
    }

    fn arguments_of(&self, peer: &str) -> Option<Vec<&str>> {
        let (_, line) = self.peers.iter().find(|(name, _)| *name == peer)?;
        Some(line.split(' ').collect())
    }
}

/// A row's jobs, one for each run. They are made beforehand, since that can take a while.
pub struct Runs<'a>(Vec<Job<'a>>);

impl<'a> Runs<'a> {
    pub fn of(job: impl Fn(usize) -> Job<'a>) -> Self {
        Self((0..=RUNS).map(job).collect())
    }

    /// What Orga takes, unless it fails or answers wrongly.
    pub fn cost(&self, world: &World) -> Option<Cost> {
        let command = |run: usize| {
            let Job { words, prepare, .. } = &self.0[run];
            prepare();
            let mut command = program(world, &format!("orga-{}", words[0]), &[]);
            command.args(&words[1..]);
            command
        };
        let check = |run: usize, output: &str| {
            let reply: Value = serde_json::from_str(output).unwrap();
            assert_eq!(reply["warning"], Value::Null);
            (self.0[run].check)(&reply);
        };
        unless_it_fails(|| Cost::checked(world.imap(), RUNS, command, check))
    }

    /// The cell of a peer, whose `command` is made of its arguments if it is installed.
    pub fn cell(
        &self,
        world: &World,
        peer: &str,
        command: impl Fn(&[&str]) -> Option<Command>,
        show: impl FnOnce(Cost) -> String,
    ) -> String {
        if self.0[0].arguments_of(peer).is_none() {
            return String::new();
        }
        let command = |run: usize| command(&self.0[run].arguments_of(peer)?);
        if command(0).is_none() {
            return "not installed".to_owned();
        }
        let check = |run: usize, output: &str| {
            for subject in &self.0[run].subjects {
                let subject = subject.trim_start_matches("Re: ");
                assert!(output.contains(subject), "{peer} did not find {subject:?}");
            }
        };
        let cost = || Cost::checked(world.imap(), PEER_RUNS, |run| command(run).unwrap(), check);
        unless_it_fails(cost).map_or("failed".to_owned(), show)
    }
}

/// When each message of a reply arrived.
pub fn arrivals(reply: &Value) -> Vec<Timestamp> {
    let messages = list(&reply["messages"]).iter();
    (messages.map(|message| text(&message["date"]).parse().unwrap())).collect()
}

/// A run takes minutes, so one wrong answer does not end it. The panic has printed the cause.
fn unless_it_fails(measure: impl FnOnce() -> Cost) -> Option<Cost> {
    let cost = panic::catch_unwind(AssertUnwindSafe(measure)).ok();
    HAS_FAILED.fetch_or(cost.is_none(), Ordering::Relaxed);
    cost
}
