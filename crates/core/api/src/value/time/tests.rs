use super::*;

fn now() -> ZonedDateTime {
    "2026-10-20T10:30:00+02:00[Europe/Berlin]".parse().unwrap()
}

fn meaning(time: Time) -> Result<String> {
    Ok(match time.resolve(&now())? {
        When::Date(date) => date.to_string(),
        When::Instant(instant) => format_time(instant.timestamp(), instant.time_zone()),
    })
}

#[test]
fn each_form_means_what_it_says() {
    for (given, expected) in [
        ("2026-09-01T12:00:00Z", "2026-09-01T14:00:00+02:00"),
        ("2026-09-01 07:00:00.5-05:00", "2026-09-01T14:00:00+02:00"),
        ("2026-09-01 14:00", "2026-09-01T14:00:00+02:00"),
        ("2026-12-01T14:00:30", "2026-12-01T14:00:30+01:00"),
        ("2026-09-01", "2026-09-01"),
        ("1.9.2026", "2026-09-01"),
        ("01.09.2026 9:05", "2026-09-01T09:05:00+02:00"),
        ("Today", "2026-10-20"),
        ("yesterday", "2026-10-19"),
        ("tomorrow 14:00", "2026-10-21T14:00:00+02:00"),
        ("Tuesday", "2026-10-20"),
        ("monday 9:00", "2026-10-26T09:00:00+01:00"),
        ("now", "2026-10-20T10:30:00+02:00"),
        ("+7d", "2026-10-27T10:30:00+01:00"),
        ("-90m", "2026-10-20T09:00:00+02:00"),
    ] {
        assert_eq!(meaning(given.parse().unwrap()).unwrap(), expected);
    }
}

#[test]
fn a_bare_duration_is_ago_only_where_the_past_is_asked_for() {
    let past = |text: &str| meaning(text.parse::<PastTime>().unwrap().0).unwrap();
    assert_eq!(past("7d"), "2026-10-13T10:30:00+02:00");
    assert_eq!(past("+1d"), "2026-10-21T10:30:00+02:00");
    assert_eq!(past("monday"), "2026-10-19");
    assert_eq!(past("yesterday"), "2026-10-19");
    assert!("7d".parse::<Time>().is_err());
    assert!("14:00:00".parse::<PastTime>().is_err());
}

#[test]
fn what_could_mean_two_moments_is_refused() {
    for given in ["03/04/2026", "2026-03-29 02:30", "2026-10-25T02:30"] {
        let error = given.parse().and_then(meaning).unwrap_err();
        assert!(error.message.contains("ambiguous"), "{error}");
    }
}

#[test]
fn what_is_no_time_is_refused() {
    for given in [
        "",
        "1.9.26",
        "2026-02-30",
        "2026-09-01 25:00",
        "14:00",
        "+19998y",
    ] {
        assert!(given.parse().and_then(meaning).is_err(), "{given}");
    }
}

#[test]
fn durations_are_whole_seconds_from_zero_up() {
    let seconds = |text: &str| text.parse().map(Duration::seconds).ok();
    for same in ["90m", "1h30m", "PT90M", "1h 30m"] {
        assert_eq!(seconds(same), Some(5400));
    }
    assert_eq!(seconds("1w"), Some(7 * 86_400));
    assert_eq!(seconds("0m"), Some(0));
    for bad in ["90", "-1h", "1mo", "1ms", ""] {
        assert_eq!(seconds(bad), None, "{bad}");
    }
}

#[test]
fn utc_is_written_with_an_offset() {
    let text = format_time(Timestamp::UNIX_EPOCH, &TimeZone::UTC);
    assert_eq!(text, "1970-01-01T00:00:00+00:00");
}

const SAMPLES: &str = "2026-09-01T12:00:00.5-05:00|2026-03-29 02:30|9999-12-31 23:59|0001-01-01|\
    1.9.2026 9:05|03/04/2026|tomorrow 14:00|+7d|-90m|1h 30m|P1W2DT90M|+9999y";

proptest::proptest! {
    #![proptest_config(orga_garble::seeded())]

    #[test]
    fn any_text_is_refused_or_means_a_time_that_reads_back(text in orga_garble::text(SAMPLES.split('|'))) {
        for time in [text.parse::<Time>(), text.parse().map(|past: PastTime| past.0)] {
            let Ok(moment) = time.and_then(|time| time.instant(&now())) else { continue };
            let printed = format_time(moment.timestamp(), &TimeZone::UTC);
            let read = printed.parse::<Timestamp>().unwrap();
            assert!((read.as_second() - moment.timestamp().as_second()).abs() <= 1, "{printed}");
        }
        if let Ok(duration) = text.parse::<Duration>() {
            assert!(duration.seconds() >= 0);
        }
    }
}
