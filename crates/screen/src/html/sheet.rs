//! Style sheets, and which of their declarations apply to an element.
//!
//! Selectors with pseudo-classes or sibling combinators are left out. Text that only they
//! would hide is shown, and so is judged like any other.

use std::collections::HashMap;

use super::property::{self, Declaration, Property};
use super::tokens::Tag;

/// The width of the desktop window that media queries are answered for.
const WINDOW_PIXELS: f32 = 1000.0;
/// More selectors than this, counting only those of rules that matter, are too many.
const MAX_SELECTORS: usize = 10_000;
const MAX_TESTS: usize = 32;

/// One condition on an element.
enum Test {
    Name(String),
    /// An attribute, the first character of the operator, and the value.
    Attribute(String, Option<char>, String),
}

/// The conditions on one element, and whether it must be the parent of the next one.
#[derive(Default)]
struct Step {
    tests: Vec<Test>,
    is_parent: bool,
}

struct Selector {
    steps: Vec<Step>,
    specificity: u32,
    block: usize,
}

/// Every rule of a document that bears on visibility.
#[derive(Default)]
pub(super) struct Sheet {
    /// By `#id`, `.class` or name of the element they end in, or else under the empty key.
    selectors: HashMap<String, Vec<Selector>>,
    blocks: Vec<Vec<Declaration>>,
    selector_count: usize,
}

/// How many more steps matching may take. It keeps the time linear, whatever the selectors are.
pub(super) struct Budget(pub usize);

impl Budget {
    fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}

impl Sheet {
    /// Adds the content of a `<style>` element.
    pub fn add(&mut self, css: &str) {
        let css = property::normalise(css)
            .replace("<!--", " ")
            .replace("-->", " ");
        let mut rest = css.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            let prelude = before.rsplit([';', '}']).next().unwrap_or_default().trim();
            if prelude.strip_prefix("@media").is_some_and(media_applies)
                || prelude.starts_with("@layer")
            {
                rest = after;
                continue;
            }
            let mut depth = 1;
            let end = after.find(|c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth == 0
            });
            let (block, remainder) = after.split_at(end.unwrap_or(after.len()));
            if !prelude.starts_with('@') {
                self.add_rule(prelude, block);
            }
            rest = remainder;
        }
    }

    fn add_rule(&mut self, selectors: &str, block: &str) {
        let declarations = property::parse_block(block);
        if declarations.is_empty() || self.is_overfull() {
            return;
        }
        for steps in selectors
            .split(',')
            .filter_map(parse_selector)
            .take(MAX_SELECTORS + 1)
        {
            let tests = || steps.iter().flat_map(|step| &step.tests);
            let selector_key = steps
                .last()
                .and_then(|step| step.tests.iter().rev().find_map(key));
            let specificity = tests().map(specificity).sum();
            let selector = Selector {
                steps,
                specificity,
                block: self.blocks.len(),
            };
            self.selectors
                .entry(selector_key.unwrap_or_default())
                .or_default()
                .push(selector);
            self.selector_count += 1;
        }
        self.blocks.push(declarations);
    }

    /// Whether rules were dropped for being too many.
    pub fn is_overfull(&self) -> bool {
        self.selector_count > MAX_SELECTORS
    }

    /// The properties of `tag`, from this sheet and its own `style`, with the winning ones last.
    /// `ancestors` starts with its parent.
    pub fn cascade<'a>(
        &self,
        tag: &Tag,
        ancestors: impl Iterator<Item = &'a Tag<'a>> + Clone,
        budget: &mut Budget,
    ) -> impl Iterator<Item = Property> {
        let mut ranked = Vec::new();
        for selector in self.candidates(tag) {
            if !budget.spend(1) {
                break;
            }
            let block = &self.blocks[selector.block];
            if selector.matches(tag, ancestors.clone(), budget) && budget.spend(block.len()) {
                ranked.extend(block.iter().map(|&(property, important)| {
                    ((important, selector.specificity, selector.block), property)
                }));
            }
        }
        let inline = tag
            .get("style")
            .map(|style| property::parse_block(&property::normalise(style)));
        ranked.extend(
            inline
                .into_iter()
                .flatten()
                .map(|(property, important)| ((important, u32::MAX, 0), property)),
        );
        ranked.sort_by_key(|entry| entry.0);
        ranked.into_iter().map(|entry| entry.1)
    }

    fn candidates(&self, tag: &Tag) -> impl Iterator<Item = &Selector> {
        let mut keys = Vec::new();
        if !self.selectors.is_empty() {
            keys.extend([String::new(), tag.name.to_string()]);
            keys.extend(tag.get("id").map(|id| format!("#{id}")));
            keys.extend(
                tag.get("class")
                    .unwrap_or_default()
                    .split_ascii_whitespace()
                    .map(|class| format!(".{class}")),
            );
        }
        keys.into_iter()
            .filter_map(|key| self.selectors.get(&key.to_ascii_lowercase()))
            .flatten()
    }
}

impl Selector {
    fn matches<'a>(
        &self,
        tag: &Tag,
        mut ancestors: impl Iterator<Item = &'a Tag<'a>>,
        budget: &mut Budget,
    ) -> bool {
        let mut steps = self.steps.iter().rev();
        steps.next().is_some_and(|step| step.matches(tag, budget))
            && steps.all(|step| {
                let reach = if step.is_parent { 1 } else { budget.0 };
                ancestors
                    .by_ref()
                    .take(reach)
                    .any(|ancestor| step.matches(ancestor, budget))
            })
    }
}

impl Step {
    fn matches(&self, tag: &Tag, budget: &mut Budget) -> bool {
        self.tests.iter().all(|test| match test {
            Test::Name(name) => budget.spend(1) && tag.name == *name,
            Test::Attribute(name, operator, wanted) => {
                let own = tag.get(name);
                let cost = 1 + tag.attributes.len() / 8 + own.map_or(0, str::len) / 16;
                budget.spend(cost) && own.is_some_and(|own| compare(own, *operator, wanted))
            }
        })
    }
}

fn compare(own: &str, operator: Option<char>, wanted: &str) -> bool {
    match operator {
        None => true,
        Some('=') => own.eq_ignore_ascii_case(wanted),
        Some('~') => own
            .split_ascii_whitespace()
            .any(|word| word.eq_ignore_ascii_case(wanted)),
        Some('*') => own.to_ascii_lowercase().contains(wanted),
        Some('$') => own.to_ascii_lowercase().ends_with(wanted),
        Some(_) => own.to_ascii_lowercase().starts_with(wanted),
    }
}

fn key(test: &Test) -> Option<String> {
    match test {
        Test::Name(name) => Some(name.clone()),
        Test::Attribute(name, Some('~'), class) if name == "class" => Some(format!(".{class}")),
        Test::Attribute(name, Some('='), id) if name == "id" => Some(format!("#{id}")),
        Test::Attribute(..) => None,
    }
}

fn specificity(test: &Test) -> u32 {
    match test {
        Test::Name(_) => 1,
        Test::Attribute(name, ..) if name == "id" => 10_000,
        Test::Attribute(..) => 100,
    }
}

fn parse_selector(selector: &str) -> Option<Vec<Step>> {
    let mut steps = vec![Step::default()];
    let mut rest = selector.trim();
    for _ in 0..MAX_TESTS {
        let Some(c) = rest.chars().next() else {
            return Some(steps).filter(|_| !selector.trim().is_empty());
        };
        let step = steps.last_mut()?;
        if c.is_whitespace() || c == '>' {
            let after = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
            step.is_parent = rest[..rest.len() - after.len()].contains('>');
            steps.push(Step::default());
            rest = after;
        } else if c == '*' {
            rest = &rest[1..];
        } else {
            let (test, after) = parse_test(rest)?;
            step.tests.push(test);
            rest = after;
        }
    }
    None
}

fn parse_test(text: &str) -> Option<(Test, &str)> {
    if let Some(rest) = text.strip_prefix('[') {
        let (inside, after) = rest.split_once(']')?;
        let (name, value) = inside.split_at(
            inside
                .find(['=', '~', '*', '^', '$', '|'])
                .unwrap_or(inside.len()),
        );
        let wanted = value
            .split_once('=')
            .unwrap_or_default()
            .1
            .trim()
            .trim_matches(['"', '\'']);
        return Some((
            Test::Attribute(
                name.trim().to_owned(),
                value.chars().next(),
                wanted.to_owned(),
            ),
            after,
        ));
    }
    let rest = text.strip_prefix(['.', '#']).unwrap_or(text);
    let (word, after) = rest.split_at(
        rest.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
            .unwrap_or(rest.len()),
    );
    let test = match text.chars().next()? {
        _ if word.is_empty() => return None,
        '.' => Test::Attribute("class".to_owned(), Some('~'), word.to_owned()),
        '#' => Test::Attribute("id".to_owned(), Some('='), word.to_owned()),
        _ => Test::Name(word.to_owned()),
    };
    Some((test, after))
}

/// Whether a list of media queries holds in a desktop window with a light theme.
pub(super) fn media_applies(queries: &str) -> bool {
    let holds = |condition: &str| match condition.trim().trim_matches(['(', ')']).split_once(':') {
        Some((feature, value)) => match (feature.trim(), property::pixels(value.trim())) {
            ("min-width" | "min-device-width", Some(width)) => width <= WINDOW_PIXELS,
            ("max-width" | "max-device-width", Some(width)) => width >= WINDOW_PIXELS,
            _ => value.trim() == "light",
        },
        None => matches!(
            condition.trim().trim_start_matches("only "),
            "" | "all" | "screen" | "not print"
        ),
    };
    queries
        .split(',')
        .any(|query| query.split("and").all(holds))
}
