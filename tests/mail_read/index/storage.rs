//! The index is a cache: whatever happens to its files costs time, and nothing else.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use super::{NONE, files, notes, progress, store};
use crate::hardship::Disk;
use crate::support::assistant::INJECTION;
use crate::support::*;

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    Deleted,
    Emptied,
    Halved,
    Overwritten,
    SecondHalfOverwritten,
}

pub const DAMAGES: [Damage; 5] = [
    Damage::Deleted,
    Damage::Emptied,
    Damage::Halved,
    Damage::Overwritten,
    Damage::SecondHalfOverwritten,
];

impl Damage {
    pub fn apply(self, world: &World) {
        for path in files(world) {
            // A journal comes and goes. Shared memory is the running daemon's own.
            let is_memory = path.to_string_lossy().ends_with("-shm");
            let Ok(file) = File::options().write(true).open(&path) else {
                continue;
            };
            let length = file.metadata().unwrap().len();
            let overwrite =
                |start| file.write_all_at(&vec![0xa5; (length - start) as usize], start);
            match self {
                Self::Deleted => drop(fs::remove_file(&path)),
                _ if is_memory => {}
                Self::Emptied => file.set_len(0).unwrap(),
                Self::Halved => file.set_len(length / 2).unwrap(),
                Self::Overwritten => overwrite(0).unwrap(),
                Self::SecondHalfOverwritten => overwrite(length / 2).unwrap(),
            }
        }
    }
}

#[test]
fn a_damaged_index_is_made_anew_and_takes_no_release_or_acknowledgement_with_it() {
    let world = World::new();
    world.deliver_to("Archive", notes(0..60, 1000));
    world.deliver([mail().subject("Released").body(INJECTION)]);
    world.ok("mail-read", &["release", &world.newest_ref()]);
    world.ok("mail-read", &["ack", &world.newest_ref()]);
    let mut count = 61;

    for is_running in [false, true] {
        for damage in DAMAGES {
            println!("{damage:?}, running: {is_running}");
            world.indexed();
            if !is_running {
                world.kill("mail-read");
            }
            damage.apply(&world);
            world.deliver_to("Archive", notes(count..count + 1, 0));

            for number in [7, count] {
                let search = ["--all-folders", "--text", &format!("note-{number}-")];
                assert_eq!(world.subjects(&search), [number.to_string()]);
            }
            assert_eq!(world.subjects(&["--text", "marmot"]), ["Released"]);
            assert_eq!(
                each(&world.ok("mail-read", &["inbox"])["messages"], "ref"),
                NONE
            );
            count += 1;
            world.indexed();
            assert_eq!(progress(&world)["messages"], count);
            let all = ["--all-folders", "--words", "rain garden", "--limit", "200"];
            assert_eq!(world.search(&all).len(), 60);
        }
    }
}

#[test]
fn a_full_disk_gives_right_answers_and_the_index_catches_up_afterwards() {
    for disk in [Disk::available(), Disk::Limited] {
        let world = World::new();
        world.deliver(notes(0..4, 0));
        disk.start(&world, "mail-read");
        world.indexed();
        disk.set_full(&world, "mail-read", true);

        store(&world, "INBOX", 1, r"+FLAGS (\Seen)");
        world.mail_app().remove("INBOX", 2).unwrap();
        world.deliver(notes(4..5, 5000));
        for _ in 0..2 {
            assert_eq!(
                world.subjects(&["--unread", "--text", "many"]),
                ["4", "3", "2"]
            );
            let thread = world.ok("mail-read", &["thread", &world.newest_ref()]);
            assert_eq!(each(&thread["messages"], "subject"), ["4"]);
            let words = world.call("mail-read", &["search", "--words", "many"]);
            match words.json["ok"] == true {
                true => assert_eq!(
                    each(&words.json["messages"], "subject"),
                    ["4", "3", "2", "0"]
                ),
                false => assert_eq!(words.code(), "unavailable"),
            }
        }

        disk.set_full(&world, "mail-read", false);
        world.indexed();
        assert_eq!(
            world.subjects(&["--unread", "--words", "many"]),
            ["4", "3", "2"]
        );
    }
}
