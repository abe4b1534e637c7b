//! Style sheets, and which of their declarations apply to an element.

use std::collections::HashMap;

use super::property::{self, Declaration, Property};
use super::selector::Selector;
use super::tokens::Tag;
use super::trail::Trail;

/// The width of the desktop window that media queries are answered for.
const WINDOW_PIXELS: f32 = 1000.0;
/// More selectors than this, counting only those of rules that matter, are too many.
const MAX_SELECTORS: usize = 10_000;
/// Variables may name each other in a circle, so one block gets only so many replacements.
const MAX_REPLACEMENTS: usize = 32;
/// No colour or length needs a longer value. Longer ones are pictures or lists of fonts.
const MAX_VARIABLE: usize = 100;

/// What stands between the braces of a rule, or in a `style` attribute.
struct Block {
    declarations: Vec<Declaration>,
    variables: Vec<(String, String)>,
    /// Kept if it uses variables, and so has to be read anew for each element.
    source: Option<String>,
}

struct Rule {
    selector: Selector,
    specificity: u32,
    block: usize,
}

/// Every rule of a document that bears on visibility.
#[derive(Default)]
pub(super) struct Sheet {
    /// By their selectors' keys.
    rules: HashMap<String, Vec<Rule>>,
    blocks: Vec<Block>,
    selector_count: usize,
}

/// How many more steps styling may take. It keeps the time linear, whatever the document is.
pub(super) struct Budget(pub usize);

impl Budget {
    /// Whether anything is left after `steps`.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}

impl Block {
    /// Reads normalised CSS.
    fn parse(css: &str) -> Self {
        let pairs = css
            .split(';')
            .filter(|pair| pair.trim_start().starts_with("--"));
        let variables = pairs
            .filter_map(|pair| pair.split_once(':'))
            .filter(|(name, value)| name.len().max(value.len()) <= MAX_VARIABLE)
            .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
        Self {
            declarations: property::parse_block(css),
            variables: variables.collect(),
            source: css.contains("var(").then(|| css.to_owned()),
        }
    }

    fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.variables.is_empty() && self.source.is_none()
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
                || (prelude.starts_with("@supports")
                    && !prelude.contains("not")
                    && !prelude.contains("(-"))
            {
                rest = after;
                continue;
            }
            let (block, remainder) = split_at_closing(after, '{', '}');
            if !prelude.starts_with('@') {
                self.add_rule(prelude, block);
            }
            rest = remainder;
        }
    }

    fn add_rule(&mut self, selectors: &str, block: &str) {
        let block = Block::parse(block);
        if block.is_empty() || self.is_overfull() {
            return;
        }
        for selector in selectors
            .split(',')
            .filter_map(Selector::parse)
            .take(MAX_SELECTORS + 1)
        {
            self.rules.entry(selector.key()).or_default().push(Rule {
                specificity: selector.specificity(),
                selector,
                block: self.blocks.len(),
            });
            self.selector_count += 1;
        }
        self.blocks.push(block);
    }

    /// Whether rules were dropped for being too many.
    pub fn is_overfull(&self) -> bool {
        self.selector_count > MAX_SELECTORS
    }

    /// The properties of `tag`, which `trail` ends in, from this sheet and its own `style`, with
    /// the winning ones last. Its variables are noted in `trail`.
    pub fn cascade(&self, tag: &Tag, trail: &mut Trail, budget: &mut Budget) -> Vec<Property> {
        let mut matched = Vec::new();
        for rule in self.candidates(tag) {
            if budget.0 == 0 {
                break;
            }
            let block = &self.blocks[rule.block];
            let cost = block.declarations.len() + 4 * block.variables.len();
            if rule.selector.matches(trail.end(), budget) && budget.spend(cost) {
                matched.push(((rule.specificity, rule.block), block));
            }
        }
        matched.sort_by_key(|entry| entry.0);
        let inline = tag
            .get("style")
            .map(|style| Block::parse(&property::normalise(style)));
        let blocks = matched.iter().map(|entry| entry.1).chain(&inline);
        blocks
            .clone()
            .for_each(|block| trail.define(&block.variables));

        let mut declarations = Vec::new();
        for block in blocks {
            match &block.source {
                Some(source) if budget.spend(source.len() / 4) => {
                    declarations.extend(property::parse_block(&with_values(source, trail, budget)));
                }
                _ => declarations.extend(&block.declarations),
            }
        }
        declarations.sort_by_key(|&(_, is_important)| is_important);
        declarations.into_iter().map(|entry| entry.0).collect()
    }

    fn candidates(&self, tag: &Tag) -> impl Iterator<Item = &Rule> {
        let mut keys = Vec::new();
        if !self.rules.is_empty() {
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
            .filter_map(|key| self.rules.get(&key.to_ascii_lowercase()))
            .flatten()
    }
}

/// `css` with the value, or else the fallback, in place of each `var(--name, fallback)`.
fn with_values(css: &str, trail: &Trail, budget: &mut Budget) -> String {
    let mut css = css.to_owned();
    for _ in 0..MAX_REPLACEMENTS {
        // The last one is the innermost.
        let Some((before, rest)) = css
            .rsplit_once("var(")
            .filter(|_| budget.spend(css.len() / 16))
        else {
            break;
        };
        let (inside, after) = split_at_closing(rest, '(', ')');
        let (name, fallback) = inside.split_once(',').unwrap_or((inside, "unset"));
        let value = trail
            .scopes()
            .take_while(|scope| budget.spend(1 + scope.len() / 4))
            .find_map(|scope| scope.iter().rfind(|pair| pair.0 == name.trim()))
            .map_or(fallback.trim(), |pair| &pair.1);
        css = [before, value, after].concat();
    }
    css
}

/// What stands before and after the bracket that closes one which is open.
fn split_at_closing(text: &str, opening: char, closing: char) -> (&str, &str) {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == opening) - i32::from(c == closing);
        depth == 0
    });
    end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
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
