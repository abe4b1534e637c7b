//! Folds case, accents and lookalike letters, so that texts can be compared as they read.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::invisible::is_invisible;

/// Appends `c` in lower case, without accents, and as the ASCII letter it resembles, if any.
pub fn fold_into(folded: &mut String, c: char) {
    // Ideographs have no case and no accents, and looking for a lookalike is slow.
    if c.is_ascii() || matches!(c, '\u{3400}'..='\u{9fff}') {
        return folded.push(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        let lower = part.to_lowercase().next().unwrap_or(part);
        match lower {
            'ß' => folded.push_str("ss"),
            _ if lower.is_ascii() => folded.push(lower),
            _ if is_combining_mark(lower) || is_invisible(lower) => {}
            _ => folded.push(
                ascii_lookalike(lower)
                    .or(ascii_lookalike(part))
                    .unwrap_or(lower),
            ),
        }
    });
}

fn ascii_lookalike(c: char) -> Option<char> {
    const UNKNOWN: u8 = 0;
    const NONE: u8 = 1;
    /// Covers the alphabets. Without it, lookups are most of the work on text that is not Latin.
    static CACHE: [AtomicU8; 0x3400] = [const { AtomicU8::new(UNKNOWN) }; 0x3400];
    let Some(known) = CACHE.get(c as usize) else {
        return find_lookalike(c);
    };
    if known.load(Relaxed) == UNKNOWN {
        known.store(
            find_lookalike(c).map_or(NONE, |lookalike| lookalike as u8),
            Relaxed,
        );
    }
    Some(char::from(known.load(Relaxed))).filter(char::is_ascii_alphabetic)
}

fn find_lookalike(c: char) -> Option<char> {
    const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";
    let mut buffer = [0; 4];
    let lookalike = unicode_security::skeleton(c.encode_utf8(&mut buffer)).next();
    lookalike
        .filter(char::is_ascii_alphabetic)
        .map(|lookalike| lookalike.to_ascii_lowercase())
        .or_else(|| {
            Some(
                SMALL_CAPITALS
                    .chars()
                    .zip('a'..='z')
                    .find(|pair| pair.0 == c)?
                    .1,
            )
        })
}

/// `text` with every character folded by [`fold_into`].
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| fold_into(&mut folded, c));
    folded
}
