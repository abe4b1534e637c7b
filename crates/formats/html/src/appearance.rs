//! Whether and how an element's text is seen, given what it inherits and what it declares.

use std::borrow::Cow;

use crate::css::property::{
    Color, Display, Flag, FontSize, MEDIUM, Paint, Property, WhiteSpace, paint,
};
use crate::css::sheet::Style;
use crate::role::{Role, role};
use crate::text::decoration::{Decoration, Shift};
use crate::text::list::ListStyle;
use crate::text::symbols::SymbolFont;
use crate::tokens::Tag;

const SMALLEST_LEGIBLE_PIXELS: f32 = 4.0;
/// The least difference from the background, in any channel, at which text can be made out.
const LEAST_CONTRAST: f32 = 24.0;
/// A digit or a usual letter is at most this wide, as a part of its font's size.
const CHARACTER_WIDTH: f32 = 0.6;
const UNRENDERED: &[&str] = &[
    "template", "noscript", "datalist", "xml", "desc", "metadata", "rp", "video", "audio", "canvas",
];

/// What an element passes on to its content.
#[derive(Clone)]
pub(crate) struct Appearance {
    /// Hidden in a way that no descendant can undo.
    pub is_removed: bool,
    pub white_space: WhiteSpace,
    pub decoration: Decoration,
    pub symbol_font: Option<SymbolFont>,
    pub list_style: ListStyle,
    /// Its letters are forced to run from right to left.
    pub is_mirrored: bool,
    /// This and the next four are not inherited.
    pub display: Option<Display>,
    /// There is a gap between it and the text beside it.
    pub is_set_apart: bool,
    /// How many characters fit into it, if it is an inline block with a width.
    pub room: Option<f32>,
    pub word_list_level: u8,
    /// It is a closed `details`, which shows only its `summary`.
    is_closed: bool,
    is_right_to_left: bool,
    is_visible: bool,
    font_pixels: f32,
    opacity: f32,
    /// `None` where it is not known.
    color: Option<Color>,
    /// `None` over a picture.
    background: Option<[f32; 3]>,
}

impl Default for Appearance {
    fn default() -> Self {
        Self {
            is_removed: false,
            white_space: WhiteSpace::Collapse,
            decoration: Decoration::default(),
            symbol_font: None,
            list_style: ListStyle::Bullet,
            is_mirrored: false,
            display: None,
            is_set_apart: false,
            room: None,
            word_list_level: 0,
            is_closed: false,
            is_right_to_left: false,
            is_visible: true,
            font_pixels: MEDIUM,
            opacity: 1.0,
            color: Some(Color([0.0; 3], 1.0)),
            background: Some([255.0; 3]),
        }
    }
}

/// The flags that are on for one element.
#[derive(Clone, Copy, Default)]
struct Flags(u32);

impl Flags {
    fn any(self, flags: &[Flag]) -> bool {
        flags.iter().any(|&flag| self.0 & 1 << flag as u32 != 0)
    }

    fn set(&mut self, flag: Flag, is_on: bool) {
        self.0 = self.0 & !(1 << flag as u32) | u32::from(is_on) << flag as u32;
    }

    fn remove_element(self, tag: &Tag) -> bool {
        use Flag::*;
        // A table grows to fit its content, whatever size it is given.
        let has_no_room = self.any(&[NoMaxWidth, NoMaxHeight])
            || (self.any(&[NoWidth, NoHeight, NoLineHeight])
                && !matches!(&*tag.name, "table" | "tr" | "td"));
        self.any(&[
            NotDisplayed,
            ContentHidden,
            Clipped,
            ClippedByPath,
            Transformed,
            Filtered,
        ]) || self.any(&[FarMarginSideways, FarMarginUp, FarIndent])
            || (self.any(&[Positioned]) && self.any(&[FarSideways, FarUpOrDown]))
            || (self.any(&[OverflowHidden]) && has_no_room)
    }
}

impl Appearance {
    /// The appearance of a child. A rule that may or may not match it counts only if it hides.
    pub fn of_child(&self, tag: &Tag, style: &Style) -> Self {
        let certain = self.with(tag, &style.properties);
        let possible = style
            .with_undecided
            .as_ref()
            .map(|properties| self.with(tag, properties));
        let hides = |possible: &Self| {
            possible.is_removed || (!possible.shows_text() && certain.shows_text())
        };
        possible.filter(hides).unwrap_or(certain)
    }

    /// The appearance of a child with these properties, of which later ones win.
    fn with(&self, tag: &Tag, properties: &[Property]) -> Self {
        let mut child = Self {
            display: None,
            word_list_level: 0,
            is_closed: tag.name == "details" && tag.get("open").is_none(),
            ..self.clone()
        };
        let mut flags = Flags::default();
        let mut background = None;
        let (mut width, mut min_width) = (None, None);
        for property in from_markup(tag).chain(properties.iter().cloned()) {
            match property {
                Property::Flag(flag, is_on) => flags.set(flag, is_on),
                Property::Visible(is_visible) => child.is_visible = is_visible,
                Property::Opacity(opacity) => {
                    child.opacity = self.opacity * opacity.clamp(0.0, 1.0)
                }
                Property::FontSize(FontSize::Pixels(size)) => child.font_pixels = size,
                Property::FontSize(FontSize::TimesParent(factor)) => {
                    child.font_pixels = self.font_pixels * factor
                }
                Property::Color(Paint::Solid(color)) => child.color = Some(color),
                Property::Color(Paint::Current) => child.color = self.color,
                Property::Color(Paint::Unknown) => child.color = None,
                Property::Background(paint) => background = Some(paint),
                Property::WhiteSpace(white_space) => child.white_space = white_space,
                Property::Display(display) => child.display = Some(display),
                Property::Width(pixels) => width = pixels,
                Property::MinWidth(pixels) => min_width = pixels,
                Property::Shift(shift) => child.decoration.shift = shift,
                Property::Font(font) => child.symbol_font = font,
                Property::ListStyle(style) => child.list_style = style,
                Property::WordListLevel(level) => child.word_list_level = level,
                Property::RightToLeft(is_on) => child.is_right_to_left = is_on,
            }
        }
        child.background = match background {
            _ if flags.any(&[Flag::Picture]) => None,
            Some(Paint::Solid(color)) => blend(color, self.background),
            Some(Paint::Unknown) => None,
            Some(Paint::Current) | None => self.background,
        };
        child.is_removed |= flags.remove_element(tag) || UNRENDERED.contains(&&*tag.name);
        child.is_removed |= self.is_closed && tag.name != "summary";
        child.is_mirrored |= flags.any(&[Flag::BidiOverride]) && child.is_right_to_left;
        child.is_set_apart = flags.any(&[Flag::SetApart]);
        child.room = (width.into_iter().chain(min_width).reduce(f32::max))
            .filter(|_| child.display == Some(Display::InlineBlock))
            .map(|width| {
                width / (CHARACTER_WIDTH * child.font_pixels.max(SMALLEST_LEGIBLE_PIXELS))
            });
        // The line is drawn through all that is inside, and no descendant can undo it.
        child.decoration.is_struck |= flags.any(&[Flag::Struck]);
        let is_inline = role(&tag.name) == Role::Inline
            && child.display.is_none_or(|own| own == Display::Inline);
        if is_inline && self.display == Some(Display::Flex) {
            child.display = Some(Display::Block);
        }
        // Shops raise the cents of a price in this way.
        let is_high = flags.any(&[Flag::AlignedTop])
            || (flags.any(&[Flag::Positioned]) && flags.any(&[Flag::MovedUp]));
        let is_in_line = is_inline || child.display == Some(Display::InlineBlock);
        if is_in_line && is_high && child.font_pixels < 0.8 * self.font_pixels {
            child.decoration.shift = Shift::Top;
        }
        // On a cell or a block, `vertical-align` does not shift text.
        if role(&tag.name) != Role::Inline {
            child.decoration.shift = self.decoration.shift;
        }
        child
    }

    /// Whether the element with this appearance is a list item.
    pub fn is_item(&self, tag: &Tag) -> bool {
        (self.display).map_or(tag.name == "li", |own| own == Display::ListItem)
    }

    /// `text` as the font draws it.
    pub fn drawn<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.symbol_font {
            Some(font) => text.chars().map(|c| font.glyph(c)).collect(),
            None => Cow::Borrowed(text),
        }
    }

    /// Whether a picture placed here would be seen.
    pub fn shows_pictures(&self) -> bool {
        !self.is_removed && self.is_visible && self.opacity >= 0.1
    }

    /// Whether text placed here would be seen.
    pub fn shows_text(&self) -> bool {
        let stands_out =
            self.color
                .zip(self.background)
                .is_none_or(|(Color(channels, alpha), behind)| {
                    (0..3).any(|index| {
                        (channels[index] - behind[index]).abs() * alpha * self.opacity
                            >= LEAST_CONTRAST
                    })
                });
        self.shows_pictures()
            && !self.is_closed
            && self.font_pixels >= SMALLEST_LEGIBLE_PIXELS
            && stands_out
    }
}

fn blend(Color(channels, alpha): Color, behind: Option<[f32; 3]>) -> Option<[f32; 3]> {
    if alpha >= 1.0 {
        return Some(channels);
    }
    behind.map(|behind| {
        [0, 1, 2].map(|index| channels[index] * alpha + behind[index] * (1.0 - alpha))
    })
}

/// The properties that a tag has by its name and by attributes other than `style`.
fn from_markup(tag: &Tag) -> impl Iterator<Item = Property> {
    let color = |attribute| paint(&tag.get(attribute)?.trim().to_ascii_lowercase());
    let list_type = || ListStyle::from_attribute(tag.get("type")?).map(Property::ListStyle);
    let own = match &*tag.name {
        "a" => [
            tag.get("href").and(paint("blue")).map(Property::Color),
            None,
        ],
        "body" => [color("text").map(Property::Color), None],
        "font" => [
            color("color").map(Property::Color),
            tag.get("size")
                .map(|_| Property::FontSize(FontSize::Pixels(MEDIUM))),
        ],
        "pre" | "textarea" | "xmp" => [Some(Property::WhiteSpace(WhiteSpace::KeepAll)), None],
        "del" | "s" | "strike" => [Some(Property::Flag(Flag::Struck, true)), None],
        "sup" => [Some(Property::Shift(Shift::Raised)), None],
        "sub" => [Some(Property::Shift(Shift::Lowered)), None],
        "bdo" => [Some(Property::Flag(Flag::BidiOverride, true)), None],
        "ol" => [Some(Property::ListStyle(ListStyle::DECIMAL)), list_type()],
        "menu" | "ul" => [Some(Property::ListStyle(ListStyle::Bullet)), list_type()],
        "li" => [list_type(), None],
        "dialog" => [
            Some(Property::Flag(
                Flag::NotDisplayed,
                tag.get("open").is_none(),
            )),
            None,
        ],
        _ => [None, None],
    };
    let common = [
        (tag.get("face").filter(|_| tag.name == "font"))
            .map(|face| Property::Font(SymbolFont::first_of(&face.to_ascii_lowercase()))),
        tag.get("dir")
            .map(|direction| Property::RightToLeft(direction.eq_ignore_ascii_case("rtl"))),
        color("bgcolor").map(Property::Background),
        tag.get("background")
            .map(|picture| Property::Flag(Flag::Picture, !picture.is_empty())),
        tag.get("hidden")
            .map(|_| Property::Flag(Flag::NotDisplayed, true)),
    ];
    own.into_iter().chain(common).flatten()
}
