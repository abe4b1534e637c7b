//! The owner's console, in headless Chromium and on plain HTTP.

pub mod access;
mod jobs;
#[cfg(feature = "dispatch")]
mod tickets;

use orga_testbed::{Browser, programs};
use serde_json::{Value, json};

use crate::support::*;

const CORE: [&str; 5] = [
    "mail-read",
    "mail-draft",
    "mail-triage",
    "calendar",
    "calendar-write",
];

fn switch_on(world: &mut World) {
    world.set("console.listen", "127.0.0.1:0");
}

fn world() -> World {
    let mut world = World::new();
    switch_on(&mut world);
    world
}

fn link(world: &World) -> String {
    text(&world.ok("console", &["link"])["url"]).to_owned()
}

fn origin_of(link: &str) -> &str {
    link.split_once("/sign-in").unwrap().0
}

/// An owner at a phone's width, who uses only the keyboard.
struct Owner {
    browser: Browser,
    origin: String,
}

impl Owner {
    /// `None` if the test has to be skipped.
    fn signed_in(world: &World) -> Option<Self> {
        programs::find("chromium")
            .map_err(orga_testbed::skip)
            .ok()?;
        let (mut browser, link) = (Browser::start().unwrap(), link(world));
        let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false});
        browser
            .send("Emulation.setDeviceMetricsOverride", phone)
            .unwrap();
        let mut owner = Self {
            browser,
            origin: origin_of(&link).to_owned(),
        };
        owner
            .browser
            .send("Page.navigate", json!({"url": link}))
            .unwrap();
        owner.sees("Waiting for you");
        Some(owner)
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        self.browser.evaluate(expression).unwrap()
    }

    /// Waits for the words on a page that is whole, and gives all that it says.
    #[track_caller]
    fn sees(&mut self, words: &str) -> String {
        self.sees_in("#content:not([aria-busy], :has([data-attempt]))", words)
    }

    /// Waits for the words on a page that matches the selector. Nothing may stick out of it.
    #[track_caller]
    fn sees_in(&mut self, page: &str, words: &str) -> String {
        let shown = format!("document.querySelector('{page}') && document.body.innerText");
        let mut said = Value::Null;
        let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            eventually(words, || {
                // This fails while the browser is between two pages.
                said = self.browser.evaluate(&shown).unwrap_or_default();
                said.as_str().is_some_and(|said| said.contains(words))
            });
        }));
        assert!(waited.is_ok(), "the page says {said}");
        assert_eq!(
            self.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{said}"
        );
        text(&said).to_owned()
    }

    #[track_caller]
    fn opens(&mut self, path: &str, words: &str) -> String {
        self.browser
            .send(
                "Page.navigate",
                json!({"url": format!("{}{path}", self.origin)}),
            )
            .unwrap();
        self.sees(words)
    }

    /// Goes by Tab to the next link or button with these words, and presses Enter.
    #[track_caller]
    fn presses(&mut self, label: &str) {
        for _ in 0..60 {
            self.browser.press("Tab").unwrap();
            let focused = self.evaluate(
                "document.activeElement.matches('a, button') && document.activeElement.innerText",
            );
            if focused.as_str().is_some_and(|words| words.contains(label)) {
                return self.browser.press("Enter").unwrap();
            }
        }
        panic!("Tab does not reach {label}");
    }
}
