//! The RTF body of a `winmail.dat` as HTML, so that the screen tells what a reader sees of it.
//!
//! Most such bodies wrap the HTML that was written (MS-OXRTFEX), which is taken out as it is.

use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};

/// That of compressed RTF (MS-OXRTFCP).
const HEADER_BYTES: usize = 16;
const MAX_DEPTH: usize = 1000;
/// Groups that have no text of the body, though no `\*` marks them.
const UNSHOWN: &[&str] = &[
    "fldinst",
    "footer",
    "header",
    "info",
    "objdata",
    "pict",
    "stylesheet",
];
/// The code page of each `\fcharset`.
const CHARSETS: [(i32, u16); 13] = [
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
];

/// What a group's text is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Destination {
    #[default]
    Body,
    Markup,
    Fonts,
    Colours,
    /// After `\*`, until the next word says more.
    Optional,
    Unshown,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Style {
    is_hidden: bool,
    is_struck: bool,
    half_points: Option<i32>,
    colour: usize,
    background: usize,
}

/// What ends with its group.
#[derive(Clone, Copy, Default)]
struct Group {
    destination: Destination,
    /// It stands in for wrapped HTML, for readers that know only RTF.
    is_only_rtf: bool,
    font: i32,
    /// How many characters stand in for each `\u`. One unless stated.
    fallback: Option<i32>,
    style: Style,
}

#[derive(Default)]
struct Converter {
    html: String,
    wraps_html: bool,
    group: Group,
    outer: Vec<Group>,
    code_page: Option<&'static Encoding>,
    fonts: HashMap<i32, &'static Encoding>,
    /// The last one is still being defined.
    colours: Vec<Option<[u8; 3]>>,
    /// Text in one style that is not written yet, and the bytes after it that are not decoded yet.
    units: Vec<u16>,
    bytes: Vec<u8>,
    to_skip: i32,
}

/// `None` if it is damaged.
pub(crate) fn to_html(compressed: &[u8]) -> Option<String> {
    compressed.get(..HEADER_BYTES)?;
    let rtf = compressed_rtf::decompress_rtf(compressed).ok()?;
    // Each character stands for one byte.
    convert(&Vec::from_iter(rtf.chars().map(|byte| byte as u8)))
}

fn convert(mut rtf: &[u8]) -> Option<String> {
    let mut converter = Converter::default();
    while let Some(&byte) = rtf.split_off_first() {
        match byte {
            b'{' if converter.outer.len() == MAX_DEPTH => return None,
            b'{' => converter.outer.push(converter.group),
            b'}' => {
                converter.flush();
                converter.group = converter.outer.pop().unwrap_or_default();
            }
            b'\\' => converter.escape(&mut rtf)?,
            b'\r' | b'\n' => {}
            _ => converter.byte(byte),
        }
    }
    converter.flush();
    Some(converter.html)
}

fn take_while<'a>(rtf: &mut &'a [u8], is_wanted: impl Fn(&u8) -> bool) -> Option<&'a str> {
    let length = rtf.iter().take_while(|byte| is_wanted(byte)).count();
    str::from_utf8(rtf.split_off(..length)?).ok()
}

impl Converter {
    /// Reads what follows a backslash.
    fn escape(&mut self, rtf: &mut &[u8]) -> Option<()> {
        let word = take_while(rtf, u8::is_ascii_alphabetic)?;
        if word.is_empty() {
            match *rtf.split_off_first()? {
                b'\'' => {
                    let digits = str::from_utf8(rtf.split_off(..2)?).ok()?;
                    self.byte(u8::from_str_radix(digits, 16).ok()?);
                }
                b'*' => self.word("*", None),
                b'~' => self.text("\u{a0}"),
                b'_' => self.text("-"),
                b'\r' | b'\n' => self.text("\n"),
                sign @ (b'\\' | b'{' | b'}') => self.byte(sign),
                _ => {}
            }
            return Some(());
        }
        let is_negative = matches!(rtf, [b'-', b'0'..=b'9', ..]);
        *rtf = &rtf[usize::from(is_negative)..];
        let number = take_while(rtf, u8::is_ascii_digit)?.parse::<i32>().ok();
        let number = number.map(|number| if is_negative { -number } else { number });
        *rtf = rtf.strip_prefix(b" ").unwrap_or(rtf);
        match (word, number) {
            ("bin", Some(count)) => drop(rtf.split_off(..usize::try_from(count).ok()?)?),
            ("u", Some(unit)) => {
                // Those from 32768 on are written as negative numbers.
                self.units([unit as u16]);
                self.to_skip = self.group.fallback.unwrap_or(1);
            }
            _ => match character(word) {
                Some(text) => self.text(text),
                None => self.word(word, number),
            },
        }
        Some(())
    }

    fn word(&mut self, word: &str, number: Option<i32>) {
        self.flush();
        let (is_on, value) = (number != Some(0), number.unwrap_or(0));
        let group = &mut self.group;
        match (group.destination, word) {
            (Destination::Optional, "htmltag") => group.destination = Destination::Markup,
            (Destination::Optional | Destination::Unshown, _) => {
                group.destination = Destination::Unshown;
            }
            (_, "*") => group.destination = Destination::Optional,
            (_, "fonttbl") => group.destination = Destination::Fonts,
            (_, "colortbl") => {
                (group.destination, self.colours) = (Destination::Colours, vec![None])
            }
            (_, word) if UNSHOWN.contains(&word) => group.destination = Destination::Unshown,
            (Destination::Fonts, "fcharset") => {
                let known = CHARSETS.iter().find(|(charset, _)| *charset == value);
                let encoding = known.and_then(|(_, page)| codepage::to_encoding(*page));
                self.fonts.extend(encoding.map(|one| (group.font, one)));
            }
            (Destination::Colours, _) => {
                let channel = ["red", "green", "blue"].iter().position(|one| *one == word);
                if let Some((colour, channel)) = self.colours.last_mut().zip(channel) {
                    colour.get_or_insert_default()[channel] = value as u8;
                }
            }
            (_, "ansicpg") => self.code_page = codepage::to_encoding_no_replacement(value as u16),
            (_, "fromhtml") => self.wraps_html = is_on,
            (_, "htmlrtf") => group.is_only_rtf = is_on,
            (_, "f" | "deff") => group.font = value,
            (_, "uc") => group.fallback = number,
            (_, "plain") => group.style = Style::default(),
            (_, "v" | "deleted") => group.style.is_hidden = is_on,
            (_, "strike") => group.style.is_struck = is_on,
            (_, "fs") => group.style.half_points = number,
            (_, "cf") => group.style.colour = value as usize,
            (_, "cb" | "chcbpat" | "highlight") => group.style.background = value as usize,
            _ => {}
        }
    }

    fn byte(&mut self, byte: u8) {
        if self.to_skip > 0 {
            self.to_skip -= 1;
        } else if self.group.destination == Destination::Colours && byte == b';' {
            self.colours.push(None);
        } else {
            self.bytes.push(byte);
        }
    }

    fn text(&mut self, text: &str) {
        self.units(text.encode_utf16());
    }

    fn units(&mut self, more: impl IntoIterator<Item = u16>) {
        let of_font = self.fonts.get(&self.group.font).copied();
        let of_font = of_font.filter(|_| self.group.destination != Destination::Markup);
        let encoding = of_font.or(self.code_page).unwrap_or(WINDOWS_1252);
        let decoded = encoding.decode_without_bom_handling(&self.bytes).0;
        self.units.extend(decoded.encode_utf16().chain(more));
        self.bytes.clear();
    }

    fn flush(&mut self) {
        self.units([]);
        let text = String::from_utf16_lossy(&std::mem::take(&mut self.units));
        self.to_skip = 0;
        match (self.group.destination, self.wraps_html) {
            _ if text.is_empty() => {}
            (Destination::Markup, true) => self.html += &text,
            (Destination::Body, true) if !self.group.is_only_rtf => self.html += &text,
            (Destination::Body, false) => {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                let (style, text) = (self.css(), text.replace('\n', "<br>"));
                self.html += &format!("<span style='{style}'>{text}</span>");
            }
            _ => {}
        }
    }

    fn css(&self) -> String {
        let style = self.group.style;
        let colour = |property, index: usize| {
            let [red, green, blue] = (*self.colours.get(index)?).filter(|_| index > 0)?;
            Some(format!("{property}:rgb({red},{green},{blue})"))
        };
        let size = |half_points| format!("font-size:{}pt", f64::from(half_points) / 2.0);
        let declarations = [
            style.is_hidden.then(|| "display:none".to_owned()),
            (style.is_struck).then(|| "text-decoration:line-through".to_owned()),
            style.half_points.map(size),
            colour("color", style.colour),
            colour("background-color", style.background),
        ];
        Vec::from_iter(declarations.into_iter().flatten()).join(";")
    }
}

/// The text that a control word stands for.
fn character(word: &str) -> Option<&'static str> {
    Some(match word {
        "par" | "line" | "row" | "page" | "sect" => "\n",
        "tab" => "\t",
        "cell" => " | ",
        "emspace" | "enspace" => " ",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => return None,
    })
}
