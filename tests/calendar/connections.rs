//! Connections that the reader opens ahead of need, and servers that turn a login away.

use super::*;
use crate::support::{ScriptedHttp, eventually};

/// One more than the world has calendars.
const SPARES: usize = 2;

fn requests(world: &World) -> usize {
    world.dav().sent().matches(" HTTP/1.1").count()
}

fn unused(world: &World) -> usize {
    world.dav().traffic().connections - requests(world)
}

#[test]
fn a_few_connections_wait_ready_where_the_server_closes_each() {
    let world = world_with_series();
    for _ in 0..5 {
        assert_eq!(starts(&world), MONDAYS);
        eventually("the spares are open", || unused(&world) == SPARES);
    }
    assert_eq!(
        methods(&world),
        ["PROPFIND", "REPORT"].map(String::from).into()
    );
}

#[test]
fn spares_that_the_server_has_closed_go_unnoticed() {
    let world = world_with_series();
    for _ in 0..5 {
        assert_eq!(starts(&world), MONDAYS);
        world.dav().hang_up();
    }
}

#[test]
fn a_server_with_one_worker_is_still_read() {
    let mut world = World::new();
    world.radicale_options.configuration = "[server]\nmax_connections = 1".into();
    world.put(PUBLIC, "phone.ics", [series()]);
    for _ in 0..5 {
        assert_eq!(starts(&world), MONDAYS);
    }
}

#[test]
fn the_writer_opens_none() {
    let world = World::new();
    for _ in 0..3 {
        write(&world, "create", dentist()).ok();
    }
    assert_eq!(unused(&world), 0);
}

#[test]
fn a_server_that_keeps_connections_gets_one() {
    let mut world = World::new();
    world.use_xandikos();
    for _ in 0..3 {
        events(&world);
    }
    // The second is for a request that follows before the first is back in the pool.
    assert!(world.dav().traffic().connections <= 2);
}

#[test]
fn an_unanswered_request_closes_the_spares() {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 5);
    let events = ["events", "--start", "2026-09-01", "--end", "2026-09-02"];
    world.ok("calendar", &events);
    eventually("the spares are open", || unused(&world) == SPARES);
    world.dav().intercept(|_| orga_testbed::Fate::Stall);
    assert_eq!(world.error("calendar", &events), "unavailable");

    world.dav().heal();
    world.ok("calendar", &events);
    eventually("others are open in their place", || {
        unused(&world) >= 2 * SPARES
    });
}

fn refusing(status: u16, headers: &[&str], body: &str) -> World {
    let mut world = World::new();
    world.use_scripted_http(ScriptedHttp::new().on("", status, headers, body));
    world
}

#[test]
fn a_401_blames_the_password_only_if_basic_is_taken() {
    let digest = r#"WWW-Authenticate: Digest realm="Wombat, Basic x",qop="auth",nonce="1""#;
    let basic = r#"WWW-Authenticate: Negotiate, basic realm="Wombat""#;
    let forbidden = "<error><exception>PasswordLoginForbidden</exception></error>";
    for (headers, body, code, cause, attempts) in [
        (&[digest][..], "", "unsupported", "wants Digest", 2),
        (
            &["WWW-Authenticate: Bearer"],
            "",
            "unsupported",
            "wants OAuth",
            2,
        ),
        (
            &[basic],
            forbidden,
            "auth_failed",
            "wants an app password",
            2,
        ),
        (&[digest, basic], "", "auth_failed", "user or password", 1),
    ] {
        let world = refusing(401, headers, body);
        for _ in 0..2 {
            let refused = write(&world, "create", dentist());
            assert_eq!(refused.code(), code, "{}", refused.line);
            assert!(refused.message().contains(cause), "{}", refused.line);
            assert!(!refused.line.contains("Wombat"));
        }
        assert_eq!(requests(&world), attempts, "{cause}");
    }
}

#[test]
fn retry_after_is_obeyed() {
    let date = [
        "Date: Mon, 01 Jan 2001 10:00:00 GMT",
        "Retry-After: Mon, 01 Jan 2001 10:10:00 GMT",
    ];
    for (status, headers, code) in [
        (429, &["Retry-After: 600"][..], "rate_limited"),
        (503, &date, "unavailable"),
    ] {
        let world = refusing(status, headers, "");
        let refused = write(&world, "create", dentist());
        assert!(refused.line.contains("for 600 s"), "{}", refused.line);
        assert_eq!(write(&world, "create", dentist()).code(), code);
        assert_eq!(requests(&world), 1);
    }
}

#[test]
fn a_read_without_the_right_to_it_is_denied() {
    let world = refusing(403, &[], "<error xmlns='DAV:'><need-privileges/></error>");
    assert_eq!(world.error("calendar", &["events"]), "denied");
}
