//! A week of events on Radicale, beside Python's caldav.

use std::time::{Duration, Instant};

use jiff::ToSpan;
use jiff::civil::date;

use crate::measure::{Cost, ROUND_TRIP, RUNS, cell, once, program, python};
use crate::support::*;

/// Five events a day up to the end of 2026, of which one in fifty repeats for a year.
fn item(number: usize) -> String {
    let day = date(2026, 12, 31) - (number as i64 / 5).days();
    let at = |hour: usize| format!("{}T{hour:02}0000Z", day.strftime("%Y%m%d"));
    let hour = 8 + 2 * (number % 5);
    let one = event(&number.to_string())
        .at(&at(hour), &at(hour + 1))
        .set("LOCATION", "Room 2");
    ics([if number.is_multiple_of(50) {
        one.repeating("FREQ=WEEKLY;COUNT=52")
    } else {
        one
    }])
}

/// Radicale sends no more events than this in one report, unless it is told to.
const USUAL_LIMIT: usize = 10_000;

pub fn run(events: usize) {
    measure(events, USUAL_LIMIT);
    if events > USUAL_LIMIT {
        measure(events, 2 * events);
    }
}

fn measure(events: usize, limit: usize) {
    let mut world = crate::world();
    world.radicale_options.configuration = format!("[reporting]\nmax_expand_occurrence = {limit}");
    let folder = world.calendar_app().folder(PUBLIC);
    for number in 0..events {
        std::fs::write(folder.join(format!("{number}.ics")), item(number)).unwrap();
    }
    // Radicale indexes its files when it first reads them, which is no client's doing.
    world
        .calendar_app()
        .request("PROPFIND", &format!("{PUBLIC}/"), &[("Depth", "1")], b"")
        .unwrap();
    world.start("calendar");
    let tap = world.dav();
    tap.delay(ROUND_TRIP);

    let week = |run: usize| {
        [0, 1].map(|more| (date(2026, 9, 7) + (run as i64 + more).weeks()).to_string())
    };
    let ours = |run: usize| {
        let [start, end] = week(run);
        program(
            &world,
            "orga-calendar",
            &["events", "--start", &start, "--end", &end],
        )
    };
    // A date vouches for the copy only once its second has passed.
    std::thread::sleep(Duration::from_secs(2));
    let began = Instant::now();
    // A call that runs out of time leaves the reading under way.
    loop {
        let reply = world.wire("calendar", "events", serde_json::json!({}));
        if reply.json["ok"] == true {
            break;
        }
        assert!(
            reply.message().contains("still being read"),
            "{}",
            reply.line
        );
    }
    let first = began.elapsed().as_millis();
    world.restart("calendar");
    let restarted = once(ours(0));
    let unchanged = Cost::of(tap, RUNS, ours);
    let caldav = cell(tap, &unchanged, |run| {
        let [start, end] = week(run);
        python(&world, tap.port(), &["events", &start, &end])
    });
    let changed = Cost::of(tap, RUNS, |run| {
        world.put(PUBLIC, "new.ics", [event("new").summary(&run.to_string())]);
        ours(run)
    });

    println!("\n{events} events, and at most {limit} in a report.");
    println!("\n| A week of events | Orga | Python's caldav |\n|---|---|---|");
    println!("| Calendar unchanged | {unchanged} | {caldav} |");
    println!("| After a change | {changed} | |\n| The first reading | {first} | |");
    println!("| The first call after a restart | {restarted:.0} | |");
    println!(
        "\nThe calendar daemon has peaked at {} MiB.",
        world.peak_memory_mib("calendar")
    );
}
