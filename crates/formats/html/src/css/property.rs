//! The CSS declarations that bear on whether text can be seen, and on what it means.

use cssparser::color::{parse_hash_color, parse_named_color};
use cssparser::{Parser, Token};

use crate::text::decoration::Shift;
use crate::text::list::ListStyle;
use crate::text::symbols::SymbolFont;

/// The default font size, in pixels.
pub(crate) const MEDIUM: f32 = 16.0;
/// Moved this many pixels left or up, or six times as many right or down, text is off the screen.
const FAR: f32 = 500.0;
/// A gap of this many pixels reads as a space.
const NARROWEST_GAP: f32 = 4.0;

/// Red, green and blue from 0 to 255, and opacity from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Color(pub [f32; 3], pub f32);

#[derive(Clone, Copy)]
pub(crate) enum Paint {
    Solid(Color),
    /// The colour of the text.
    Current,
    /// A value that is not understood, so nothing is concluded from it.
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) enum FontSize {
    Pixels(f32),
    TimesParent(f32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhiteSpace {
    Collapse,
    KeepLines,
    KeepAll,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Display {
    Inline,
    InlineBlock,
    Block,
    /// Also a grid: each child is a block.
    Flex,
    ListItem,
    Table,
    Row,
    Cell,
}

/// Properties that count only by whether they are set to an extreme.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    NotDisplayed,
    ContentHidden,
    Clipped,
    ClippedByPath,
    Transformed,
    Filtered,
    NoWidth,
    NoMaxWidth,
    NoHeight,
    NoMaxHeight,
    NoLineHeight,
    OverflowHidden,
    Positioned,
    FarSideways,
    FarUpOrDown,
    FarMarginSideways,
    FarMarginUp,
    FarIndent,
    Picture,
    Struck,
    AlignedTop,
    MovedUp,
    /// A margin, padding or float parts it from the text beside it.
    SetApart,
    BidiOverride,
}

#[derive(Clone)]
pub(crate) enum Property {
    Flag(Flag, bool),
    Visible(bool),
    Opacity(f32),
    FontSize(FontSize),
    Color(Paint),
    Background(Paint),
    WhiteSpace(WhiteSpace),
    Display(Display),
    /// In pixels. `None` leaves it to the content.
    Width(Option<f32>),
    MinWidth(Option<f32>),
    Shift(Shift),
    /// `None` for a font of letters.
    Font(Option<SymbolFont>),
    ListStyle(ListStyle),
    /// The level in Word's `mso-list`, from 1.
    WordListLevel(u8),
    RightToLeft(bool),
}

/// A property, and whether it is `!important`.
pub(crate) type Declaration = (Property, bool);

/// `css` with no comments and with no letter escaped. Other escapes are in hexadecimal.
pub(crate) fn normalise(css: &str) -> String {
    let mut plain = String::with_capacity(css.len());
    let mut rest = css;
    let mut quote = None;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '/' if quote.is_none() && rest.starts_with('*') => {
                rest = rest[1..].split_once("*/").unwrap_or_default().1
            }
            '\\' => {
                let digits = rest
                    .bytes()
                    .take(6)
                    .take_while(u8::is_ascii_hexdigit)
                    .count();
                let (hexadecimal, after) = rest.split_at(digits);
                let (escaped, length) = match u32::from_str_radix(hexadecimal, 16) {
                    Ok(code) => (char::from_u32(code), usize::from(after.starts_with(' '))),
                    Err(_) => (
                        after.chars().next(),
                        after.chars().next().map_or(0, char::len_utf8),
                    ),
                };
                rest = &after[length..];
                match escaped {
                    Some(c) if c.is_alphabetic() || c == '-' => plain.push(c),
                    Some(c) => push_escape(&mut plain, c),
                    None => {}
                }
            }
            // Inside a string these do not structure the sheet.
            '{' | '}' | ';' if quote.is_some() => push_escape(&mut plain, c),
            _ => {
                if quote == Some(c) || c == '\n' {
                    quote = None;
                } else if quote.is_none() && (c == '"' || c == '\'') {
                    quote = Some(c);
                }
                plain.push(c);
            }
        }
    }
    plain
}

fn push_escape(css: &mut String, c: char) {
    css.push_str(&format!("\\{:x} ", u32::from(c)));
}

/// The declarations that matter in a normalised block.
pub(crate) fn parse_block(block: &str) -> Vec<Declaration> {
    let mut declarations = Vec::new();
    for (name, value) in block
        .split(';')
        .filter_map(|declaration| declaration.split_once(':'))
    {
        // A `!` in a string is text.
        let last_quote = value.rfind(['"', '\'']).unwrap_or(0);
        let mark = value.match_indices('!').find(|&(at, _)| at >= last_quote);
        let (value, is_important) = mark.map_or((value, false), |(at, _)| (&value[..at], true));
        let properties = parse(&name.trim().to_ascii_lowercase(), value.trim());
        declarations.extend(
            properties
                .into_iter()
                .flatten()
                .map(|property| (property, is_important)),
        );
    }
    declarations
}

fn parse(name: &str, written: &str) -> [Option<Property>; 2] {
    use Flag::*;
    let value = &*written.to_ascii_lowercase();
    let flag = |flag, is_on| Some(Property::Flag(flag, is_on));
    let is_tiny = || pixels(value).is_some_and(|size| size <= 2.0);
    let set_apart = || flag(SetApart, true).filter(|_| has_side_gap(value));
    let has_picture = || value.contains("url(") || value.contains("gradient(");
    let only = match name {
        "display" => return display(value),
        "background" => {
            let color = paint(value).or_else(|| value.split(' ').find_map(paint));
            let clear = Paint::Solid(Color([0.0; 3], 0.0));
            return [
                flag(Picture, has_picture()),
                Some(Property::Background(color.unwrap_or(clear))),
            ];
        }
        "background-image" => flag(Picture, has_picture()),
        "background-color" => paint(value).map(Property::Background),
        "color" | "-webkit-text-fill-color" => paint(value).map(Property::Color),
        "visibility" if matches!(value, "hidden" | "collapse" | "visible") => {
            Some(Property::Visible(value == "visible"))
        }
        "content-visibility" => flag(ContentHidden, value == "hidden"),
        "opacity" => fraction(value).map(Property::Opacity),
        "font-size" => font_size(value).map(Property::FontSize),
        "font" => {
            let size = font_shorthand_size(value).map(Property::FontSize);
            let font = (size.is_some()).then(|| Property::Font(SymbolFont::first_of(value)));
            return [size, font];
        }
        "font-family" if value != "inherit" => Some(Property::Font(SymbolFont::first_of(value))),
        "text-decoration" | "text-decoration-line" => flag(Struck, value.contains("line-through")),
        "vertical-align" => {
            let shift = match value {
                "super" => Some(Shift::Raised),
                "sub" => Some(Shift::Lowered),
                _ => None,
            };
            let is_high = value.ends_with("top") || pixels(value).is_some_and(|rise| rise > 2.0);
            return [shift.map(Property::Shift), flag(AlignedTop, is_high)];
        }
        "list-style" | "list-style-type" => list_style(written).map(Property::ListStyle),
        "mso-list" => (value.split(' '))
            .find_map(|word| word.strip_prefix("level")?.parse().ok())
            .map(Property::WordListLevel),
        "direction" => Some(Property::RightToLeft(value == "rtl")),
        "unicode-bidi" => flag(BidiOverride, value.ends_with("override")),
        "width" => {
            return [
                flag(NoWidth, is_tiny()),
                Some(Property::Width(width(value))),
            ];
        }
        "min-width" => Some(Property::MinWidth(width(value))),
        "max-width" => flag(NoMaxWidth, is_tiny()),
        "height" => flag(NoHeight, is_tiny()),
        "max-height" => flag(NoMaxHeight, is_tiny()),
        "line-height" => flag(NoLineHeight, pixels(value) == Some(0.0)),
        "overflow" | "overflow-x" | "overflow-y" => flag(OverflowHidden, value != "visible"),
        "position" => flag(Positioned, value != "static"),
        "left" | "right" => flag(FarSideways, is_far(value)),
        "top" | "bottom" => {
            let upwards = if name == "top" { -1.0 } else { 1.0 };
            let is_up = pixels(value).is_some_and(|offset| offset * upwards > 2.0);
            return [flag(FarUpOrDown, is_far(value)), flag(MovedUp, is_up)];
        }
        "margin" | "margin-left" => {
            let is_off_screen = value.split(' ').any(is_far);
            return [flag(FarMarginSideways, is_off_screen), set_apart()];
        }
        "margin-right" | "padding" | "padding-left" | "padding-right" => set_apart(),
        "float" if matches!(value, "left" | "right") => flag(SetApart, true),
        "margin-top" => flag(FarMarginUp, is_far(value)),
        "text-indent" => flag(FarIndent, is_far(value) || value == "100%"),
        "clip" => flag(Clipped, is_empty_rectangle(value)),
        "clip-path" => flag(ClippedByPath, is_empty_path(value)),
        "transform" => flag(Transformed, value.split_inclusive(')').any(transform_hides)),
        "scale" | "zoom" => flag(Transformed, is_almost_zero(value)),
        "filter" => flag(Filtered, arguments(value, "opacity").any(is_almost_zero)),
        "white-space" => Some(Property::WhiteSpace(match value {
            "pre" | "pre-wrap" | "break-spaces" => WhiteSpace::KeepAll,
            "pre-line" => WhiteSpace::KeepLines,
            _ => WhiteSpace::Collapse,
        })),
        _ => None,
    };
    [only, None]
}

/// A browser ignores a value it does not know, so such a value must not undo `none`.
fn display(value: &str) -> [Option<Property>; 2] {
    let display = match value {
        "none" => return [Some(Property::Flag(Flag::NotDisplayed, true)), None],
        "inline" | "initial" | "unset" => Display::Inline,
        "contents" | "inline-block" | "inline-flex" | "inline-grid" => Display::InlineBlock,
        "block" | "flow-root" | "table-caption" | "table-footer-group" | "table-header-group"
        | "table-row-group" => Display::Block,
        "flex" | "grid" => Display::Flex,
        "list-item" => Display::ListItem,
        "table" | "inline-table" => Display::Table,
        "table-row" => Display::Row,
        "table-cell" => Display::Cell,
        _ => return [None, None],
    };
    [
        Property::Flag(Flag::NotDisplayed, false),
        Property::Display(display),
    ]
    .map(Some)
}

/// A string or a keyword. In `decimal none`, it is the picture that is none.
fn list_style(value: &str) -> Option<ListStyle> {
    let mut parser = Parser::new(value);
    let tokens = std::iter::from_fn(|| parser.next().ok().cloned());
    let styles = tokens.filter_map(|token| match token {
        Token::QuotedString(label) => Some(ListStyle::Text(label.as_ref().into())),
        Token::Ident(keyword) => ListStyle::from_keyword(&keyword.to_ascii_lowercase()),
        _ => None,
    });
    styles.min_by_key(|style| matches!(style, ListStyle::None))
}

/// One that is calculated, as in `calc(100% - 80px)`, is taken to be wide.
fn width(value: &str) -> Option<f32> {
    pixels(value).or(value.starts_with("calc(").then_some(FAR))
}

/// The arguments of the first function in `value` whose name starts with `name`.
fn arguments<'a>(value: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    let inside = value
        .split_once(name)
        .and_then(|(_, rest)| rest.split(['(', ')']).nth(1));
    inside
        .unwrap_or_default()
        .split([',', ' ', '/'])
        .filter(|argument| !argument.is_empty())
}

fn number_and_unit(value: &str) -> Option<(f32, &str)> {
    let value = value
        .strip_prefix("calc(")
        .map_or(value, |inner| inner.trim_end_matches(')'));
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    Some((number.parse().ok()?, &value[number.len()..]))
}

fn fraction(value: &str) -> Option<f32> {
    number_and_unit(value).map(|(number, unit)| if unit == "%" { number / 100.0 } else { number })
}

fn is_almost_zero(value: &str) -> bool {
    fraction(value).is_some_and(|factor| factor.abs() < 0.1)
}

/// A length in pixels, on a screen about a thousand pixels wide.
pub(crate) fn pixels(value: &str) -> Option<f32> {
    let (number, unit) = number_and_unit(value)?;
    let scale = match unit {
        "" | "px" => 1.0,
        "pt" => 4.0 / 3.0,
        "em" | "rem" | "pc" => MEDIUM,
        "ex" | "ch" => MEDIUM / 2.0,
        "%" | "vw" | "vh" | "vmin" | "vmax" => 10.0,
        "mm" => 3.8,
        "cm" => 38.0,
        "in" => 96.0,
        _ => return None,
    };
    Some(number * scale)
}

/// Of several lengths in a margin or padding, the second and the fourth are those at the sides.
fn has_side_gap(value: &str) -> bool {
    let sides = value.split(' ').skip(usize::from(value.contains(' ')));
    (sides.step_by(2).filter_map(pixels)).any(|width| width >= NARROWEST_GAP)
}

fn is_far(value: &str) -> bool {
    pixels(value).is_some_and(|offset| !(-FAR..6.0 * FAR).contains(&offset))
}

fn font_size(value: &str) -> Option<FontSize> {
    match number_and_unit(value) {
        Some((number, "em")) => Some(FontSize::TimesParent(number)),
        Some((number, "%")) => Some(FontSize::TimesParent(number / 100.0)),
        Some(_) => pixels(value).map(FontSize::Pixels),
        None => {
            let is_keyword = ["small", "medium", "large", "initial"]
                .iter()
                .any(|word| value.ends_with(word));
            (is_keyword || value.starts_with("clamp(")).then_some(FontSize::Pixels(MEDIUM))
        }
    }
}

fn font_shorthand_size(value: &str) -> Option<FontSize> {
    let is_weight = |word: &&str| word.len() == 3 && word.ends_with("00");
    value
        .split([' ', '/'])
        .filter(|word| !is_weight(word))
        .find_map(font_size)
}

fn is_empty_rectangle(value: &str) -> bool {
    let edges: Vec<f32> = arguments(value, "rect")
        .filter_map(pixels)
        .take(4)
        .collect();
    matches!(edges[..], [top, right, bottom, left] if bottom - top <= 2.0 || right - left <= 2.0)
}

fn is_empty_path(value: &str) -> bool {
    arguments(value, "inset").any(|inset| inset.ends_with('%') && fraction(inset) >= Some(0.5))
        || arguments(value, "circle")
            .next()
            .is_some_and(|radius| pixels(radius) == Some(0.0))
        || (value.starts_with("polygon") && arguments(value, "polygon").all(is_almost_zero))
}

fn transform_hides(function: &str) -> bool {
    arguments(function, "scale").any(is_almost_zero) || arguments(function, "translate").any(is_far)
}

/// A colour in any of the notations that mail uses. `None` if a browser would ignore it.
pub(crate) fn paint(value: &str) -> Option<Paint> {
    let solid = |(red, green, blue, alpha): (u8, u8, u8, f32)| {
        Paint::Solid(Color([red, green, blue].map(f32::from), alpha))
    };
    match value {
        "transparent" => Some(solid((0, 0, 0, 0.0))),
        "windowtext" | "initial" => Some(solid((0, 0, 0, 1.0))),
        "currentcolor" | "inherit" => Some(Paint::Current),
        _ if value.starts_with("url(") => None,
        _ if value.contains('(') => {
            Some(color_function(value).map_or(Paint::Unknown, Paint::Solid))
        }
        _ => match parse_named_color(value) {
            Ok((red, green, blue)) => Some(solid((red, green, blue, 1.0))),
            Err(()) => parse_hash_color(value.trim_start_matches('#').as_bytes())
                .ok()
                .map(solid),
        },
    }
}

fn color_function(value: &str) -> Option<Color> {
    let parts: Vec<&str> = arguments(value, value.get(..3)?).take(4).collect();
    let alpha = parts
        .get(3)
        .map_or(Some(1.0), |alpha| fraction(alpha))?
        .clamp(0.0, 1.0);
    let channel = |index: usize| {
        let (number, unit) = number_and_unit(parts.get(index)?)?;
        Some(if unit == "%" { number * 2.55 } else { number }.clamp(0.0, 255.0))
    };
    if value.starts_with("rgb") {
        return Some(Color([channel(0)?, channel(1)?, channel(2)?], alpha));
    }
    // Hue is of no account in greys and near black or white, which is where text is hidden.
    let (saturation, lightness) = (channel(1)?, channel(2)?);
    let is_grey = saturation < 10.0 || !(10.0..245.0).contains(&lightness);
    (value.starts_with("hsl") && (is_grey || alpha == 0.0)).then_some(Color([lightness; 3], alpha))
}
