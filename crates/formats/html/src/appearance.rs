//! Whether an element's text can be seen, given what it inherits and what it declares.

use crate::property::{Color, Flag, FontSize, MEDIUM, Paint, Property, WhiteSpace, paint};
use crate::tokens::Tag;

const SMALLEST_LEGIBLE_PIXELS: f32 = 4.0;
/// The least difference from the background, in any channel, at which text can be made out.
const LEAST_CONTRAST: f32 = 24.0;
const UNRENDERED: &[&str] = &[
    "template", "noscript", "datalist", "xml", "desc", "metadata", "rp", "video", "audio", "canvas",
];

/// What an element passes on to its content.
#[derive(Clone, Copy)]
pub(crate) struct Appearance {
    /// Hidden in a way that no descendant can undo.
    pub is_removed: bool,
    pub white_space: WhiteSpace,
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
pub(crate) struct Flags(u32);

impl Flags {
    pub fn any(self, flags: &[Flag]) -> bool {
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
    /// The appearance of a child with these properties, of which later ones win.
    pub fn of_child(&self, tag: &Tag, properties: impl Iterator<Item = Property>) -> (Self, Flags) {
        let mut child = *self;
        let mut flags = Flags::default();
        let mut background = None;
        for property in from_markup(tag).chain(properties) {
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
            }
        }
        child.background = match background {
            _ if flags.any(&[Flag::Picture]) => None,
            Some(Paint::Solid(color)) => blend(color, self.background),
            Some(Paint::Unknown) => None,
            Some(Paint::Current) | None => self.background,
        };
        child.is_removed |= flags.remove_element(tag) || UNRENDERED.contains(&&*tag.name);
        (child, flags)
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
        self.shows_pictures() && self.font_pixels >= SMALLEST_LEGIBLE_PIXELS && stands_out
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
        "pre" => [Some(Property::WhiteSpace(WhiteSpace::KeepAll)), None],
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
        color("bgcolor").map(Property::Background),
        tag.get("background")
            .map(|picture| Property::Flag(Flag::Picture, !picture.is_empty())),
        tag.get("hidden")
            .map(|_| Property::Flag(Flag::NotDisplayed, true)),
    ];
    own.into_iter().chain(common).flatten()
}
