//! Connections that the reader opens ahead of need.

use super::*;
use crate::support::eventually;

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
