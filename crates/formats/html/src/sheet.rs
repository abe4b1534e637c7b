//! Style sheets, and which of their declarations apply to an element.

use std::collections::{BTreeMap, HashMap};

use crate::ancestry::Ancestry;
use crate::property::{self, Declaration, Property};
use crate::selector::Selector;
use crate::tokens::Tag;

/// The width of the desktop window that media queries are answered for.
const WINDOW_PIXELS: f32 = 1000.0;
/// More selectors than this, counting only those of rules that matter, are too many.
const MAX_SELECTORS: usize = 10_000;
/// The same for the declarations in those rules, in one `<style>` or in one `style` attribute.
const MAX_DECLARATIONS: usize = 100_000;
/// The most bytes in one `<style>` or `style` attribute, which may embed pictures and fonts.
const MAX_CSS: usize = 4 << 20;
/// Variables may name each other in a circle, so one block gets only so many replacements.
const MAX_REPLACEMENTS: usize = 32;
/// No colour or length needs a longer value. Longer ones are pictures or lists of fonts.
const MAX_VARIABLE: usize = 100;

/// Once an element has this many bytes of declarations, no more are inlined.
const MAX_INLINED: usize = 1 << 20;

/// What stands between the braces of a rule, or in a `style` attribute.
struct Block {
    declarations: Vec<Declaration>,
    variables: Vec<(String, String)>,
    /// Normalised, in the sender's letter case.
    source: String,
    /// If so, it has to be parsed anew for each element.
    uses_variables: bool,
}

struct Rule {
    selector: Selector,
    specificity: u32,
    block: usize,
}

/// The rules of a document.
#[derive(Default)]
pub(crate) struct Sheet {
    /// Otherwise only the rules that bear on visibility are kept.
    keeps_every_rule: bool,
    /// By their selectors' keys.
    rules: HashMap<String, Vec<Rule>>,
    blocks: Vec<Block>,
    selector_count: usize,
    declaration_count: usize,
    /// A `<style>` element was too large to be read.
    has_skipped_css: bool,
}

/// The declarations that apply to one element, with the winning ones last.
pub(crate) struct Style {
    pub properties: Vec<Property>,
    /// All of them as text, if the sheet is for inlining. `!important` is not yet applied.
    pub css: String,
}

/// How many more steps styling may take. It keeps the time linear, whatever the document is.
pub(crate) struct Budget(pub usize);

impl Budget {
    /// Whether anything is left after `steps`.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}

impl Block {
    /// Reads normalised CSS.
    fn parse(source: &str) -> Self {
        let css = source.to_ascii_lowercase();
        let pairs = css
            .split(';')
            .filter(|pair| pair.trim_start().starts_with("--"));
        let variables = pairs
            .filter_map(|pair| pair.split_once(':'))
            .filter(|(name, value)| name.len().max(value.len()) <= MAX_VARIABLE)
            .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
        Self {
            declarations: property::parse_block(&css),
            variables: variables.collect(),
            source: source.to_owned(),
            uses_variables: css.contains("var("),
        }
    }

    fn affects_visibility(&self) -> bool {
        !self.declarations.is_empty() || !self.variables.is_empty() || self.uses_variables
    }
}

impl Sheet {
    /// An empty sheet that will keep every rule, so that they can be inlined.
    pub fn for_inlining() -> Self {
        Self {
            keeps_every_rule: true,
            ..Self::default()
        }
    }

    /// Adds the content of a `<style>` element.
    pub fn add(&mut self, css: &str) {
        if is_too_large(css) {
            self.has_skipped_css = true;
            return;
        }
        let css = property::normalise(css)
            .replace("<!--", " ")
            .replace("-->", " ");
        let mut rest = css.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            let prelude = before
                .rsplit([';', '}'])
                .next()
                .unwrap_or_default()
                .trim()
                .to_ascii_lowercase();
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
                self.add_rule(&prelude, block);
            }
            rest = remainder;
        }
    }

    fn add_rule(&mut self, selectors: &str, block: &str) {
        let block = Block::parse(block);
        if !(self.keeps_every_rule || block.affects_visibility()) || self.has_too_many_rules() {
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
        self.declaration_count += block.source.split(';').count();
        self.blocks.push(block);
    }

    /// Whether rules were dropped for being too many.
    pub fn has_too_many_rules(&self) -> bool {
        self.selector_count > MAX_SELECTORS
            || self.declaration_count > MAX_DECLARATIONS
            || self.has_skipped_css
    }

    /// The style of `tag`, the last element of `ancestry`, from this sheet and its own `style`.
    /// Its variables are noted in `ancestry`.
    pub fn cascade(&self, tag: &Tag, ancestry: &mut Ancestry, budget: &mut Budget) -> Style {
        let matched = self.matching_blocks(tag, ancestry, budget);
        let inline = match tag.get("style") {
            Some(style) if is_too_large(style) => {
                *budget = Budget(0);
                None
            }
            style => style.map(|style| Block::parse(&property::normalise(style))),
        };
        let blocks = matched.into_iter().chain(&inline);
        for block in blocks.clone() {
            ancestry.define(&block.variables);
        }

        let mut declarations = Vec::new();
        let mut css = String::new();
        for block in blocks {
            if block.uses_variables && budget.spend(block.source.len() / 4) {
                let resolved = with_values(&block.source, ancestry, budget);
                declarations.extend(property::parse_block(&resolved.to_ascii_lowercase()));
                if self.keeps_every_rule && css.len() < MAX_INLINED {
                    css.extend([&resolved, ";"]);
                }
            } else {
                declarations.extend(&block.declarations);
                if self.keeps_every_rule
                    && budget.spend(block.source.len() / 4)
                    && css.len() < MAX_INLINED
                {
                    css.extend([&block.source, ";"]);
                }
            }
        }
        declarations.sort_by_key(|&(_, is_important)| is_important);
        Style {
            properties: declarations.into_iter().map(|entry| entry.0).collect(),
            css,
        }
    }

    /// The blocks of the rules that match `tag`, each once, with the winning ones last.
    fn matching_blocks(&self, tag: &Tag, ancestry: &Ancestry, budget: &mut Budget) -> Vec<&Block> {
        if self.rules.is_empty() {
            return Vec::new();
        }
        let mut specificities = BTreeMap::new();
        for rule in self.candidates(tag) {
            if budget.0 == 0 {
                break;
            }
            let block = &self.blocks[rule.block];
            let cost = block.declarations.len() + 4 * block.variables.len();
            if rule.selector.matches(ancestry.end(), budget) && budget.spend(cost) {
                let highest = specificities.entry(rule.block).or_default();
                *highest = rule.specificity.max(*highest);
            }
        }
        let mut matched = Vec::from_iter(specificities);
        matched.sort_by_key(|&(_, specificity)| specificity);
        matched
            .into_iter()
            .map(|(block, _)| &self.blocks[block])
            .collect()
    }

    fn candidates(&self, tag: &Tag) -> impl Iterator<Item = &Rule> {
        let classes = tag
            .get("class")
            .unwrap_or_default()
            .split_ascii_whitespace();
        [String::new(), tag.name.clone()]
            .into_iter()
            .chain(tag.get("id").map(|id| format!("#{id}")))
            .chain(classes.map(|class| format!(".{class}")))
            .filter_map(|key| self.rules.get(&key.to_ascii_lowercase()))
            .flatten()
    }
}

fn is_too_large(css: &str) -> bool {
    css.len() > MAX_CSS || css.matches(';').count() > MAX_DECLARATIONS
}

/// `css` with the value, or else the fallback, in place of each `var(--name, fallback)`.
fn with_values(css: &str, ancestry: &Ancestry, budget: &mut Budget) -> String {
    let mut css = css.to_owned();
    for _ in 0..MAX_REPLACEMENTS {
        // The last one is the innermost.
        let Some((before, rest)) = css
            .to_ascii_lowercase()
            .rfind("var(")
            .map(|start| (&css[..start], &css[start + "var(".len()..]))
            .filter(|_| budget.spend(css.len() / 16))
        else {
            break;
        };
        let (inside, after) = split_at_closing(rest, '(', ')');
        let (name, fallback) = inside.split_once(',').unwrap_or((inside, "unset"));
        let value = ancestry
            .scopes()
            .take_while(|scope| budget.spend(1 + scope.len() / 4))
            .find_map(|scope| {
                scope
                    .iter()
                    .rfind(|pair| pair.0.eq_ignore_ascii_case(name.trim()))
            })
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
pub(crate) fn media_applies(queries: &str) -> bool {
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
