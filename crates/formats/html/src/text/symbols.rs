//! Fonts that draw a symbol in place of each letter.

/// Stands for a picture that is not in the tables.
const UNKNOWN: char = '\u{fffd}';

/// Each table has runs of glyphs, with the code of the first.
type Glyphs = &'static [(u8, &'static str)];

const SYMBOL: Glyphs = &[
    (
        0x21,
        "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾",
    ),
    (0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
    (0xa1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵"),
    (0xc0, "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xf1, "⟩∫"),
];
const WINGDINGS: Glyphs = &[
    (0x21, "✏✂✁👓🔔📖🕯☎✆✉✉📪📫📬📭📁📂📄📄📄🗄⌛⌨🖱🖲💻🖴💾💾✇✍"),
    (
        0x40,
        "✍✌👌👍👎☜☞☝☟🖐☺😐☹💣☠⚐🚩✈☼💧❄✝✞✝✠✡☪☯ॐ☸♈♉♊♋♌♍♎♏♐♑♒♓&&",
    ),
    (0x6c, "●❍■□□❑❒⬧⧫◆❖⬥⌧⌂⌘❀✿❝❞"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9e, "·•"),
    (0xa1, "○○○◉◎○▪◻✦✦★✶✴✹✵"),
    (0xb7, "🕐🕑🕒🕓🕔🕕🕖🕗🕘🕙🕚🕛"),
    (0xd5, "⌫⌦⮘➢⮙⮛⮈➲⮉⮋←→↑↓↖↗↙↘←➔↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑"),
];
const WINGDINGS_2: Glyphs = &[(0x4f, "✗✓☒☑☒☒"), (0x97, "•●"), (0xa3, "☐")];
const WINGDINGS_3: Glyphs = &[(0x21, "←→↑↓↖↗↙↘"), (0x70, "▲▼△▽◀▶◁▷"), (0x7c, "◂▸")];
const WEBDINGS: Glyphs = &[
    (0x33, "◀▶▲▼⏪⏩⏮⏭⏸⏹⏺"),
    (0x50, "🏞"),
    (0x59, "♥"),
    (0x61, "✓🚲□"),
    (0x67, "■"),
    (0x69, "ℹ"),
    (0x6e, "●"),
    (0x72, "✗"),
];

#[derive(Clone, Copy)]
pub struct SymbolFont(Glyphs);

impl SymbolFont {
    /// The first font in a lower-case `font-family` or `font`, if it is one of these.
    pub fn first_of(families: &str) -> Option<Self> {
        let first = families
            .split(',')
            .next()?
            .trim()
            .trim_end_matches(['"', '\'']);
        let is_first = |name| {
            // In `font` a size comes before it. Segoe UI Symbol has ordinary letters.
            first.strip_suffix(name).is_some_and(|before: &str| {
                let word = before.split_whitespace().next_back();
                word.is_none_or(|word| word.contains(|c: char| !c.is_alphabetic()))
            })
        };
        let fonts = [
            ("symbol", SYMBOL),
            ("webdings", WEBDINGS),
            ("wingdings", WINGDINGS),
            ("wingdings 2", WINGDINGS_2),
            ("wingdings 3", WINGDINGS_3),
        ];
        let found = fonts.into_iter().find(|font| is_first(font.0));
        found.map(|font| Self(font.1))
    }

    /// What is drawn for `c`.
    pub fn glyph(self, c: char) -> char {
        let code = match c {
            _ if c.is_whitespace() => return c,
            '\u{f020}' => return ' ',
            // Each glyph has a second code in the private use area.
            '!'..='\u{ff}' | '\u{f021}'..='\u{f0ff}' => c as u8,
            // Word's round bullet, as Windows-1252 decodes it.
            'Ÿ' => 0x9f,
            _ => return c,
        };
        let run = self.0.iter().rfind(|run| run.0 <= code);
        run.and_then(|(first, glyphs)| glyphs.chars().nth(usize::from(code - first)))
            .unwrap_or(UNKNOWN)
    }
}
