//! How text looks, and whether it can be seen.

use orga_html::SymbolFont;

const SMALLEST_LEGIBLE_POINTS: f32 = 3.0;
/// The least difference from the background, in any channel, at which text can be made out.
const LEAST_CONTRAST: u8 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Color {
    Rgb([u8; 3]),
    /// A picture, a gradient, or a colour that the program chooses. It hides nothing.
    Unknown,
}

impl Color {
    pub const WHITE: Self = Self::Rgb([255; 3]);

    /// Reads `RRGGBB`, which may follow a `#` or an alpha channel.
    pub fn from_hex(hex: &str) -> Option<Self> {
        let digits = hex.get(hex.len().checked_sub(6)?..)?;
        let [_, rgb @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some(Self::Rgb(rgb))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Shift {
    #[default]
    None,
    Raised,
    Lowered,
}

impl Shift {
    pub fn from_keyword(keyword: &str) -> Self {
        match keyword {
            "superscript" => Self::Raised,
            "subscript" => Self::Lowered,
            _ => Self::None,
        }
    }
}

/// What is `None` is inherited.
#[derive(Clone, Copy, Default)]
pub struct Look {
    /// Hidden in a way that nothing inside can undo.
    pub is_removed: bool,
    pub is_hidden: Option<bool>,
    pub is_struck: Option<bool>,
    pub shift: Option<Shift>,
    /// Its place in an equation, which no formatting changes.
    pub script: Option<Shift>,
    pub points: Option<f32>,
    pub color: Option<Color>,
    pub background: Option<Color>,
    pub symbols: Option<Option<SymbolFont>>,
}

impl Look {
    pub fn over(self, base: Self) -> Self {
        Self {
            is_removed: self.is_removed || base.is_removed,
            is_hidden: self.is_hidden.or(base.is_hidden),
            is_struck: self.is_struck.or(base.is_struck),
            shift: self.shift.or(base.shift),
            script: self.script.or(base.script),
            points: self.points.or(base.points),
            color: self.color.or(base.color),
            background: self.background.or(base.background),
            symbols: self.symbols.or(base.symbols),
        }
    }

    pub fn removed_if(mut self, condition: bool) -> Self {
        self.is_removed |= condition;
        self
    }

    pub fn on(mut self, background: Option<Color>) -> Self {
        self.background = background.or(self.background);
        self
    }

    pub fn shifted(mut self, shift: Shift) -> Self {
        self.shift = Some(shift);
        self
    }

    pub fn is_seen(&self) -> bool {
        let stands_out = match (self.color, self.background.unwrap_or(Color::WHITE)) {
            (Some(Color::Rgb(color)), Color::Rgb(behind)) => {
                (0..3).any(|channel| color[channel].abs_diff(behind[channel]) >= LEAST_CONTRAST)
            }
            _ => true,
        };
        let is_tiny = (self.points).is_some_and(|points| points < SMALLEST_LEGIBLE_POINTS);
        stands_out && !is_tiny && !self.is_removed && self.is_hidden != Some(true)
    }
}

pub fn symbol_font(name: &str) -> Option<SymbolFont> {
    SymbolFont::first_of(&name.to_lowercase())
}
