//! The labels of an OpenDocument file's list items and numbered headings.

use std::rc::Rc;

use crate::writer::numeral;
use crate::xml::Element;

const LEVELS: usize = 10;
const MAX_AFFIX_CHARACTERS: usize = 50;

struct Level {
    /// As [`numeral`] takes it, or empty for no number.
    style: String,
    affixes: [String; 2],
    start: i32,
    /// How many levels' numbers it shows.
    shown: usize,
}

/// A level that is `None` has a bullet.
#[derive(Default)]
pub struct ListStyle(Vec<Option<Level>>);

impl ListStyle {
    pub fn new(style: &Element) -> Self {
        let mut levels = Vec::new();
        for level in style.children() {
            let depth = level.number("level").unwrap_or(1).clamp(1, LEVELS);
            let short = |name| {
                level
                    .string(name)
                    .chars()
                    .take(MAX_AFFIX_CHARACTERS)
                    .collect()
            };
            levels.resize_with(levels.len().max(depth), || None);
            let is_numbered = matches!(
                level.name(),
                "list-level-style-number" | "outline-level-style"
            );
            levels[depth - 1] = is_numbered.then(|| Level {
                style: short("num-format"),
                affixes: ["num-prefix", "num-suffix"].map(short),
                start: level.number("start-value").unwrap_or(1),
                shown: level.number("display-levels").unwrap_or(1),
            });
        }
        Self(levels)
    }

    fn level(&self, depth: usize) -> Option<&Level> {
        self.0.get(depth)?.as_ref()
    }
}

#[derive(Clone, Default)]
pub struct List {
    pub style: Rc<ListStyle>,
    counters: [Option<i32>; LEVELS],
}

impl List {
    pub fn restart(&mut self, depth: usize) {
        self.counters[depth.min(LEVELS)..].fill(None);
    }

    /// Counts an item, and gives its label.
    pub fn next(&mut self, depth: usize, item: &Element) -> Option<String> {
        let depth = depth.min(LEVELS - 1);
        self.restart(depth + 1);
        let Some(own) = self.style.level(depth) else {
            return Some("-".to_owned());
        };
        let following = self.counters[depth].map(|number| number.saturating_add(1));
        self.counters[depth] = item.number("start-value").or(following);
        let numbers = ((depth + 1).saturating_sub(own.shown.max(1))..=depth).filter_map(|depth| {
            let level = self
                .style
                .level(depth)
                .filter(|level| !level.style.is_empty())?;
            Some(numeral(
                &level.style,
                *self.counters[depth].get_or_insert(level.start),
            ))
        });
        let [prefix, suffix] = &own.affixes;
        let label = format!("{prefix}{}{suffix}", Vec::from_iter(numbers).join("."));
        Some(label).filter(|label| !label.trim().is_empty())
    }
}
