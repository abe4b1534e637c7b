//! Whatever text comes before a link, its path does not reach the agent.

#![no_main]

use orga_fuzz::{assert_clean, released};
use orga_screen::{Links, Policy, screen_fields, shown_text};

const PATH: &str = "/kq7vz2xw";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let policy = Policy::default();
    for links in [Links::AsInMail, Links::Keep] {
        let fields = screen_fields(&[text], links, &policy, released()).shown();
        assert_clean(&fields.expect("released text is shown")[0]);
    }
    let anchor = format!("<a href=\"{}\">a.example</a>", text.replace('"', "&quot;"));
    assert_clean(&shown_text(&anchor, true, &policy));

    let before = shown_text(text, false, &policy);
    let after = shown_text(&format!("{text} https://a.example{PATH}"), false, &policy);
    assert!(before.contains(PATH) || !after.contains(PATH), "{after:?}");
});
