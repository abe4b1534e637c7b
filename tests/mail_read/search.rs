use serde_json::{Value, json};

use crate::support::*;

fn notes(numbers: std::ops::Range<u32>) -> impl DoubleEndedIterator<Item = Mail> {
    numbers.map(|number| mail().subject(&number.to_string()))
}

/// The subjects on each page of a search. `between` runs after each page.
fn pages(world: &World, flags: &[&str], between: impl Fn()) -> Vec<String> {
    let (mut pages, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let from = cursor.iter().flat_map(|cursor| ["--cursor", cursor]);
        let arguments: Vec<_> = ["search"]
            .into_iter()
            .chain(flags.iter().copied())
            .chain(from)
            .collect();
        let page = world.ok("mail-read", &arguments);
        pages.push(
            each(&page["messages"], "subject")
                .iter()
                .map(text)
                .collect::<Vec<_>>()
                .join(" "),
        );
        between();
        cursor = page["next_cursor"].as_str().map(str::to_owned);
        if cursor.is_none() {
            return pages;
        }
    }
}

#[test]
fn folders_have_their_roles_and_counts() {
    let world = World::new();
    world.deliver([mail(), mail().flag(Flag::Seen)]);
    world.deliver_to("R&D \"new\"/日本語", [mail()]);
    world.search(&[]);
    world.deliver([mail()]);

    let folders = world.ok("mail-read", &["folders"])["folders"].take();
    assert_eq!(
        folders[0],
        json!({"name": "INBOX", "role": "inbox", "messages": 3, "unread": 2})
    );
    assert!(list(&folders).contains(
        &json!({"name": DRAFTS, "role": "drafts", "messages": 0, "unread": 0, "closed": true})
    ));
    assert!(
        list(&folders).contains(&json!({"name": "R&D \"new\"/日本語", "messages": 1, "unread": 1}))
    );
    assert_eq!(world.search(&["--folder", "R&D \"new\"/日本語"]).len(), 1);
}

#[test]
fn a_summary_has_only_what_is_set() {
    let world = World::new();
    world.deliver([mail()
        .flag(Flag::Flagged)
        .arrived("2026-09-01T07:30:00Z")
        .attach("a.png", "image/png", "x")]);

    let mut summary = world.search(&[]).remove(0);
    summary["ref"].take();
    let expected = json!({
        "ref": null, "date": "2026-09-01T09:30:00+02:00", "from": "Dana Weiss <dana@partner.example>",
        "subject": "Hello", "preview": "A short note.", "unread": true, "flagged": true, "attachments": 1,
    });
    assert_eq!(summary, expected);
}

#[test]
fn each_filter_picks_its_mail() {
    let world = World::new();
    let read = |subject| {
        mail()
            .subject(subject)
            .flag(Flag::Seen)
            .flag(Flag::Answered)
    };
    world.deliver([
        mail().subject("unread").flag(Flag::Answered),
        mail().subject("unanswered").flag(Flag::Seen),
        read("flagged").flag(Flag::Flagged),
        read("from").from("Jörg Müller <joerg@other.example>"),
        read("to").header("Cc", "Kim <kim@other.example>"),
        read("Büroumzug"),
        read("text").body("The blue\nheron flies."),
        read("attached").attach("a.pdf", "application/pdf", "x"),
        read("deleted").flag(Flag::Deleted).flag(Flag::Flagged),
    ]);
    for (flags, subject) in [
        (&["--unread"][..], "unread"),
        (&["--unanswered"], "unanswered"),
        (&["--flagged"], "flagged"),
        (&["--from", "MÜLLER"], "from"),
        (&["--from", "Jörg Müller <joerg@other.example>"], "from"),
        (&["--to", "kim@"], "to"),
        (&["--subject", "ÜROUM"], "Büroumzug"),
        (&["--text", "blue heron"], "text"),
        (&["--has-attachment"], "attached"),
        (&["--limit", "1"], "attached"),
    ] {
        assert_eq!(world.subjects(flags), [subject], "{flags:?}");
    }
    assert!(world.search(&["--text", "heron blue"]).is_empty());
    assert!(world.search(&["--unread", "--flagged"]).is_empty());
}

#[test]
fn dates_are_of_arrival_to_the_second_in_the_configured_zone() {
    let world = World::new();
    let times = [
        "08-31T21:59:59",
        "08-31T22:00:00",
        "09-01T21:59:59",
        "09-01T22:00:00",
    ];
    world.deliver(times.map(|time| mail().subject(time).arrived(&format!("2026-{time}Z"))));

    assert_eq!(
        world.subjects(&["--since", "1.9.2026", "--before", "2026-09-02"]),
        [times[2], times[1]]
    );
    assert_eq!(world.subjects(&["--since", "2026-09-02 00:00"]), [times[3]]);
    assert_eq!(
        world.error(
            "mail-read",
            &["search", "--since", "today", "--before", "7d"]
        ),
        "invalid_request"
    );
}

#[test]
fn a_term_is_never_a_command() {
    let world = World::new();
    world.deliver([mail().subject(r#"Say "hi" \ {5}"#), mail()]);

    assert_eq!(world.search(&["--subject", r#""hi" \ {5}"#]).len(), 1);
    assert!(
        world
            .search(&["--subject", r#"x" OR ALL SUBJECT "x"#])
            .is_empty()
    );
    let smuggled = json!({"subject": "x\r\nA9 CREATE Oops"});
    assert_eq!(
        world.wire("mail-read", "search", smuggled).code(),
        "invalid_request"
    );
}

#[test]
fn pages_neither_repeat_nor_skip_while_mail_arrives() {
    let world = World::new();
    world.deliver(notes(0..6));
    let arrive = || drop(world.deliver([mail().from("late@other.example")]));
    assert_eq!(pages(&world, &["--limit", "3"], arrive), ["5 4 3", "2 1 0"]);
    assert_eq!(
        pages(&world, &["--limit", "4", "--from", "dana"], arrive),
        ["5 4 3 2", "1 0"]
    );
}

#[test]
fn a_large_page_is_whole() {
    let world = World::new();
    world.deliver(notes(0..130));
    let expected: Vec<Value> = (10..130)
        .rev()
        .map(|number| number.to_string().into())
        .collect();
    assert_eq!(world.subjects(&["--limit", "120"]), expected);
}

#[test]
fn the_newest_are_right_after_mail_came_and_went() {
    let world = World::new();
    let uids = world.deliver(notes(0..5));
    let newest = || world.subjects(&["--limit", "2"]);
    assert_eq!(newest(), ["4", "3"]);

    world.mail_app().remove("INBOX", uids[4]).unwrap();
    assert_eq!(newest(), ["3", "2"]);
    world.deliver(notes(5..30));
    assert_eq!(newest(), ["29", "28"]);
    world.mail_app().remove("INBOX", uids[0]).unwrap();
    world.deliver(notes(30..31));
    assert_eq!(newest(), ["30", "29"]);
}

#[test]
fn folders_and_accounts_are_merged_by_arrival() {
    let mut world = World::new();
    world.add_mail_account("work");
    let on = |day: u32| {
        mail()
            .subject(&day.to_string())
            .arrived(&format!("2026-09-0{day}T10:00:00Z"))
    };
    world.deliver([on(1), on(4)]);
    world.deliver_to("Archive", [on(2), on(5), on(6)]);
    world.mailbox("work").deliver("INBOX", [on(3)]).unwrap();

    assert_eq!(
        pages(&world, &["--all-folders", "--limit", "2"], || ()),
        ["6 5", "4 3", "2 1"]
    );
    let inboxes = Value::from(world.search(&[]));
    assert_eq!(each(&inboxes, "account"), ["main", "work", "main"]);
    let named = Value::from(world.search(&[
        "--folder",
        "archive",
        "--folder",
        "INBOX",
        "--account",
        "main",
    ]));
    assert_eq!(
        each(&named, "folder"),
        ["Archive", "Archive", "INBOX", "Archive", "INBOX"]
    );
}

#[test]
fn only_allowed_folders_are_listed_or_opened() {
    let mut world = World::new();
    world.deliver_to("Private", [mail()]);
    world.deliver_to("Work/2026", [mail().subject("Report")]);
    let private = text(&world.search(&["--folder", "Private"])[0]["ref"]).to_owned();
    world.set("mail.main.folders", ["inbox", "Work/*"]);
    world.restart("mail-read");
    world.imap().reset();

    assert_eq!(
        each(&world.ok("mail-read", &["folders"])["folders"], "name"),
        ["INBOX", "Work/2026"]
    );
    assert_eq!(world.subjects(&["--all-folders"]), ["Report"]);
    for folder in ["Private", "private", "Nowhere", "drafts"] {
        assert_eq!(
            world.error("mail-read", &["search", "--folder", folder]),
            "denied"
        );
    }
    assert_eq!(world.error("mail-read", &["show", &private]), "denied");
    assert!(!world.imap().sent().contains("Private"));
}

#[test]
fn a_folder_that_comes_and_goes_is_found_and_missed() {
    let world = World::new();
    let search = ["search", "--folder", "Trip"];
    assert_eq!(world.error("mail-read", &search), "not_found");
    world.deliver_to("Trip", [mail()]);
    world.ok("mail-read", &search);
    world.mail_app().run("DELETE Trip").unwrap();
    assert_eq!(world.error("mail-read", &search), "not_found");
}

#[test]
fn a_cursor_belongs_to_its_search() {
    let world = World::new();
    world.deliver(notes(0..2));
    let cursor = world.ok("mail-read", &["search", "--limit", "1"])["next_cursor"].take();
    for flags in [
        &["--cursor", "nonsense"][..],
        &["--cursor", text(&cursor), "--folder", "Sent"],
    ] {
        assert_eq!(
            world.error("mail-read", &[&["search"], flags].concat()),
            "invalid_request"
        );
    }
}

#[test]
fn a_word_is_found_however_html_spells_it() {
    let world = World::new();
    world.deliver([mail()
        .html("<p>Gr&uuml;&szlig;e, M&#252;ller, &Auml;rger, AT&amp;T, don&#39;t, ΟΔΟΣΤΡΩΜΑ</p>")]);
    for term in ["Grüße", "müller", "Ärger", "AT&T", "don't", "ΟΔΟΣ"] {
        assert_eq!(world.search(&["--text", term]).len(), 1, "{term}");
    }
}

#[test]
fn old_mail_that_was_moved_in_does_not_hold_up_its_folder() {
    let world = World::new();
    let of = |year: &str| {
        mail()
            .subject(year)
            .arrived(&format!("{year}-01-01T10:00:00Z"))
    };
    world.deliver([of("2026"), of("2020")]);
    world.deliver_to("Archive", [of("2023"), of("2024")]);
    assert_eq!(
        world.subjects(&["--all-folders"]),
        ["2020", "2026", "2024", "2023"]
    );
}

#[test]
fn an_account_that_is_down_is_named() {
    let mut world = World::new();
    world.add_mail_account("work");
    let closed = orga_testbed::Port::reserve().unwrap();
    world.set("mail.work.port", closed.number());
    assert!(
        world
            .call("mail-read", &["search"])
            .message()
            .starts_with("work: cannot reach")
    );
    world.search(&["--account", "main"]);
}

#[test]
fn bulk_mail_is_found_alone_or_left_out_and_says_if_it_can_be_stopped() {
    for has_index in [true, false] {
        let mut world = World::new();
        world.set("mail.main.index", has_index);
        let news = mail().header("List-Unsubscribe", "<mailto:stop@shop.example>");
        world.deliver([news.subject("News"), mail().subject("Letter")]);

        let bulk = world.search(&["--bulk"]).into();
        assert_eq!(each(&bulk, "subject"), ["News"]);
        assert_eq!(each(&bulk, "unsubscribe"), [true]);
        assert_eq!(world.subjects(&["--no-bulk"]), ["Letter"]);
        let both = ["search", "--bulk", "--no-bulk"];
        assert_eq!(world.error("mail-read", &both), "invalid_request");
    }
}
