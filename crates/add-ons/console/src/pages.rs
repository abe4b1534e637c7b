//! The frame that every page has, and which content goes into it.

mod changes;
mod event;
mod health;
mod held;
mod proposals;
mod sessions;
mod ticket;
mod tickets;
mod today;

use std::time::Duration;

use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;

use crate::Site;
use crate::actions::Action;
use crate::html::{Weight, button, empty, prose};
use crate::sessions::Visitor;

/// How long each attempt at a page waits for the daemons. The first soon shows what the quick ones
/// said. The last outlasts a daemon's own default limit, and ends before a proxy commonly gives up.
const ATTEMPT_SECONDS: [u64; 3] = [2, 10, 40];

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Page {
    Today,
    Held,
    Proposals,
    Changes,
    Tickets,
    Sessions,
}

/// The query of a page's address.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Asked {
    /// The one mail or ticket that is shown.
    id: Option<String>,
    cursor: Option<String>,
    /// For the changes to mail, which have a journal of their own.
    mail_cursor: Option<String>,
    /// Answer only once tickets have news after this.
    after: Option<u64>,
    /// Counted from 0. Without it, this is the last.
    attempt: Option<usize>,
}

impl Page {
    fn path(self) -> String {
        self.to_string().to_lowercase()
    }
}

pub(crate) fn frame(page: Page) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (page.to_string()) " · Orga" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/console.css";
                script type="module" src="/console.js" {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                (header(page))
                main {
                    div #notice role="status" tabindex="-1" {}
                    div #content tabindex="-1" aria-busy="true" data-page=(page.path()) {
                        (placeholder())
                    }
                    template #unreachable { (no_answer()) }
                }
                footer { (link(Page::Sessions, page)) }
            }
        }
    }
}

fn header(current: Page) -> Markup {
    let pages = [
        Page::Today,
        Page::Held,
        Page::Proposals,
        Page::Changes,
        Page::Tickets,
    ];
    html! {
        header {
            span.brand { img src="/icon.svg" alt="" width="24" height="24"; "Orga" }
            nav aria-label="Pages" {
                @for page in pages { (link(page, current)) }
            }
        }
    }
}

fn link(to: Page, current: Page) -> Markup {
    html! {
        a href={ "/" (to.path()) } aria-current=[(to == current).then_some("page")] {
            (to.to_string())
        }
    }
}

fn placeholder() -> Markup {
    html! {
        p.loading { "Asking Orga…" }
        noscript {
            div.note.bad { p { "The console needs JavaScript, which holds your session's key." } }
        }
    }
}

fn no_answer() -> Markup {
    let advice = "Check your connection, and load the page again to see how things stand. \
                  `sudo orga doctor` checks Orga itself.";
    html! {
        div.note.bad {
            p { strong { "The console does not answer" } }
            p { (prose(advice)) }
        }
    }
}

pub(crate) async fn content(site: &Site, visitor: &Visitor, page: Page, asked: Asked) -> Markup {
    let last = ATTEMPT_SECONDS.len() - 1;
    let attempt = asked.attempt.unwrap_or(last).min(last);
    let time = Duration::from_secs(ATTEMPT_SECONDS[attempt]);
    let daemons = &site.daemons.reader(time, attempt == last);
    let content = match (page, &asked.id) {
        (Page::Today, _) => today::page(site, daemons).await,
        (Page::Held, None) => held::page(daemons, &asked).await,
        (Page::Held, Some(reference)) => held::mail(daemons, reference).await,
        (Page::Proposals, _) => proposals::page(daemons, &asked).await,
        (Page::Changes, _) => changes::page(daemons, &asked).await,
        (Page::Tickets, None) => tickets::page(daemons, &asked).await,
        (Page::Tickets, Some(id)) => ticket::page(site, daemons, id, asked.after).await,
        (Page::Sessions, _) => sessions::page(site, visitor),
    };
    html! {
        @if site.stop_file.is_set() {
            div.note.warn.split {
                p {
                    strong { "Orga is stopped." }
                    " Nothing is written to your mail or calendar, and no ticket starts."
                    " Undo still works."
                }
                (button("Resume", Weight::Main, &Action::Resume))
            }
        }
        (content)
        @if daemons.is_cut_short() { div data-attempt=(attempt + 1) {} }
    }
}

pub(crate) fn signed_out(why: &str) -> Markup {
    let advice = "Run `sudo orga console` on the machine that Orga is on, and open the link that \
                  it prints.";
    html! {
        h1 { "Sign in" }
        (empty(why, advice))
    }
}
