//! Any HTML and CSS renders to clean text, and what is kept of it for a quote cannot run.

#![no_main]

use orga_fuzz::assert_clean;
use orga_html::{LINK_END, LINK_START, Locations, render, sanitize};

libfuzzer_sys::fuzz_target!(|source: &str| {
    assert_clean(&render(source).text.replace([LINK_START, LINK_END], ""));
    orga_html::from_fragment(source);
    if let Some(fragment) = sanitize(source, 1 << 20, Locations::default()) {
        assert!(!render(&fragment.html).is_active, "{}", fragment.html);
    }
});
