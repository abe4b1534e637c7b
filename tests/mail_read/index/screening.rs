//! The index gives away nothing that the screen, the masks or `folders` keep back.

use std::fs;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::twins::Twins;
use super::{BUDGET, NONE, files, progress, world_with};
use crate::mail_read::copies::own;
use crate::mail_read::masks::{CODE, sign_in};
use crate::support::assistant::INJECTION;
use crate::support::pdf::pdf_of;
use crate::support::*;

/// All that the index's files hold, in lower case. This stops the daemon.
fn kept(world: &World) -> Vec<u8> {
    world.indexed();
    let log = format!("{}/index-main.sqlite-wal", world.state("mail-read"));
    eventually("the log is moved into the file", || {
        fs::metadata(&log).unwrap().len() == 0
    });
    world.stop("mail-read");
    let contents = files(world).into_iter().map(|file| fs::read(file).unwrap());
    Vec::from_iter(contents).concat().to_ascii_lowercase()
}

#[track_caller]
fn assert_not_kept(world: &World, words: &[&str]) {
    let kept = kept(world);
    let kept = String::from_utf8_lossy(&kept);
    for word in words {
        assert!(!kept.contains(word), "{word} is kept");
    }
}

fn people(world: &World, term: &str) -> Value {
    world.ok("mail-read", &["people", term])["people"].take()
}

fn hostile() -> Mail {
    let message = mail().from("Okapi Narwhal <wombat@other.example>");
    let message = message
        .header("Cc", "tapir@other.example")
        .subject("Ocelot");
    message
        .body(INJECTION)
        .attach("gecko.txt", "text/plain", "Axolotl")
}

const HOSTILE_WORDS: [&str; 7] = [
    "narwhal", "wombat", "tapir", "ocelot", "marmot", "gecko", "axolotl",
];

#[test]
fn no_answer_comes_from_a_verdict_under_other_settings() {
    let mut twins = Twins::new(World::new());
    let world = &twins.world;
    let unchecked = mail()
        .from("kim@other.example")
        .without("Authentication-Results");
    world.deliver([
        hostile(),
        sign_in(),
        unchecked,
        mail().body("See https://wiki.other.example/heron today."),
        mail().from(OWNER),
        mail().from("boss@partner.example"),
    ]);
    world.deliver_to("Private", [mail()]);
    world.deliver_to(DRAFTS, [own("Unsent")]);
    let everything = json!({"all_folders": true});

    for (key, value) in [
        ("screening.mode", json!("flag")),
        ("screening.mode", json!("enforce")),
        ("screening.keep_links", json!(["*"])),
        ("screening.keep_links", Value::Null),
        (
            "screening.protected_domains",
            json!(["home.example", "other.example"]),
        ),
        (
            "screening.owner_addresses",
            json!([OWNER, "boss@partner.example"]),
        ),
        ("mail.main.authserv_ids", json!(["mx.elsewhere.example"])),
        ("mail.main.folders", json!(["*", DRAFTS])),
        ("mail.main.folders", json!(["*", "!Private"])),
    ] {
        println!("{key} = {value}");
        twins.world.set(BUDGET, Value::Null);
        twins.world.restart("mail-read");
        twins.world.indexed();
        let before = twins.agree("search", &everything);

        // With no budget, only the old verdicts are at hand.
        twins.world.set(BUDGET, 0);
        twins.set(key, &value);
        assert_ne!(twins.agree("search", &everything), before);
        for term in ["marmot", "heron", CODE] {
            let search = json!({"all_folders": true, "text": term});
            twins.agree("search", &search).unwrap();
        }
    }
}

#[test]
fn what_may_no_longer_be_read_is_no_longer_kept() {
    let mut world = world_with("screening.mode", "flag");
    world.deliver([hostile()]);
    world.deliver_to(
        "Private",
        [mail().from("lemur@other.example").subject("Pangolin")],
    );
    world.indexed();
    assert_eq!(list(&people(&world, "other.example")).len(), 3);

    world.set("mail.main.folders", ["*", "!Private"]);
    world.restart("mail-read");
    assert_not_kept(&world, &["lemur", "pangolin"]);
    world.indexed();
    assert_eq!(progress(&world)["messages"], 1);
    assert_eq!(people(&world, "lemur"), json!([]));

    world.set("screening.mode", "enforce");
    world.restart("mail-read");
    assert_not_kept(&world, &HOSTILE_WORDS);
}

#[test]
fn held_mail_leaves_no_word_in_the_files() {
    let world = World::new();
    world.deliver([mail()]);
    let before = kept(&world).len();
    // Words that cannot be compressed take room, in whatever form they are kept.
    let noise = (0..6000).map(|line: u32| {
        let letters = Sha256::digest(line.to_be_bytes()).map(|byte| b'a' + byte % 26);
        letters
            .into_iter()
            .map(char::from)
            .chain(['\n'])
            .collect::<String>()
    });
    world.deliver([hostile().body(&format!("{INJECTION}\n{}", String::from_iter(noise)))]);

    assert!(kept(&world).len() < before + 50_000);
    assert_not_kept(&world, &HOSTILE_WORDS);
    let held = world.ok("mail-read", &["held"])["messages"].take();
    assert_eq!(each(&held, "subject"), ["Ocelot"]);
}

#[test]
fn held_mail_matches_nothing_and_adds_nobody_until_it_is_released() {
    let world = World::new();
    let message = hostile();
    world.deliver([message.clone()]);
    world.deliver_to("Archive", [message]);
    world.indexed();
    let found = |word| world.subjects(&["--all-folders", "--words", word]);

    for word in HOSTILE_WORDS {
        assert_eq!(found(word), NONE);
        assert_eq!(world.subjects(&["--text", word]), NONE);
    }
    assert_eq!(people(&world, "other.example"), json!([]));

    world.ok("mail-read", &["release", &world.newest_ref()]);
    for word in HOSTILE_WORDS {
        assert_eq!(found(word), ["Ocelot"; 2], "{word}");
    }
    assert_eq!(list(&people(&world, "other.example")).len(), 2);
    assert_eq!(world.ok("mail-read", &["held"])["messages"], json!([]));
}

#[test]
fn a_held_attachment_matches_nothing_until_it_is_released() {
    let world = World::new();
    let file = pdf_of(&[&format!("({INJECTION}) Tj")], "");
    world.deliver([mail().attach("a.pdf", "application/pdf", file)]);
    assert_not_kept(&world, &["marmot"]);
    world.indexed();
    assert_eq!(world.subjects(&["--words", "marmot"]), NONE);
    assert_eq!(world.subjects(&["--words", "note"]), ["Hello"]);
    let reference = world.newest_ref();
    assert_eq!(
        world.error("mail-read", &["attachment", &reference, "2"]),
        "denied"
    );

    world.ok("mail-read", &["release", &reference]);
    assert_eq!(world.subjects(&["--words", "marmot note"]), ["Hello"]);
}

#[test]
fn a_masked_code_matches_nothing_until_it_is_released() {
    let world = World::new();
    let file = pdf_of(&[&format!("(Kod logowania: {CODE}) Tj")], "");
    world.deliver([sign_in(), mail().attach("a.pdf", "application/pdf", file)]);
    world.indexed();

    for field in ["--text", "--words", "--subject", "--from"] {
        for term in [CODE, "829", "48"] {
            assert_eq!(world.subjects(&[field, term]), NONE, "{field} {term}");
        }
    }
    assert_eq!(people(&world, "829"), json!([]));
    let sender = people(&world, "sklep").to_string();
    assert!(
        sender.contains("sklep@") && !sender.contains(CODE),
        "{sender}"
    );
    let masked = world.search(&["--words", "logowania"]).into();
    assert_eq!(each(&masked, "subject"), ["Hello", "Logowanie: [code]"]);

    let refs = each(&masked, "ref");
    world
        .wire("mail-read", "release", json!({"refs": refs}))
        .ok();
    assert_eq!(
        world.subjects(&["--words", CODE]),
        ["Hello", "Logowanie: 482913"]
    );
    assert_eq!(each(&people(&world, CODE), "name"), ["Sklep 482913"]);
}

#[test]
fn a_mask_ends_although_the_mail_was_indexed_under_it() {
    let world = World::new();
    world.indexed();
    let arrived = Timestamp::now().checked_sub(24.hours()).unwrap();
    let arrived = arrived.checked_add(3.seconds()).unwrap();
    world.deliver([sign_in().arrived(&arrived.to_string())]);
    world.indexed();

    eventually("the mask has ended", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        world.search(&[])[0]["masked_until"].is_null()
    });
    for field in ["--text", "--words", "--subject"] {
        assert_eq!(world.subjects(&[field, CODE]), ["Logowanie: 482913"]);
    }
    assert_eq!(each(&people(&world, CODE), "name"), ["Sklep 482913"]);
}
