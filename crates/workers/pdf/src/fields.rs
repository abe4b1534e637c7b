//! What was filled into a form, which is no part of a page's own content.

use std::collections::HashMap;

use hayro_interpret::hayro_syntax::object::{Dict, Object};
use hayro_interpret::hayro_syntax::page::Page;

use crate::annotations::{self, decode};
use crate::canvas::Letter;
use crate::layout;
use crate::pages::Text;

// A field's flags.
const RADIO: u32 = 1 << 15;
const DROP_DOWN: u32 = 1 << 17;
/// The state of a button that is not on.
const OFF: &str = "Off";

struct Field {
    name: String,
    value: String,
    is_displayed: bool,
}

/// A line for each filled field. `letters` are those that the page's annotations draw, each with
/// whether it is seen. The visible ones that belong to these fields are taken out.
pub(crate) fn take(page: &Page, letters: &mut Vec<(&Letter, bool)>) -> Text {
    let (mut fields, mut groups) = (Vec::<Field>::new(), HashMap::new());
    for widget in annotations::all(page) {
        let kind = entry(&widget, "FT").map(|kind| decode(&kind));
        let flags = entry(&widget, "Ff").and_then(|flags| flags.into_i32());
        let has_flag = |flag| flags.is_some_and(|flags| flags.cast_unsigned() & flag != 0);
        let is_radio = kind.as_deref() == Some("Btn") && has_flag(RADIO);
        let stored = match kind.as_deref() {
            _ if is_radio => Some(radio_button(&widget)),
            Some("Btn") => check_box(&widget),
            Some("Ch") => chosen(&widget),
            _ => entry(&widget, "V").map(|value| decode(&value)),
        };
        let Some((name, stored)) = entry(&widget, "T").map(|name| decode(&name)).zip(stored) else {
            continue;
        };
        let area = annotations::area(&widget);
        let is_displayed = annotations::is_displayed(&widget, page);
        let is_inside = |letter: &Letter| is_displayed && area.contains(letter.centre());
        let has_letters = letters.iter().any(|(letter, _)| is_inside(letter));
        let seen = letters.extract_if(.., |(letter, is_seen)| *is_seen && is_inside(letter));
        let drawn = layout::plain(seen.map(|(letter, _)| letter));

        // A field's appearance need not say what is stored, and a reader sees only the appearance.
        // But a button draws a symbol, and a list draws all its choices.
        let draws_value = !matches!(kind.as_deref(), Some("Btn" | "Ch")) || has_flag(DROP_DOWN);
        let is_drawn_otherwise =
            has_letters && draws_value && !drawn.matches(is_ink).eq(stored.matches(is_ink));
        let value = if is_drawn_otherwise { drawn } else { stored };
        if is_radio {
            let group = (widget.get_ref("Parent"), name.clone(), is_displayed);
            let first = *groups.entry(group).or_insert(fields.len());
            if let Some(field) = fields.get_mut(first) {
                field.value.extend([" ", &value]);
                continue;
            }
        }
        fields.push(Field {
            name,
            value,
            is_displayed,
        });
    }
    let mut text = Text::default();
    for field in fields {
        let label = format!("field {}", field.name);
        text.add_line(&label, &field.value, field.is_displayed);
    }
    text
}

/// A button shows its own state, whatever its field's value is.
fn state(widget: &Dict) -> Option<String> {
    let state = widget.get("AS").or_else(|| entry(widget, "V"));
    state.map(|state| decode(&state))
}

fn check_box(widget: &Dict) -> Option<String> {
    state(widget).filter(|state| state != OFF || entry(widget, "V").is_some())
}

/// `(x)` or `( )`, and what the button stands for.
fn radio_button(widget: &Dict) -> String {
    let looks = (widget.get::<Dict>("AP")).and_then(|looks| looks.get::<Dict>("N"));
    let states = looks.iter().flat_map(Dict::keys);
    let state = state(widget);
    let own = (states.map(|name| name.as_str().to_owned()))
        .chain(state.clone())
        .find(|name| name != OFF);
    let is_on = own.is_some() && own == state;
    let own = own.unwrap_or_default();
    // A state may be the number of an option.
    let option = (own.parse().ok()).and_then(|number| items(widget, "Opt").nth(number));
    let name = option.map_or(own, |option| decode(&option));
    let button = format!("({}) {name}", if is_on { 'x' } else { ' ' });
    button.trim_end().to_owned()
}

/// What a list or a drop-down shows for its values.
fn chosen(widget: &Dict) -> Option<String> {
    let values = match entry(widget, "V")? {
        Object::Array(values) => values.iter::<Object>().collect(),
        value => vec![value],
    };
    let labels: HashMap<_, _> = HashMap::from_iter(items(widget, "Opt").filter_map(|option| {
        let mut pair = option.into_array()?.iter::<Object>();
        Some((decode(&pair.next()?), decode(&pair.next()?)))
    }));
    let values = values.iter().map(decode);
    let shown = values.map(|value| labels.get(&value).cloned().unwrap_or(value));
    Some(Vec::from_iter(shown).join("; "))
}

fn is_ink(character: char) -> bool {
    !character.is_whitespace()
}

/// A widget is either its field or a child of it.
fn entry<'a>(widget: &Dict<'a>, key: &str) -> Option<Object<'a>> {
    (widget.get(key)).or_else(|| widget.get::<Dict>("Parent")?.get(key))
}

fn items<'a>(widget: &Dict<'a>, key: &str) -> impl Iterator<Item = Object<'a>> {
    let array = entry(widget, key).and_then(Object::into_array);
    array.into_iter().flat_map(|array| array.iter::<Object>())
}
