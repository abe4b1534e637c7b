//! The browsers that are signed in.

use jiff::Timestamp;
use maud::{Markup, html};
use orga_api::console::Session;

use crate::Site;
use crate::actions::Action;
use crate::daemons::Missing;
use crate::html::{Weight, button, heading, line, part, when};
use crate::sessions::Visitor;

pub(super) fn page(site: &Site, visitor: &Visitor) -> Markup {
    let sessions = site.sessions.list(Timestamp::now(), &site.zone);
    let sessions = Some(sessions.map_err(Missing::Failed));
    let purpose = "These browsers can act as you. Sign out any that you have lost or do not know.";
    html! {
        (heading("Sessions", purpose))
        (part("Sessions", &sessions, |sessions| html! {
            @for session in sessions { (card(session, visitor)) }
        }))
    }
}

fn card(session: &Session, visitor: &Visitor) -> Markup {
    let sign_out = Action::SignOut {
        session: session.id.to_string(),
    };
    html! {
        article.card {
            h3 { @if session.id == visitor.session { "This browser" } @else { "Another browser" } }
            p { (line(&session.browser)) }
            p.faint {
                "Let in by " (session.owner) " on " (when(&session.since))
                ", until " (when(&session.expires))
            }
            div.buttons { (button("Sign out", Weight::Plain, &sign_out)) }
        }
    }
}
