use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const QUARTER: SignedDuration = SignedDuration::from_mins(15);

fn window(zone: &str, start: &str, length: SignedDuration) -> Window {
    let start: Timestamp = start.parse().unwrap();
    Window {
        range: start..start + length,
        zone: TimeZone::get(zone).unwrap(),
    }
}

fn gaps(start: &str, hours: &str, days: &str) -> Vec<String> {
    let window = window("Europe/Berlin", start, SignedDuration::from_hours(96));
    let free_time = FreeTime::new(&window, hours.parse().unwrap(), days.parse().ok().as_ref());
    let edge = |instant| window.format(Moment::Instant(instant))[5..].to_owned();
    let gaps = free_time.at_least(QUARTER);
    gaps.map(|gap| format!("{} {}", edge(gap.start), edge(gap.end)))
        .collect()
}

#[test]
fn hours_stay_on_the_wall_clock_when_that_changes() {
    assert_eq!(
        gaps("2026-03-27T00:00Z", "01:00-17:00", "sat-sun"),
        [
            "03-28T01:00:00+01:00 03-28T17:00:00+01:00",
            "03-29T01:00:00+01:00 03-29T17:00:00+02:00"
        ]
    );
    assert_eq!(
        gaps("2026-10-23T00:00Z", "01:00-24:00", "sun"),
        ["10-25T01:00:00+02:00 10-26T00:00:00+01:00"]
    );
}

#[test]
fn whole_days_in_a_row_are_one_gap() {
    assert_eq!(
        gaps("2026-10-23T00:00Z", "00:00-24:00", "sat,sun"),
        ["10-24T00:00:00+02:00 10-26T00:00:00+01:00"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 200, ..ProptestConfig::default() })]

    /// Against a model that looks at each quarter of an hour on its own.
    #[test]
    fn the_slots_are_exactly_the_long_runs_that_no_event_overlaps(
        zone in prop::sample::select(&["Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"]),
        start in prop::sample::select(&["2026-03-27T10:00Z", "2026-10-02T00:00Z", "2026-10-23T05:15Z"]),
        events in prop::collection::vec((-20..420, 0..40), 0..25),
        (from, until) in (prop::sample::select(&[0, 1, 9]), prop::sample::select(&[17, 24])),
        days in prop::sample::select(&["mon-sun", "mon-fri", "sun,fri"]),
        quarters in 1..12_usize,
    ) {
        let window = window(zone, start, QUARTER * 400);
        let at = |quarter: i32| window.range.start + QUARTER * quarter;
        let days: Days = days.parse().unwrap();
        let mut free_time = FreeTime::new(&window, format!("{from}-{until}").parse().unwrap(), Some(&days));
        for (start, length) in &events {
            free_time.remove(at(*start)..at(start + length));
        }

        let is_free = |quarter: &i32| {
            let wall = window.zone.to_datetime(at(*quarter));
            days.contains(wall.weekday())
                && (from..until).contains(&wall.hour())
                && !events.iter().any(|(start, length)| (*start..start + length).contains(quarter))
        };
        let free: Vec<i32> = (0..400).filter(is_free).collect();
        let runs = free.chunk_by(|one, next| one + 1 == *next).filter(|run| run.len() >= quarters);
        let expected: Vec<_> = runs.map(|run| at(run[0])..at(run[run.len() - 1] + 1)).collect();
        prop_assert_eq!(free_time.at_least(QUARTER * quarters as i32).collect::<Vec<_>>(), expected);
    }
}
