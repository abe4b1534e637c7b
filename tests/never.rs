//! What each part never has and never does.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::assistant::INJECTION;
use crate::support::daemons::program;
use crate::support::*;

const NETWORK: [&str; 6] = [
    "tokio",
    "rustls",
    "async-imap",
    "reqwest",
    "hyper",
    "lettre",
];

/// What a package links, as `NAME` and as `NAME/FEATURE`.
fn dependencies(package: &str) -> BTreeSet<String> {
    let output = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["tree", "--offline", "--edges", "normal", "--prefix", "none"])
        .args(["--format", "{f};{p}", "--package", package])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let mut found = BTreeSet::new();
    for line in String::from_utf8(output.stdout).unwrap().lines().skip(1) {
        let (features, package) = line.split_once(';').unwrap();
        let name = package.split(' ').next().unwrap();
        found.extend(
            features
                .split(',')
                .map(|feature| format!("{name}/{feature}")),
        );
        found.insert(name.to_owned());
    }
    found
}

#[track_caller]
fn assert_lacks(package: &str, forbidden: &[&str]) {
    let found = dependencies(package);
    let linked: Vec<_> = forbidden
        .iter()
        .filter(|name| found.contains(**name))
        .collect();
    assert!(linked.is_empty(), "{package} links {linked:?}");
}

/// Which of `marks` are in a built program.
fn marks_in<'a>(name: &str, marks: &[&'a str]) -> Vec<&'a str> {
    let is_there = |mark: &&str| {
        let grep = Command::new("grep")
            .args(["-qaF", mark])
            .arg(program(name))
            .status()
            .unwrap();
        assert!(matches!(grep.code(), Some(0 | 1)));
        grep.success()
    };
    marks.iter().copied().filter(is_there).collect()
}

#[test]
fn a_client_links_no_tls_imap_http_or_tokio() {
    assert_lacks("orga-client", &NETWORK);
    assert_lacks(
        "orga-client",
        &["orga-config", "orga-daemon", "secrecy", "toml"],
    );

    // Panic locations name the crates that a program was built from.
    let marks = ["/tokio-1", "/rustls-0", "/async-imap-0", "/reqwest-0"];
    assert_eq!(marks_in("orga-mail-read-daemon", &marks), marks[..3]);
    for name in CAPABILITIES {
        assert_eq!(marks_in(&format!("orga-{name}"), &marks), [""; 0], "{name}");
    }
}

#[test]
fn no_core_program_holds_smtp() {
    assert!(dependencies("orga").contains("lettre/builder"));
    assert_lacks(
        "orga",
        &["lettre/smtp-transport", "lettre/sendmail-transport"],
    );

    let marks = ["src/transport/smtp", "MAIL FROM:", "RCPT TO:"];
    let programs = CAPABILITIES
        .iter()
        .flat_map(|name| [format!("orga-{name}"), format!("orga-{name}-daemon")]);
    for name in programs.chain(["orga", "orga-mcp", "orga-pdf-text"].map(String::from)) {
        assert_eq!(marks_in(&name, &marks), [""; 0], "{name}");
    }
    if cfg!(feature = "outbox") {
        assert_eq!(marks_in("orga-outbox", &marks), [""; 0]);
        assert_eq!(marks_in("orga-outbox-daemon", &marks), marks);
        assert_lacks(
            "orga-outbox",
            &["orga-imap", "orga-mail-read", "orga-mail-draft"],
        );
    }
}

#[test]
fn the_pure_crates_do_no_io() {
    for name in ["api", "screen", "ical"] {
        assert_lacks(&format!("orga-{name}"), &NETWORK);
        let uses = Command::new("grep")
            .current_dir(format!("{}/crates/{name}/src", env!("CARGO_MANIFEST_DIR")))
            .args([
                "-rnE",
                r"std::(fs|io|env|process|os)\b|Tcp|Udp|::now\(\)",
                ".",
            ])
            .output()
            .unwrap();
        assert_eq!(
            uses.status.code(),
            Some(1),
            "{}",
            String::from_utf8_lossy(&uses.stdout)
        );
    }
}

#[test]
fn the_skeleton_knows_no_protocol_and_no_daemon_knows_another() {
    assert_lacks(
        "orga-daemon",
        &["orga-imap", "orga-caldav", "orga-ical", "rustls"],
    );
    assert_lacks("orga-write-preview", &NETWORK[1..]);
    let daemons = CAPABILITIES.map(|name| format!("orga-{name}"));
    for daemon in &daemons {
        assert_lacks(daemon, &daemons.each_ref().map(String::as_str));
    }
}

#[test]
fn the_mail_reader_has_no_command_that_writes() {
    let marks = ["UID STORE", "UID EXPUNGE"];
    assert_eq!(marks_in("orga-mail-draft-daemon", &marks), marks);
    assert_eq!(marks_in("orga-mail-read-daemon", &marks), [""; 0]);
}

/// Every operation of mail-read, on mail with telling words in every place.
fn read_everything(world: &World) {
    let message = mail()
        .from("Okapi <okapi@partner.example>")
        .subject("Narwhal")
        .body(&"Pangolin ".repeat(20_000))
        .attach("Quokka.txt", "text/plain", "Tapir");
    world.deliver([mail().body(INJECTION), message]);
    world.deliver_to("Ocelot", [mail()]);
    let found = world.search(&[]);
    let (clean, held) = (text(&found[0]["ref"]), text(&found[1]["ref"]));
    for arguments in [
        &["folders"][..],
        &[
            "search",
            "--all-folders",
            "--text",
            "Pangolin",
            "--has-attachment",
        ],
        &["search", "--folder", "Ocelot"],
        &["show", clean, held],
        &["thread", clean],
        &["attachment", clean, "2"],
        &["attachment", clean, "2", "--output", "saved"],
        &["held"],
        &["release", held],
        &["inbox"],
        &["ack", clean, held],
        &["inbox", "--wait", "1"],
    ] {
        world.ok("mail-read", arguments);
    }
}

#[test]
fn reading_mail_puts_no_write_on_the_wire() {
    let world = World::new();
    read_everything(&world);

    let reads = [
        "CAPABILITY",
        "EXAMINE",
        "FETCH",
        "ID",
        "IDLE",
        "LIST",
        "LOGIN",
        "NOOP",
        "STATUS",
        "UID FETCH",
        "UID SEARCH",
    ];
    assert_eq!(world.imap_commands(), reads);
    assert!(!world.imap().sent().contains("BODY["));
    assert!(
        world
            .stored_mail("INBOX")
            .iter()
            .all(|stored| stored.flags.is_empty())
    );
}

#[test]
fn no_secret_and_no_content_of_mail_reaches_a_log() {
    let world = World::new();
    read_everything(&world);
    let id = world.draft(&["--cc", "okapi@partner.example", "--key", "Ibex"]);
    world.ok(
        "mail-draft",
        &[
            "update",
            "--id",
            &id,
            "--revision",
            "1",
            "--body",
            "Pangolin",
        ],
    );
    world.error("mail-read", &["search", "--folder", "Dugong"]);
    // A parser's complaint is where text is most likely to be quoted.
    world.imap().replace("INTERNALDATE", "(Narwhal");
    world.error("mail-read", &["search"]);

    let logs = world.log("mail-read") + &world.log("mail-draft");
    assert!(
        logs.contains("TRACE") && logs.contains("upstream_error"),
        "{logs}"
    );
    let words = "okapi narwhal pangolin quokka tapir ocelot dugong ibex marmot home.example";
    for word in words.split(' ').chain([PASSWORD_MARK]) {
        assert!(!logs.to_lowercase().contains(word), "{word} is in:\n{logs}");
    }
}
