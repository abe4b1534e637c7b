//! The attributes that are kept.

use orga_text::plain_line;

use super::urls::Pictures;
use super::{css, listed, push_escaped, urls};
use crate::render::MAX_BUTTON_LABEL;
use crate::tokens::Tag;

/// Attributes whose values are only ever numbers, colours, keywords or names of fonts.
const PRESENTATIONAL: &str = "align bgcolor border bordercolor cellpadding cellspacing clear color \
    colspan dir face frame height lang noshade nowrap reversed role rowspan rules size span start \
    type valign value width";
const MAX_VALUE: usize = 200;

/// The attributes of `tag` as they are written, each after a space, with `css` as its `style`.
pub(super) fn allowed(tag: &Tag, css: &str, is_link: bool, pictures: &mut Pictures) -> String {
    let mut written = String::new();
    let mut write = |name: &str, value: &str| {
        written.extend([" ", name, "=\""]);
        push_escaped(&mut written, value);
        written.push('"');
    };
    for (name, value) in &tag.attributes {
        // A browser reads only the first of several attributes with one name.
        if tag.get(name) != Some(value) {
            continue;
        }
        let kept = match (tag.name.as_str(), name.as_str()) {
            ("a", "href") if is_link => urls::link(value),
            ("img", "src") | ("table" | "td" | "th" | "tr", "background") => {
                urls::picture(value, pictures)
            }
            // A longer description is text that no reader sees.
            ("img", "alt") => Some(plain_line(value)).filter(|alt| alt.len() <= MAX_BUTTON_LABEL),
            // Word's classes mark its lines. Others could pick up the rules of a webmail page.
            ("p", "class") => Some(value.to_string()).filter(|class| is_word_class(class)),
            ("body", "bgcolor") | ("button", _) => None,
            (_, name) => listed(PRESENTATIONAL, name)
                .filter(|_| value.len() <= MAX_VALUE)
                .map(|_| plain_line(value)),
        };
        if let Some(kept) = kept {
            write(name, &kept);
        }
    }
    let style = css::allowed(&(body_style(tag) + css), pictures);
    if !style.is_empty() {
        write("style", &style);
    }
    written
}

fn is_word_class(class: &str) -> bool {
    class.starts_with("Mso") && class.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The attributes of `body` as declarations, since they mean nothing on the `div` that it becomes.
fn body_style(tag: &Tag) -> String {
    let get = |name| tag.get(name).filter(|_| tag.name == "body").map(str::trim);
    let color = |property: &str, value: &str| {
        let is_bare_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit());
        format!("{property}:{}{value};", if is_bare_hex { "#" } else { "" })
    };
    let declarations = [
        get("text").map(|value| color("color", value)),
        get("bgcolor").map(|value| color("background-color", value)),
        get("background").map(|url| format!("background-image:url(\"{url}\");")),
    ];
    declarations.into_iter().flatten().collect()
}
