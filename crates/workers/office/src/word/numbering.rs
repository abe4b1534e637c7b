//! The labels of a Word document's list items and numbered headings.

use std::collections::HashMap;

use crate::writer::numeral;
use crate::xml::Element;

const LEVELS: usize = 9;
const MAX_PATTERN_CHARACTERS: usize = 100;

struct Level {
    start: i32,
    /// As [`numeral`] takes it. `None` has no number.
    style: Option<&'static str>,
    /// Such as `%1.%2)`, with the numbers of the first two levels.
    pattern: String,
    /// All its numbers are in digits.
    is_legal: bool,
    /// How many of the outermost levels make it start again, if not all those above it.
    restarted_by: Option<usize>,
}

impl Level {
    fn new(level: &Element) -> Option<(usize, Self)> {
        let format = level.find("numFmt").map(|format| format.string("val"));
        let pattern = match format.as_deref() {
            Some("bullet") => "-".into(),
            _ => level.value("lvlText").unwrap_or_default(),
        };
        let own = Self {
            start: (level.child("start").and_then(|start| start.number("val"))).unwrap_or(0),
            style: match format.as_deref() {
                Some("none") => None,
                Some("lowerLetter") => Some("a"),
                Some("upperLetter") => Some("A"),
                Some("lowerRoman") => Some("i"),
                Some("upperRoman") => Some("I"),
                Some("decimalZero") => Some("decimal-leading-zero"),
                _ => Some("1"),
            },
            pattern: pattern.chars().take(MAX_PATTERN_CHARACTERS).collect(),
            is_legal: level.switch("isLgl") == Some(true),
            restarted_by: (level.child("lvlRestart")).and_then(|restart| restart.number("val")),
        };
        Some((level.number("ilvl")?, own))
    }
}

struct List {
    definition: u32,
    overrides: HashMap<usize, Level>,
    /// The numbers at which levels start again when this list first uses them.
    restarts: HashMap<usize, i32>,
}

#[derive(Default)]
pub struct Numbering {
    definitions: HashMap<u32, HashMap<usize, Level>>,
    lists: HashMap<u32, List>,
    /// Lists with one definition count together.
    counters: HashMap<u32, [Option<i32>; LEVELS]>,
}

impl Numbering {
    pub fn new(part: &Element) -> Self {
        let mut numbering = Self::default();
        // A definition can leave its levels to the one that defines a list style.
        let (mut styles, mut users) = (HashMap::new(), HashMap::new());
        for definition in part.all("abstractNum") {
            let id = definition.number("abstractNumId").unwrap_or(0);
            styles.extend(definition.value("styleLink").map(|style| (style, id)));
            users.extend(definition.value("numStyleLink").map(|style| (id, style)));
            let levels = definition.all("lvl").filter_map(Level::new);
            numbering.definitions.insert(id, levels.collect());
        }
        let lists = part.all("num").filter_map(|list| {
            let id: u32 = list.child("abstractNumId")?.number("val")?;
            let overrides = || list.all("lvlOverride");
            let restart = |level: &Element| {
                let start = level.child("startOverride")?.number("val")?;
                Some((level.number("ilvl")?, start))
            };
            let own = List {
                definition: *users
                    .get(&id)
                    .and_then(|style| styles.get(style))
                    .unwrap_or(&id),
                overrides: (overrides().filter_map(|level| Level::new(level.child("lvl")?)))
                    .collect(),
                restarts: overrides().filter_map(restart).collect(),
            };
            Some((list.number("numId")?, own))
        });
        numbering.lists = lists.collect();
        numbering
    }

    /// Counts an item, and gives its label.
    pub fn next(&mut self, list: u32, depth: usize) -> Option<String> {
        let list = self.lists.get_mut(&list).filter(|_| depth < LEVELS)?;
        let restart = list.restarts.remove(&depth);
        let definition = self.definitions.get(&list.definition)?;
        let level = |depth| list.overrides.get(&depth).or(definition.get(&depth));
        let own = level(depth)?;
        let counters = self.counters.entry(list.definition).or_default();
        let following = counters[depth].map(|number| number.saturating_add(1));
        counters[depth] = restart.or(following).or(Some(own.start));
        for (deeper, counter) in counters.iter_mut().enumerate().skip(depth + 1) {
            // Word ignores what a list's own levels say about this.
            let restarted_by = definition.get(&deeper).and_then(|level| level.restarted_by);
            if restarted_by.is_none_or(|levels| depth < levels) {
                *counter = None;
            }
        }
        let mut label = own.pattern.clone();
        for (depth, level) in (0..=depth).filter_map(|depth| Some((depth, level(depth)?))) {
            let number = *counters[depth].get_or_insert(level.start);
            let written = match level.style {
                None => String::new(),
                Some(_) if own.is_legal => number.to_string(),
                // After `z` come `aa` and `bb`.
                Some(style @ ("a" | "A")) if (1..=780).contains(&number) => {
                    numeral(style, (number - 1) % 26 + 1).repeat((number as usize).div_ceil(26))
                }
                Some(style) => numeral(style, number),
            };
            label = label.replace(&format!("%{}", depth + 1), &written);
        }
        Some(label).filter(|label| !label.is_empty())
    }
}
