//! TLS, logins, refusals and broken connections.

use std::thread;

use orga_testbed::Certificates;

use crate::support::*;

fn scripted(script: ScriptedImap) -> World {
    let mut world = World::new();
    world.use_scripted_imap(script);
    world
}

#[test]
fn both_kinds_of_tls_work_with_dovecot_itself() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    world.deliver([mail()]);
    world.set("mail.main.port", world.dovecot().tls_port());
    assert_eq!(world.subjects(&[]), ["Hello"]);

    world.use_starttls();
    world.restart("mail-read");
    assert_eq!(world.subjects(&[]), ["Hello"]);
    world.draft(&[]);
    assert_eq!(world.dovecot().log().unwrap().matches(", TLS,").count(), 3);
}

#[test]
fn no_password_goes_to_a_server_with_a_bad_certificate() {
    for (hosts, is_trusted, cause) in [
        (["localhost"], false, "not trusted"),
        (["other.example"], true, "another name"),
    ] {
        let mut world = World::new();
        world.certificates = Certificates::for_hosts(&hosts).unwrap();
        if is_trusted {
            world.write("ca.pem", world.certificates.authority_pem());
        }
        let refused = world.call("mail-read", &["folders"]);
        assert!(
            refused.code() == "unavailable" && refused.message().contains(cause),
            "{}",
            refused.line
        );
        assert_eq!(world.imap().sent(), "");
    }
}

#[test]
fn starttls_cannot_be_skipped_or_slipped_past() {
    for (script, cause) in [
        (
            ScriptedImap::new().on("STARTTLS", "$TAG NO not here\r\n"),
            "refused STARTTLS",
        ),
        (
            ScriptedImap::new().greeting("* PREAUTH welcome\r\n"),
            "greeting",
        ),
        (
            ScriptedImap::new().on("STARTTLS", "$TAG OK go\r\n* 9 EXISTS\r\n"),
            "plain text after STARTTLS",
        ),
    ] {
        let (mut world, server) = (World::new(), script.start());
        world.set("mail.main.tls", "starttls");
        world.set("mail.main.port", server.port());
        let refused = world.call("mail-read", &["folders"]);
        assert!(refused.message().contains(cause), "{}", refused.line);
    }
}

#[test]
fn a_wrong_password_is_tried_once_however_many_ask() {
    let mut world = World::new();
    world.secrets.insert("main".into(), "wrong".into());
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(world.error("mail-read", &["folders"]), "auth_failed"));
        }
    });
    assert_eq!(world.imap().traffic().connections, 1);
}

#[test]
fn a_password_beyond_ascii_logs_in() {
    let mut world = World::new();
    world.dovecot_options.logins[0].password = "Grüße €".into();
    world.secrets.insert("main".into(), "Grüße €\r\n".into());
    world.ok("mail-read", &["folders"]);
}

#[test]
fn a_refusal_names_its_cause_and_is_soon_tried_again_but_not_without_end() {
    let login = |reply: &str| ScriptedImap::new().on("LOGIN", format!("{reply} Wombat\r\n"));
    for (script, code, cause) in [
        (login("$TAG NO [UNAVAILABLE]"), "unavailable", "for now"),
        (
            login("$TAG NO [ALERT] Too many simultaneous connections"),
            "unavailable",
            "too many connections",
        ),
        (
            login("* BYE Maximum number of connections"),
            "unavailable",
            "too many connections",
        ),
        (login("$TAG NO [THROTTLED]"), "rate_limited", "throttling"),
        (
            login("$TAG NO [ALERT] You are yet to enable IMAP"),
            "unsupported",
            "IMAP switched off",
        ),
        (
            login("* NO [ALERT] IMAP access is disabled\r\n$TAG NO"),
            "unsupported",
            "IMAP switched off",
        ),
        (
            login("$TAG NO Basic authentication is disabled"),
            "unsupported",
            "OAuth",
        ),
        (
            login("$TAG NO [ALERT] Application-specific password required"),
            "auth_failed",
            "wants an app password",
        ),
    ] {
        let world = scripted(script);
        for attempt in 1..=12 {
            let refused = world.call("mail-read", &["folders"]);
            assert_eq!(refused.code(), code, "{}", refused.line);
            assert!(refused.message().contains(cause), "{}", refused.line);
            assert!(!refused.line.contains("Wombat"));
            let connections = world.imap().traffic().connections;
            assert!((attempt.min(3)..=6).contains(&connections), "{cause}");
        }
    }
}

#[test]
fn a_greeting_can_refuse_too() {
    let world = scripted(ScriptedImap::new());
    world
        .imap()
        .replace("* OK ready", "* BYE Too many connections");
    let refused = world.call("mail-read", &["folders"]);
    assert!(
        refused.message().contains("too many connections"),
        "{}",
        refused.line
    );
}

#[test]
fn a_limit_on_bandwidth_is_throttling_and_no_full_mailbox() {
    let refusal = "$TAG NO [OVERQUOTA] Account exceeded command or bandwidth limits.\r\n";
    let world = scripted(ScriptedImap::new().on("LIST", refusal));
    for _ in 0..12 {
        let refused = world.call("mail-read", &["folders"]);
        assert_eq!(refused.code(), "rate_limited");
        assert!(refused.message().contains("throttling"), "{}", refused.line);
    }
    assert!(world.imap().sent().matches(" LIST ").count() <= 6);
}

#[test]
fn no_password_is_sent_where_login_is_disabled() {
    let in_greeting = "* OK [CAPABILITY IMAP4rev1 AUTH=XOAUTH2 LOGINDISABLED] ready\r\n";
    let when_asked = "* CAPABILITY IMAP4rev1 AUTH=GSSAPI LOGINDISABLED\r\n$TAG OK done\r\n";
    for (script, cause) in [
        (ScriptedImap::new().greeting(in_greeting), "OAuth"),
        (
            ScriptedImap::new().on("CAPABILITY", when_asked),
            "logins with a password",
        ),
    ] {
        let world = scripted(script);
        let refused = world.call("mail-read", &["folders"]);
        assert_eq!(refused.code(), "unsupported");
        assert!(refused.message().contains(cause), "{}", refused.line);
        assert!(
            world
                .imap_commands()
                .iter()
                .all(|name| name == "CAPABILITY")
        );
    }
}

#[test]
fn where_login_is_disabled_plain_is_used_if_it_is_offered() {
    let world = World::new();
    world
        .imap()
        .replace(" AUTH=PLAIN", " LOGINDISABLED AUTH=PLAIN");
    world.ok("mail-read", &["folders"]);
    let sent = world.imap().sent();
    assert!(sent.contains(" AUTHENTICATE PLAIN") && !sent.contains(" LOGIN "));
}

#[test]
fn a_refusal_of_any_command_is_an_error_that_quotes_nothing() {
    let one_message =
        "* 1 EXISTS\r\n* OK [UIDVALIDITY 1] v\r\n* OK [UIDNEXT 2] n\r\n$TAG OK done\r\n";
    let search = ["search", "--unread"];
    for (command, name, arguments) in [
        ("CAPABILITY", "mail-read", &search[..]),
        ("EXAMINE", "mail-read", &search),
        ("SEARCH", "mail-read", &search),
        ("SEARCH", "mail-read", &["search", "--all-folders"]),
        ("SEARCH", "mail-read", &["inbox"]),
        ("FETCH", "mail-read", &["search"]),
        ("LIST", "mail-read", &["folders"]),
        ("STATUS", "mail-read", &["folders"]),
        ("FETCH", "mail-draft", &["list"]),
        (
            "APPEND",
            "mail-draft",
            &["create", "--to", OWNER, "--body", "Hi"],
        ),
    ] {
        for (reply, code) in [
            ("$TAG NO Wombat\r\n", "upstream_error"),
            ("$TAG BAD Wombat\r\n", "upstream_error"),
            (
                "* BYE Wombat\r\n",
                if command == "APPEND" {
                    "outcome_unknown"
                } else {
                    "unavailable"
                },
            ),
        ] {
            let script = ScriptedImap::new()
                .on(command, reply)
                .on("EXAMINE", one_message);
            let world = scripted(script.on("SEARCH", "* SEARCH 1\r\n$TAG OK done\r\n"));
            let refused = world.call(name, arguments);
            assert_eq!(refused.code(), code, "{command} {reply}");
            assert!(!refused.line.contains("Wombat"));
        }
    }
}

#[test]
fn a_huge_or_endless_answer_is_cut_off() {
    let endless = format!("* OK {}\r\n", "x".repeat(1000)).repeat(9000);
    let structure = "* 1 FETCH (UID 1 BODYSTRUCTURE ({4000000000}\r\n";
    for reply in [
        "* 1 FETCH (UID 1 BODY[] {400000000}\r\n",
        structure,
        &endless,
    ] {
        let world = World::new();
        world.imap().replace("* LIST", reply);
        assert!(
            world
                .call("mail-read", &["folders"])
                .message()
                .contains("far larger")
        );
        assert!(world.peak_memory_mib("mail-read") < 60);
    }
}

#[test]
fn a_dropped_connection_is_replaced_unnoticed() {
    let world = World::new();
    world.deliver([mail()]);
    world.search(&[]);
    world.imap().hang_up();
    assert_eq!(world.subjects(&[]), ["Hello"]);
    world.imap().cut_before_reply("BODY[]");
    assert_eq!(world.subjects(&[]), ["Hello"]);
    assert_eq!(world.imap().traffic().connections, 3);
}

#[test]
fn a_daemon_outlives_its_servers_absence() {
    let world = World::new();
    world.imap().go_down();
    assert_eq!(world.error("mail-read", &["search"]), "unavailable");
    world.imap().heal();
    assert!(world.search(&[]).is_empty());
}

#[test]
fn a_late_answer_is_not_taken_for_the_next_ones() {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 3);
    world.deliver([mail().subject("One"), mail().subject("Two")]);
    world.search(&[]);
    world.imap().mute();
    assert_eq!(
        world.error("mail-read", &["search", "--subject", "One"]),
        "unavailable"
    );
    world.imap().heal();
    assert_eq!(world.subjects(&["--subject", "Two"]), ["Two"]);
}

#[test]
fn a_crowd_shares_four_connections() {
    let world = World::new();
    world.deliver((10..50).map(|number| mail().subject(&number.to_string())));
    world.start("mail-read");
    thread::scope(|scope| {
        for subject in (10..50).map(|number: u32| number.to_string()) {
            let world = &world;
            scope.spawn(move || assert_eq!(world.subjects(&["--subject", &subject]), [&*subject]));
        }
    });
    assert!(world.imap().traffic().connections <= 4);
}
