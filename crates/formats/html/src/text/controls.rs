//! What the controls of a form show.

use crate::budget::Budget;
use crate::tokens::Tag;
use crate::tree::Node;

/// The text of an `input`.
pub(crate) fn input_text(input: &Tag) -> Option<&str> {
    let kind = input.get("type").unwrap_or_default().to_ascii_lowercase();
    match (&*kind, input.get("checked").is_some()) {
        ("checkbox", true) => Some("[x]"),
        ("checkbox", false) => Some("[ ]"),
        ("radio", true) => Some("(x)"),
        ("radio", false) => Some("( )"),
        ("color" | "file" | "hidden" | "image" | "password" | "range", _) => None,
        _ => input.get("value"),
    }
}

/// The index of the option that a closed `select` shows.
pub(crate) fn chosen_option(select: Node, budget: &mut Budget) -> Option<u32> {
    let inside = select.descendants().take_while(|_| budget.spend(1));
    let options = inside.filter(|node| node.tag().name == "option");
    let chosen = options.reduce(|chosen, next| match next.tag().get("selected") {
        Some(_) => next,
        None => chosen,
    });
    chosen.map(|option| option.index)
}
