use serde_json::Value;

use crate::support::*;

/// A conversation in three folders, beside mail that only has the same subject.
fn conversation(world: &World) {
    let on =
        |day: u32, message: Mail| message.header("Date", &format!("{day} Sep 2026 09:00:00 +0200"));
    let first = on(
        1,
        mail()
            .subject("Move")
            .body("Shall we move the office in May?"),
    );
    let second = on(
        2,
        mail()
            .from(OWNER)
            .without("Authentication-Results")
            .replying_to(&first),
    )
    .body("Yes.\n\nDana wrote:\n> Shall we move the office in May?");
    // Some programs send only In-Reply-To.
    let third = on(
        3,
        mail()
            .replying_to(&second)
            .without("References")
            .body("Good."),
    );
    let fourth = on(4, mail().replying_to(&third).body("Booked."));
    world.deliver_to("Sent", [second]);
    world.deliver_to("Projects", [third.clone()]);
    world.deliver_to("Archive", [third]);
    world.deliver([fourth, first, mail().subject("Move").body("Unrelated")]);
}

fn texts(world: &World, member: &Value) -> Vec<Value> {
    each(
        &world.ok("mail-read", &["thread", text(&member["ref"])])["messages"],
        "text",
    )
}

const WHOLE: [&str; 4] = [
    "Shall we move the office in May?",
    "Yes.",
    "Good.",
    "Booked.",
];

#[test]
fn any_member_gives_the_whole_conversation_once_without_repeated_quotes() {
    let world = World::new();
    conversation(&world);
    let (unrelated, members): (Vec<_>, Vec<_>) = world
        .search(&["--all-folders"])
        .into_iter()
        .partition(|one| one["preview"] == "Unrelated");

    assert_eq!(members.len(), 5);
    for member in &members {
        assert_eq!(texts(&world, member), WHOLE);
    }
    assert_eq!(texts(&world, &unrelated[0]), ["Unrelated"]);
}

#[test]
fn a_server_that_cannot_search_by_header_still_gives_it() {
    for failure in ["NO not supported", "OK nothing found"] {
        let mut world = World::new();
        world.set("mail.main.index", false);
        conversation(&world);
        let member = world.search(&["--text", "Booked"]).remove(0);
        // The first round of searches is by header: one for each of four folders.
        let mut left = 4;
        world
            .imap()
            .rewrite_text(move |reply| match reply.split_once(" OK Search") {
                Some((tag, _)) if left > 0 => {
                    left -= 1;
                    format!("{tag} {failure}\r\n")
                }
                _ if left > 0 && reply.starts_with("* SEARCH") => String::new(),
                _ => reply,
            });

        assert_eq!(texts(&world, &member), WHOLE);
        assert!(world.imap().sent().contains(r#"SUBJECT "Move""#));
    }
}

#[test]
fn a_reply_with_an_enormous_header_does_not_spoil_its_conversation() {
    let world = World::new();
    let first = mail().body("Shall we?");
    let ancestors = vec![format!("<{}@a.example>", "x".repeat(900)); 100].join("\n ");
    let lengthen = |reply: Mail, _| reply.another_header("References", &ancestors);
    let reply = (0..130).fold(mail().replying_to(&first), lengthen);
    world.deliver([reply, first]);

    let texts = texts(&world, &world.search(&[])[0]);

    assert!(texts.len() == 2 && texts.contains(&"Shall we?".into()));
}

#[test]
fn a_conversation_stays_within_the_allowed_folders() {
    let mut world = World::new();
    world.set("mail.main.folders", ["INBOX", "Projects"]);
    conversation(&world);
    let member = world.search(&["--text", "Booked"]).remove(0);
    assert_eq!(texts(&world, &member), ["Good.", "Booked."]);
}

#[test]
fn a_long_chain_comes_whole_in_pages_of_two_hundred() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    let mut chain = vec![mail().subject("Chess").body("0")];
    for number in 1..205 {
        let parent = &chain[number - 1];
        chain.push(
            mail()
                .replying_to(parent)
                .without("References")
                .body(&number.to_string()),
        );
    }
    world.deliver(chain);

    let seed = world.newest_ref();
    let first = world.ok("mail-read", &["thread", &seed]);
    let second = world.ok(
        "mail-read",
        &["thread", &seed, "--cursor", text(&first["next_cursor"])],
    );
    let texts = [&first, &second].map(|page| each(&page["messages"], "text"));
    let expected: Vec<Value> = (0..205).map(|number| number.to_string().into()).collect();
    assert_eq!(texts, [&expected[..200], &expected[200..]]);
    assert!(second["next_cursor"].is_null() && second["warning"].is_null());
}
