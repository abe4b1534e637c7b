//! Random things happen to a mailbox, and after each the index changes no answer.
//!
//! `ORGA_FAULT_SEEDS` picks the seeds. A failure prints its seed and the steps that led to it.

mod owner;

use std::ops::Range;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::storage::DAMAGES;
use super::twins::Twins;
use super::{NO_CONDSTORE, progress};
use crate::chaos::seeds;
use crate::mail_read::copies::with_labels;
use crate::support::*;
use owner::{Owner, WORDS};

/// The steps of a game by default, and when seeds are asked for.
const QUICK_STEPS: usize = 18;
const STEPS: usize = 40;

/// The same numbers for the same seed, on every machine.
struct Dice {
    seed: usize,
    throws: usize,
}

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.throws += 1;
        let hash = Sha256::digest(format!("{} {}", self.seed, self.throws));
        usize::from(u16::from_be_bytes([hash[0], hash[1]])) % end
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

struct Game<'a> {
    twins: &'a Twins,
    owner: Owner<'a>,
    dice: Dice,
    /// The refs of the last look at all folders, which the next step may make stale.
    refs: Vec<Value>,
}

impl Game<'_> {
    fn step(&mut self) {
        let world = &self.twins.world;
        match self.dice.below(20) {
            0 => {
                println!("kill");
                world.restart("mail-read");
            }
            1 => {
                let (damage, is_stopped) = (self.dice.pick(&DAMAGES), self.dice.one_in(2));
                println!("{damage:?}, stopped: {is_stopped}");
                if is_stopped {
                    world.kill("mail-read");
                }
                damage.apply(world);
            }
            2 | 3 => self.release(),
            4 => self.acknowledge(),
            5 => {
                self.owner.act(&mut self.dice);
                println!("kill, and no call for the next two");
                world.kill("mail-read");
                self.owner.act(&mut self.dice);
                self.owner.act(&mut self.dice);
            }
            _ => self.owner.act(&mut self.dice),
        }
    }

    fn release(&mut self) {
        let all = self
            .twins
            .agree("search", &json!({"all_folders": true, "limit": 200}));
        let mut withheld = all.unwrap();
        withheld.retain(|one| one["disposition"].is_string() || one["masked_until"].is_string());
        self.tell_both("release", &withheld);
    }

    fn acknowledge(&mut self) {
        let waiting = self.twins.agree("inbox", &json!({})).unwrap();
        self.tell_both("ack", &waiting);
    }

    fn tell_both(&mut self, operation: &str, candidates: &[Value]) {
        if !candidates.is_empty() {
            let refs = json!({"refs": [self.dice.pick(candidates)["ref"]]});
            println!("{operation} {refs}");
            self.twins.agree(operation, &refs).unwrap();
        }
    }

    /// The order varies, since the first call after a change is the one that has to notice it.
    fn compare(&mut self) {
        let mut questions = vec![
            ("search", json!({"all_folders": true, "limit": 200})),
            ("search", self.search()),
            ("search", self.search()),
            self.dice.pick(&[
                ("inbox", json!({"limit": 200})),
                ("held", json!({"limit": 3})),
            ]),
        ];
        if !self.refs.is_empty() {
            questions.push(("show", json!({"refs": [self.dice.pick(&self.refs)]})));
            questions.push((
                "thread",
                json!({"ref": self.dice.pick(&self.refs), "limit": 3}),
            ));
        }
        let everything = questions[0].clone();
        while !questions.is_empty() {
            let question = questions.remove(self.dice.below(questions.len()));
            let answer = self.twins.agree(question.0, &question.1);
            if question == everything {
                self.refs = each(&answer.unwrap().into(), "ref");
            }
        }
    }

    fn search(&mut self) -> Value {
        let dice = &mut self.dice;
        let mut search = json!({"limit": dice.pick(&[2, 5, 200])});
        match dice.below(4) {
            0 => {}
            1 => search["folder"] = json!([dice.pick(&self.owner.folders())]),
            2 => search["folder"] = json!(["INBOX", dice.pick(&self.owner.folders())]),
            _ => search["all_folders"] = true.into(),
        }
        let time = Timestamp::now().checked_sub(dice.pick(&[20, 30, 50]).hours());
        let time = time.unwrap().strftime("%FT%TZ").to_string();
        for _ in 0..dice.pick(&[0, 1, 1, 1, 2]) {
            let word = dice.pick(&WORDS);
            let filters = [
                ("unread", json!(true)),
                ("unanswered", json!(true)),
                ("flagged", json!(true)),
                ("has_attachment", json!(true)),
                ("since", json!(time)),
                ("before", json!(time)),
                (
                    "from",
                    json!(dice.pick(&["kim", "@partner.example", "robin"])),
                ),
                ("to", json!(dice.pick(&["kim", "robin@"]))),
                ("subject", json!(word)),
                ("text", json!(word.to_uppercase())),
                (
                    "text",
                    json!(dice.pick(&["marmot", "4829", "ero", "list.csv"])),
                ),
            ];
            let (name, value) = dice.pick(&filters);
            search[name] = value;
        }
        search
    }
}

fn play(all: Range<usize>, capabilities: Option<&str>, has_labels: bool) {
    let steps = std::env::var("ORGA_FAULT_SEEDS").map_or(QUICK_STEPS, |_| STEPS);
    for seed in seeds(all) {
        println!("ORGA_FAULT_SEEDS={seed}");
        let mut world = World::new();
        world.dovecot_options.capabilities = capabilities.map(str::to_owned);
        let twins = Twins::new(if has_labels {
            with_labels(world)
        } else {
            world
        });
        let mut game = Game {
            twins: &twins,
            owner: Owner::new(&twins.world, has_labels),
            dice: Dice { seed, throws: 0 },
            refs: Vec::new(),
        };
        for _ in 0..8 {
            game.owner.write_or_receive(&mut game.dice);
        }
        twins.agree("inbox", &json!({})).unwrap();
        for _ in 0..steps {
            game.step();
            game.compare();
            // Otherwise an index that had given up would pass, by leaving all to the server.
            if progress(&twins.world)["complete"] != true {
                twins.world.indexed();
                game.compare();
            }
        }
    }
}

#[test]
fn with_all_that_dovecot_can_do() {
    play(0..3, None, false);
}

#[test]
fn with_condstore_alone() {
    play(3..6, Some("IMAP4rev1 UIDPLUS ENABLE CONDSTORE"), false);
}

#[test]
fn without_condstore() {
    play(6..9, Some(NO_CONDSTORE), false);
}

#[test]
fn where_folders_are_labels() {
    play(9..12, None, true);
}
