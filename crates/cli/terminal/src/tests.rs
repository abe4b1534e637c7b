use super::*;

fn written(width: usize, write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(width, false);
    write(&mut page);
    page.text().to_owned()
}

fn table(width: usize) -> String {
    let columns = [
        ("REF", Fit::Whole),
        ("FROM", Fit::AtLeast(6)),
        ("SUBJECT", Fit::AtLeast(10)),
        ("N", Fit::Number),
    ];
    let rows = [
        ["r1", "山田太郎", "👩‍👩‍👧 Zoe\u{308} ❤️ lunch", "7"],
        ["r2", "Dana", "Proofs", "12"],
    ];
    let rows = rows.map(|row| row.map(Line::from));
    written(width, |page| Table::new(columns, rows).write(page))
}

#[test]
fn no_control_or_direction_character_gets_into_a_line() {
    let controls = ('\0'..='\u{9f}').filter(|letter| letter.is_control());
    let directions = "\u{61c}\u{200e}\u{200f}\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\u{2066}\u{2067}\u{2068}\u{2069}";
    for letter in controls.chain(directions.chars()) {
        let shown = Line::from(format!("a{letter}b")).render(false);
        assert!(shown.bytes().all(|byte| matches!(byte, b' '..=b'~')));
    }
    assert_eq!(harmless("a\x1b[2J\n👩‍👧"), "a\\u{1b}[2J\n👩‍👧");
}

#[test]
fn wide_letters_and_emoji_are_aligned() {
    assert_eq!(
        table(80),
        "REF  FROM      SUBJECT           N\n\
         r1   山田太郎  👩‍👩‍👧 Zoe\u{308} ❤️ lunch   7\n\
         r2   Dana      Proofs           12\n"
    );
}

#[test]
fn a_table_fits_each_width_and_keeps_what_must_stay_whole() {
    for width in 15..40 {
        let table = table(width);
        assert!(table.lines().all(|line| Line::from(line).width() <= width));
        assert!(table.contains("r2") && table.contains("12"), "{table}");
    }
    assert!(table(20).ends_with("r2   Dana      12\n     Proofs\n"));
}

#[test]
fn each_line_of_a_quote_is_behind_the_bar() {
    assert_eq!(
        written(14, |page| page
            .quote("one two three\n\n日本語の長い文章です")),
        "│ one two\n│ three\n│\n│ 日本語の長い\n│ 文章です\n"
    );
}

#[test]
fn what_people_copy_is_never_broken() {
    let line = Line::from("Run ").and(Style::Literal, "orga release mDW6D7LU");
    assert_eq!(
        written(14, |page| page.line(line)),
        "Run\norga release mDW6D7LU\n"
    );
}

#[test]
fn colour_ends_with_its_text() {
    let line = Style::Bad.of("no").and(Style::Plain, " way ");
    assert_eq!(line.render(true), "\x1b[31mno\x1b[0m way");
}
