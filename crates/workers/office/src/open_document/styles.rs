//! The styles of an OpenDocument file.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::formats::code;
use super::lists::ListStyle;
use crate::look::{Color, Look, Shift, symbol_font};
use crate::number::Format;
use crate::xml::Element;

/// Styles can be based on each other in a circle.
const MAX_ANCESTORS: usize = 32;
const MAX_FORMATS: usize = 4096;
const MAX_STYLES: usize = 100_000;

#[derive(Clone, Default)]
pub struct Style {
    pub look: Look,
    pub format: Option<Rc<Format>>,
}

#[derive(Default)]
pub struct Styles {
    /// By family and name, each with what it inherits.
    styles: HashMap<(String, String), Style>,
    formats: HashMap<String, Rc<Format>>,
    /// The style of numbered headings has the empty name.
    pub lists: HashMap<String, Rc<ListStyle>>,
    /// The master pages that some style asks for.
    pub masters: HashSet<String>,
    /// A page has a colour, or something lies behind the text.
    pub has_backdrop: bool,
}

impl Styles {
    /// Adds the children of `styles` or `automatic-styles`, which replace any of the same name.
    pub fn add(&mut self, list: &Element) {
        let is_format = |style: &&Element| {
            let kinds = ["number", "currency", "percentage", "date", "time", "text"];
            (style.name().strip_suffix("-style")).is_some_and(|kind| kinds.contains(&kind))
        };
        let formats = || list.children().filter(is_format).take(MAX_FORMATS);
        let codes =
            HashMap::<_, _>::from_iter(formats().map(|style| (style.string("name"), code(style))));
        for style in formats() {
            let cases = style.all("map").take(3).filter_map(|case| {
                let condition = case
                    .get("condition")?
                    .replace("value()", "")
                    .replace("!=", "<>");
                Some(format!(
                    "[{condition}]{};",
                    codes.get(&*case.get("apply-style-name")?)?
                ))
            });
            let code = String::from_iter(cases.chain([code(style)]));
            self.formats
                .insert(style.string("name"), Rc::new(Format::new(&code)));
        }
        for style in list.children() {
            match style.name() {
                "list-style" => {
                    _ = self
                        .lists
                        .insert(style.string("name"), Rc::new(ListStyle::new(style)))
                }
                "outline-style" => {
                    _ = self
                        .lists
                        .insert(String::new(), Rc::new(ListStyle::new(style)))
                }
                "page-layout" => {
                    let has_picture = style
                        .find("background-image")
                        .is_some_and(|image| image.get("href").is_some());
                    self.has_backdrop |= has_picture
                        || look(style)
                            .background
                            .is_some_and(|own| own != Color::WHITE);
                }
                _ => self
                    .masters
                    .extend(style.get("master-page-name").map(String::from)),
            }
        }
        self.add_styles(list);
    }

    pub fn add_from(&mut self, part: &Element, list: &str) {
        part.all(list).take(1).for_each(|list| self.add(list));
    }

    fn add_styles(&mut self, list: &Element) {
        let room = MAX_STYLES.saturating_sub(self.styles.len());
        let own = HashMap::<_, _>::from_iter(list.all("style").take(room).map(|style| {
            let format = self.formats.get(&style.string("data-style-name")).cloned();
            let key = |name| (style.string("family"), style.string(name));
            (
                key("name"),
                (
                    Style {
                        look: look(style),
                        format,
                    },
                    key("parent-style-name"),
                ),
            )
        }));
        let resolved = Vec::from_iter(own.iter().map(|(key, first)| {
            let line = std::iter::successors(Some(first), |style| own.get(&style.1));
            let line = Vec::from_iter(line.take(MAX_ANCESTORS));
            let base = line.last().and_then(|oldest| self.styles.get(&oldest.1));
            let styles = line.iter().map(|style| &style.0).chain(base);
            let style = styles.fold(Style::default(), |style, base| Style {
                look: style.look.over(base.look),
                format: style.format.or(base.format.clone()),
            });
            (key.clone(), style)
        }));
        self.styles.extend(resolved);
        let mut graphics = list
            .all("style")
            .filter_map(|style| style.child("graphic-properties"));
        self.has_backdrop |= list.name() == "automatic-styles"
            && graphics.any(|own| own.is("run-through", "background"));
    }

    pub fn named(&self, family: &str, element: &Element, attribute: &str) -> Option<&Style> {
        self.styles
            .get(&(family.to_owned(), element.get(attribute)?.into_owned()))
    }

    /// How an element looks inside `outer`.
    pub fn look(&self, family: &str, element: &Element, outer: Look) -> Look {
        let style = self.named(family, element, "style-name");
        style.map_or(outer, |style| style.look.over(outer))
    }
}

fn look(style: &Element) -> Look {
    let get = |name| style.children().find_map(|properties| properties.get(name));
    let text = |name| style.child("text-properties")?.get(name);
    let fill = get("fill").and_then(|kind| match &*kind {
        "none" => None,
        "solid" => {
            (get("fill-color").and_then(|hex| Color::from_hex(&hex))).or(Some(Color::Unknown))
        }
        _ => Some(Color::Unknown),
    });
    let is_automatic = text("use-window-font-color").is_some_and(|own| own == "true");
    let display = style
        .child("table-properties")
        .and_then(|table| table.flag("display"));
    Look {
        is_removed: display == Some(false) || get("visibility").is_some_and(|own| own == "hidden"),
        is_hidden: text("display").map(|display| display != "true"),
        is_struck: text("text-line-through-style").map(|line| line != "none"),
        shift: text("text-position").map(|position| match &*position {
            own if own.starts_with("sub") || own.starts_with('-') => Shift::Lowered,
            own if own.starts_with('0') => Shift::None,
            _ => Shift::Raised,
        }),
        script: None,
        points: text("font-size").and_then(|size| size.strip_suffix("pt")?.parse().ok()),
        color: (is_automatic.then_some(Color::Unknown))
            .or(text("color").and_then(|hex| Color::from_hex(&hex))),
        background: get("background-color")
            .and_then(|hex| Color::from_hex(&hex))
            .or(fill),
        symbols: text("font-name").map(|name| symbol_font(&name)),
    }
}
