//! What a term matches in the index.

use serde_json::json;

use super::NONE;
use crate::support::pdf::pdf_of;
use crate::support::*;

#[test]
fn a_term_is_found_in_what_is_shown_and_not_in_its_source() {
    let world = World::new();
    let html = "<p class=ladder>The <b>he</b>r<!-- -->on is<i hidden> ocelot</i> back";
    world.deliver([mail().html(html)]);
    world.indexed();
    for field in ["--text", "--words"] {
        assert_eq!(world.subjects(&[field, "heron is back"]), ["Hello"]);
        for term in ["ladder", "ocelot"] {
            assert_eq!(world.subjects(&[field, term]), NONE);
        }
    }
}

#[test]
fn a_term_of_any_length_and_with_any_sign_is_a_substring() {
    const TEXTS: [&str; 10] = [
        "Quiz zu Q3",
        "发票已经寄出",
        "开票日期",
        r#"He said "no" twice"#,
        "it's 5*7 or 100% of a_b",
        "cats AND dogs NOT mice",
        "NEAR(x y) body:z ^top -less {a} back\\slash",
        "ÄRGER in der ΟΔΟΣ",
        "wxyk xykj",
        "cats 😀 dogs",
    ];
    let world = World::new();
    // Nothing else in them matches a term below.
    world.deliver(TEXTS.map(|line| mail().subject(line).body(line)));
    world.indexed();
    let fold = |line: &str| line.to_lowercase().replace('ς', "σ");

    for term in [
        "q",
        "ZU",
        "q3",
        "票",
        "发票",
        "已经寄",
        "发票日",
        "\"",
        "\"no\"",
        "no\" twice",
        "\"\"",
        "'",
        "*",
        "5*7",
        "cat*",
        "%",
        "0%",
        "c%s",
        "_",
        "a_b",
        "c_ts",
        "AND",
        "cats AND",
        "cats OR quiz",
        "cats NOT mice",
        "NEAR(",
        "NEAR(x y)",
        "body:z",
        "body:cats",
        "^top",
        "^cats",
        "-less",
        "{a}",
        "\\",
        "k\\s",
        "ä",
        "ärger",
        "οδος",
        "wxykj",
        "😀",
        "cats dogs",
        "dogs q",
    ] {
        let words = Vec::from_iter(term.split(' '));
        for (field, parts) in [
            ("text", &[term][..]),
            ("subject", &[term]),
            ("words", &words),
        ] {
            let has_all = |line: &&str| parts.iter().all(|part| fold(line).contains(&fold(part)));
            let expected = Vec::from_iter(TEXTS.into_iter().rev().filter(has_all));
            let found = world.wire("mail-read", "search", json!({field: term})).ok();
            assert_eq!(
                each(&found["messages"], "subject"),
                expected,
                "{field} {term}"
            );
        }
    }
}

#[test]
fn words_may_be_spread_over_a_mail_and_its_attachments() {
    let world = World::new();
    let bill = pdf_of(
        &["(Total for the ladder) Tj", "(Reference KX-20931) Tj"],
        "",
    );
    world.deliver([
        (mail().subject("Bill").body("From the roofer."))
            .attach("a.pdf", "application/pdf", bill)
            .attach("b.csv", "text/csv", "tiles;40\nnails;900"),
        mail().subject("Offer").body("A ladder, says the roofer."),
        (mail().subject("Broken").body("The roofer again."))
            .attach("a.pdf", "application/pdf", "%PDF-1.4 nonsense")
            .attach("b.html", "text/html", "<p>Gut<b>ter</b><i hidden>nails"),
    ]);
    world.indexed();

    for (words, expected) in [
        ("roofer", &["Broken", "Offer", "Bill"][..]),
        ("ROOFER ladder", &["Offer", "Bill"]),
        ("nails kx-20931 dana bill roofer", &["Bill"]),
        ("nails", &["Bill"]),
        ("gutter", &["Broken"]),
        ("gutter ladder", &[]),
    ] {
        assert_eq!(world.subjects(&["--words", words]), expected, "{words}");
    }
    assert_eq!(world.subjects(&["--text", "ladder"]), ["Offer"]);
    assert_eq!(
        world.subjects(&["--words", "ladder", "--has-attachment"]),
        ["Bill"]
    );
}

#[test]
fn a_word_is_found_at_the_end_of_a_long_mail_or_attachment() {
    let world = World::new();
    let long = |last| format!("{}{last}", "The garden needs rain.\n".repeat(10_000));
    world.deliver([mail()
        .body(&long("heron"))
        .attach("a.txt", "text/plain", long("ladder"))]);
    world.indexed();
    assert_eq!(world.subjects(&["--text", "rain. heron"]), ["Hello"]);
    assert_eq!(world.subjects(&["--words", "ladder heron"]), ["Hello"]);
}

#[test]
fn a_search_for_words_names_a_message_whose_last_attachments_were_not_read() {
    let world = World::new();
    let with_files = |subject, count| {
        let note = |at| if at == count { "quokka" } else { "okapi" };
        (1..=count).fold(mail().subject(subject), |mail, at| {
            mail.attach(&format!("{at}.txt"), "text/plain", note(at))
        })
    };
    world.deliver([with_files("Whole", 200), with_files("Cut", 201)]);
    world.indexed();
    let search = |flags: &[&str]| world.ok("mail-read", &[&["search"], flags].concat());

    let found = search(&["--words", "quokka"]);
    assert_eq!(each(&found["messages"], "subject"), ["Whole"]);
    assert!(text(&found["warning"]).contains(&world.newest_ref()));
    for flags in [
        &["--words", "okapi"][..],
        &["--words", "quokka", "--subject", "Whole"],
        &["--text", "quokka"],
    ] {
        assert_eq!(
            search(flags)["warning"],
            serde_json::Value::Null,
            "{flags:?}"
        );
    }
}
