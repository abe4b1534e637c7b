//! What cleaning removes, and what it keeps.

use orga_text::{clean, plain_line};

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
