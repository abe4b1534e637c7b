//! What cleaning removes, and what it keeps.

use orga_text::{clean, excess_invisible, plain_line};

#[test]
fn invisible_characters_go_unless_they_spell_something() {
    assert_eq!(
        clean("a\u{200b}b\u{200d}c\u{ad}\u{202e}d\u{7}\u{fe0f}e\u{301}"),
        "abcdé"
    );
    for kept in ["👨‍👩‍👧", "❤️‍🔥 1️⃣", "می‌خواهم"] {
        assert_eq!(clean(kept), kept);
    }
    assert_eq!(plain_line(" a\r\n\tb\u{2028}c\u{2066} "), "a b c");
}

#[test]
fn a_non_joiner_stays_only_between_two_letters() {
    for kept in ["Auf\u{200c}lage", "при\u{200c}мер"] {
        assert_eq!(clean(kept), kept);
    }
    let stray = "\u{200c}a\u{200c} 1\u{200c}2 b\u{200c}.";
    assert_eq!(clean(stray), "a 12 b.");
}

#[test]
fn terminal_commands_go_whole() {
    for (written, shown) in [
        ("\x1b[32mok\x1b[0m \x1b[1;38;5;9mno\x1b(B\x1b[m", "ok no"),
        ("\x1b[2K\x1b[?25la \x1b]0;title\x07b", "a b"),
        ("\x1b]8;;https://a.example\x1b\\docs\x1b]8;;\x1b\\", "docs"),
        (
            "[32m stays, \x1b] so does this",
            "[32m stays, ] so does this",
        ),
    ] {
        assert_eq!(clean(written), shown);
    }
}

#[test]
fn invisible_characters_are_in_excess_unless_they_are_few_or_needed() {
    for honest in [
        "\u{feff}Call \u{202d}+49 30 1234\u{202c} about the Auf\u{200c}lage\u{200b}".into(),
        "👨‍👩‍👧 ❤️‍🔥 1️⃣ ".repeat(20),
        "می‌خواهم ".repeat(20),
        "\u{f0b7} ©️ Acme\u{2028}".repeat(20),
        "שלום \u{2066}Dana\u{2069}\u{200f}!\u{200f}\n".repeat(20),
        "สวัสดี\u{200b}ครับ\u{200b}".repeat(20),
    ] {
        assert_eq!(excess_invisible(&honest), None, "{honest:?}");
    }
    for hiding in [
        format!("Hi{}", "\u{200b}\u{200c}".repeat(9)),
        format!("😀{}", "\u{2062}\u{2064}".repeat(9)),
        format!("שלום{}", "\u{200e}\u{200f}".repeat(11)),
        "Hi \u{e0200}\u{e0201}".repeat(9),
        "—\u{200b}".repeat(17),
        "a\u{200b}b\u{ad}c\u{fe01}\n".repeat(6),
    ] {
        assert!(excess_invisible(&hiding).is_some(), "{hiding:?}");
    }
    let hyphenated = format!("\u{200b}{}", "Kor\u{ad}rek\u{ad}tur ".repeat(9));
    assert_eq!(excess_invisible(&hyphenated), Some('\u{ad}'));
}
