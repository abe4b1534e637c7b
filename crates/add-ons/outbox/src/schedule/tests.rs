use jiff::SignedDuration;
use orga_api::outbox::TickResult::{DailyCap, Gap, NothingDue, WindowClosed};

use super::*;
use crate::state::samples::{berlin, pace};

/// Approves these rows on Monday, 2 March 2026, and checks what each tick does.
#[track_caller]
fn play(
    settings: &str,
    names: &[&str],
    ticks: &[(&str, Result<&str, TickResult>)],
) -> SequenceState {
    let (mut state, pace) = (SequenceState::default(), pace(settings));
    state.approve("one", names, "2026-03-02 09:00");
    for (time, expected) in ticks {
        let done = state.tick(&pace, &berlin(&format!("2026-{time}")));
        assert_eq!(done, expected.map(str::to_owned), "at {time}");
    }
    state
}

#[test]
fn the_window_has_its_start_and_not_its_end_on_the_configured_days() {
    play(
        "follow_up_days = []",
        &["a", "b", "c"],
        &[
            ("03-02 12:59:59", Err(WindowClosed)),
            ("03-02 13:00", Ok("a 1")),
            ("03-02 21:00", Err(WindowClosed)),
            ("03-06 20:59:59", Ok("b 1")),
            ("03-07 14:00", Err(WindowClosed)),
            ("03-08 14:00", Err(WindowClosed)),
            ("03-09 14:00", Ok("c 1")),
        ],
    );
    play(
        "window = '22:00-24:00'",
        &["a"],
        &[("03-02 23:59:59", Ok("a 1"))],
    );
}

#[test]
fn nothing_goes_before_the_approval_begins_or_after_it_ends() {
    play(
        "window = '00:00-24:00'",
        &["a", "b"],
        &[
            ("03-02 08:59", Err(NothingDue)),
            ("03-23 08:59", Ok("a 1")),
            ("03-23 09:10", Err(NothingDue)),
            ("03-26 13:00", Err(NothingDue)),
        ],
    );
}

#[test]
fn the_gap_holds_across_sequences_and_when_the_clock_is_set_back() {
    let mut state = play("", &["a"], &[("03-02 14:00", Ok("a 1"))]);
    state.approve("two", &["b", "c"], "2026-03-02 09:00");
    let mut tick = |settings, time| state.tick(&pace(settings), &berlin(time));
    assert_eq!(tick("", "2026-03-02 13:00"), Err(Gap));
    assert_eq!(tick("", "2026-03-02 14:04:59"), Err(Gap));
    assert_eq!(tick("", "2026-03-02 14:05"), Ok("b 1".into()));
    assert_eq!(
        tick("gap_seconds = [0, 0]", "2026-03-02 14:05"),
        Ok("c 1".into())
    );
}

#[test]
fn each_lost_answer_in_a_row_doubles_the_gap_until_a_message_goes() {
    let (mut state, pace) = (play("", &["a", "b", "c", "d"], &[]), pace(""));
    let at = |time: &str| berlin(&format!("2026-03-02 {time}"));
    for (time, too_early) in [("13:00", "13:09"), ("13:10", "13:29")] {
        let due = next(&state, &pace, &at(time)).unwrap();
        state.claim(&due, at(time).timestamp(), 300);
        assert_eq!(state.tick(&pace, &at(too_early)), Err(Gap));
    }
    assert_eq!(state.tick(&pace, &at("13:30")), Ok("c 1".into()));
    assert_eq!(state.tick(&pace, &at("13:35")), Ok("d 1".into()));
}

#[test]
fn first_messages_have_a_cap_of_their_own_and_follow_ups_go_ahead() {
    play(
        "first_messages_per_day = 2\nmessages_per_day = 3\nfollow_up_days = [1]",
        &["a", "b", "c", "d", "e"],
        &[
            ("03-02 13:00", Ok("a 1")),
            ("03-02 14:00", Ok("b 1")),
            ("03-02 15:00", Err(DailyCap)),
            ("03-03 13:00", Ok("a 2")),
            ("03-03 14:00", Ok("b 2")),
            ("03-03 15:00", Ok("c 1")),
            ("03-03 16:00", Err(DailyCap)),
            ("03-04 13:00", Ok("c 2")),
        ],
    );
}

#[test]
fn a_day_ends_at_midnight_in_the_configured_zone() {
    play(
        "window = '00:00-24:00'\nmessages_per_day = 1",
        &["a", "b", "c"],
        &[
            ("03-02 23:30", Ok("a 1")),
            ("03-03 00:30", Ok("b 1")),
            ("03-03 01:30", Err(DailyCap)),
        ],
    );
}

#[test]
fn follow_ups_count_business_days_from_the_first_message() {
    play(
        "",
        &["a"],
        &[
            ("03-05 20:00", Ok("a 1")),
            ("03-09 20:00", Err(NothingDue)),
            ("03-10 13:00", Ok("a 2")),
            ("03-13 20:00", Err(NothingDue)),
            ("03-16 13:00", Ok("a 3")),
            ("03-20 13:00", Err(NothingDue)),
        ],
    );
}

#[test]
fn a_late_follow_up_is_not_chased_by_the_next() {
    play(
        "",
        &["a"],
        &[
            ("03-02 13:00", Ok("a 1")),
            ("03-12 13:00", Ok("a 2")),
            ("03-17 13:00", Err(NothingDue)),
            ("03-18 13:00", Ok("a 3")),
        ],
    );
}

/// The times of all that goes, with a tick every two minutes for so many hours.
fn run(settings: &str, names: &[&str], start: &str, hours: i64) -> Vec<String> {
    let (mut state, pace) = (SequenceState::default(), pace(settings));
    state.approve("one", names, start);
    let moments =
        (0..hours * 30).map(|tick| berlin(start).checked_add(SignedDuration::from_mins(2 * tick)));
    let sent = moments
        .map(Result::unwrap)
        .filter(|now| state.tick(&pace, now).is_ok());
    sent.map(|now| now.strftime("%m-%d %H:%M%z").to_string())
        .collect()
}

#[test]
fn the_window_and_follow_ups_keep_to_the_wall_when_the_clocks_change() {
    assert_eq!(
        run("follow_up_days = [1]", &["a"], "2026-03-27 09:00", 96),
        ["03-27 13:00+0100", "03-30 13:00+0200"]
    );
    assert_eq!(
        run("days = 'sun'", &["a"], "2026-10-24 09:00", 48),
        ["10-25 13:00+0100"]
    );
}

#[test]
fn a_skipped_or_repeated_hour_changes_neither_the_gap_nor_the_cap() {
    let settings =
        "days = 'sun'\nwindow = '01:30-03:30'\ngap_seconds = [2400, 2400]\nmessages_per_day = 4";
    let names = ["a", "b", "c", "d", "e"];
    assert_eq!(
        run(settings, &names, "2026-03-29 00:00", 24),
        ["03-29 01:30+0100", "03-29 03:10+0200"]
    );
    assert_eq!(
        run(settings, &names, "2026-10-25 00:00", 24),
        [
            "10-25 01:30+0200",
            "10-25 02:10+0200",
            "10-25 02:50+0200",
            "10-25 02:30+0100"
        ]
    );
}

#[test]
fn a_halt_holds_all_and_after_it_only_follow_ups_go() {
    let mut state = play("", &["a", "b"], &[("03-02 13:00", Ok("a 1"))]);
    let (pace, now) = (pace(""), berlin("2026-03-05 13:00"));
    let due = next(&state, &pace, &now).unwrap();
    state.sequences[0].halt("stopped".into());
    state.sequences[0].halt("complaint:x".into());
    assert!(!state.claim(&due, now.timestamp(), 0));
    assert_eq!(state.tick(&pace, &now), Err(NothingDue));

    for seen in [&["stopped"][..], &[], &["stopped", "complaint:x", "other"]] {
        assert!(state.sequences[0].resume(seen).is_err());
    }
    state.sequences[0]
        .resume(&["complaint:x", "stopped"])
        .unwrap();
    assert_eq!(state.tick(&pace, &now), Ok("a 2".into()));
    assert_eq!(
        state.tick(&pace, &berlin("2026-03-05 14:00")),
        Err(NothingDue)
    );
}
