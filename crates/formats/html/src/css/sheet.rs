//! Style sheets, and which of their declarations apply to an element.

use std::collections::{BTreeMap, HashMap, HashSet};

use cssparser::{Parser, Token};

use super::matching::{Match, matches};
use super::property::{self, Declaration, Property};
pub(crate) use super::selector::Target;
use super::selector::{Selector, SelectorParser};
use super::variables::Variables;
use crate::budget::Budget;
use crate::tokens::Tag;
use crate::tree::Node;

/// The width of the desktop window that media queries are answered for.
const WINDOW_PIXELS: f32 = 1000.0;
/// The most declarations in the rules that matter, in one `<style>` or in one `style` attribute.
const MAX_DECLARATIONS: usize = 100_000;
/// The most bytes in one `<style>` or `style` attribute, which may embed pictures and fonts.
const MAX_CSS: usize = 4 << 20;
/// The most bytes in the selectors of a rule that has rules inside it, each of which repeats them.
const MAX_PARENT_SELECTORS: usize = 1000;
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
    /// The value of its `content`.
    content: Option<String>,
}

struct Rule {
    selector: Selector,
    specificity: u32,
    block: usize,
    /// The most that can be said of a match.
    certainty: Match,
}

/// The rules of a document.
#[derive(Default)]
pub(crate) struct Sheet {
    /// Otherwise only the rules that bear on the text are kept.
    keeps_every_rule: bool,
    /// By their selectors' keys.
    rules: HashMap<String, Vec<Rule>>,
    blocks: Vec<Block>,
    selectors: SelectorParser,
    generates_text: bool,
    declaration_count: usize,
    /// Some CSS was too large to be read.
    has_skipped_css: bool,
}

/// The declarations that apply to one element, with the winning ones last.
pub(crate) struct Style {
    pub properties: Vec<Property>,
    /// The same with those of the rules that may or may not match, if there are any.
    pub with_undecided: Option<Vec<Property>>,
    /// The text of a pseudo-element.
    pub content: Option<String>,
    /// All of them as text, if the sheet is for inlining. `!important` is not yet applied.
    pub css: String,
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
        let content = (source.rsplit(';').filter_map(|pair| pair.split_once(':')))
            .find(|pair| pair.0.trim().eq_ignore_ascii_case("content"));
        Self {
            content: content.map(|pair| pair.1.to_owned()),
            declarations: property::parse_block(source),
            variables: variables.collect(),
            source: source.to_owned(),
            uses_variables: css.contains("var("),
        }
    }

    fn affects_text(&self) -> bool {
        !self.declarations.is_empty()
            || !self.variables.is_empty()
            || self.uses_variables
            || self.content.is_some()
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
                self.add_rule(&prelude, block, Match::Yes);
                self.add_nested_rules(&prelude, block);
            }
            rest = remainder;
        }
    }

    /// Few mail programs apply nested rules, and only the innermost and the outermost selector
    /// are tested here. So a match is never certain.
    fn add_nested_rules(&mut self, parent: &str, block: &str) {
        for (before, inner) in block.split('}').filter_map(|piece| piece.rsplit_once('{')) {
            let own = before
                .rsplit([';', '{'])
                .next()
                .unwrap_or_default()
                .trim()
                .to_ascii_lowercase();
            self.has_skipped_css |= parent.len() > MAX_PARENT_SELECTORS;
            if self.has_too_many_rules() {
                return;
            }
            let selectors = match own.strip_prefix('&') {
                Some(rest) => format!(":is({parent}){rest}"),
                None => format!(":is({parent}) {own}"),
            };
            self.add_rule(&selectors, inner, Match::Maybe);
        }
    }

    fn add_rule(&mut self, selectors: &str, block: &str, certainty: Match) {
        let outside_nested_rules = block
            .split_inclusive('}')
            .map(|piece| piece.split('{').next().unwrap_or(piece));
        let block = Block::parse(&Vec::from_iter(outside_nested_rules).join(";"));
        if !(self.keeps_every_rule || block.affects_text()) || self.has_too_many_rules() {
            return;
        }
        for selector in self.selectors.parse(selectors) {
            self.generates_text |= selector.target != Target::Element && block.content.is_some();
            self.rules.entry(selector.key()).or_default().push(Rule {
                specificity: selector.specificity(),
                selector,
                block: self.blocks.len(),
                certainty,
            });
        }
        self.declaration_count += block.source.split(';').count();
        self.blocks.push(block);
    }

    /// Whether rules were dropped for being too many.
    pub fn has_too_many_rules(&self) -> bool {
        self.selectors.has_skipped
            || self.declaration_count > MAX_DECLARATIONS
            || self.has_skipped_css
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether it has a `::before` or an `::after` with `content`.
    pub fn generates_text(&self) -> bool {
        self.generates_text
    }

    /// The names of the attributes that its selectors test.
    pub fn tested_attributes(&self) -> &HashSet<String> {
        &self.selectors.attributes
    }

    /// The style of an element or of its pseudo-element, from this sheet and its own `style`.
    /// Its variables are added to `variables`.
    pub fn cascade(
        &self,
        tag: &Tag,
        node: Option<Node>,
        target: Target,
        variables: &mut Variables,
        budget: &mut Budget,
    ) -> Style {
        let matched = node.map(|node| self.matching_blocks(tag, node, target, budget));
        let inline = match tag.get("style").filter(|_| target == Target::Element) {
            Some(style) if is_too_large(style) => {
                *budget = Budget(0);
                None
            }
            style => style.map(|style| Block::parse(&property::normalise(style))),
        };
        let blocks = matched
            .into_iter()
            .flatten()
            .chain(inline.iter().map(|block| (block, true)));
        for (block, _) in blocks.clone() {
            variables.define(&block.variables, budget);
        }

        let mut declarations = Vec::new();
        let (mut css, mut content) = (String::new(), None);
        for (block, is_certain) in blocks {
            let resolved = (block.uses_variables && budget.spend(block.source.len() / 4))
                .then(|| Block::parse(&variables.resolve(&block.source, budget)));
            let block = resolved.as_ref().unwrap_or(block);
            declarations.extend(
                block
                    .declarations
                    .iter()
                    .map(|one| (one.clone(), is_certain)),
            );
            if is_certain
                && self.keeps_every_rule
                && budget.spend(block.source.len() / 4)
                && css.len() < MAX_INLINED
            {
                css.extend([&block.source, ";"]);
            }
            if let Some(value) = block.content.as_ref().filter(|value| {
                is_certain && target != Target::Element && budget.spend(value.len() / 4)
            }) {
                content = content_text(value, tag, budget);
            }
        }
        declarations.sort_by_key(|&((_, is_important), _)| is_important);
        let properties = |with_undecided: bool| {
            let applied = declarations
                .iter()
                .filter(|(_, is_certain)| *is_certain || with_undecided);
            Vec::from_iter(applied.map(|((property, _), _)| property.clone()))
        };
        let has_undecided = declarations.iter().any(|(_, is_certain)| !is_certain);
        Style {
            properties: properties(false),
            with_undecided: has_undecided.then(|| properties(true)),
            content,
            css,
        }
    }

    /// The blocks of the rules that match, with the winning ones last, and whether that is certain.
    fn matching_blocks(
        &self,
        tag: &Tag,
        node: Node,
        target: Target,
        budget: &mut Budget,
    ) -> Vec<(&Block, bool)> {
        let mut specificities = BTreeMap::new();
        for rule in self.candidates(tag) {
            if budget.0 == 0 {
                break;
            }
            if rule.selector.target != target {
                budget.spend(1);
                continue;
            }
            let block = &self.blocks[rule.block];
            let cost = block.declarations.len() + 4 * block.variables.len();
            let answer = matches(&rule.selector, node, budget).min(rule.certainty);
            if answer != Match::No && budget.spend(cost) {
                let highest = specificities.entry((rule.block, answer)).or_default();
                *highest = rule.specificity.max(*highest);
            }
        }
        let mut matched = Vec::from_iter(specificities);
        matched.sort_by_key(|&(_, specificity)| specificity);
        matched
            .into_iter()
            .map(|((block, answer), _)| (&self.blocks[block], answer == Match::Yes))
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

/// The text that a `content` makes, if it has only strings and `attr()`.
fn content_text(value: &str, tag: &Tag, budget: &mut Budget) -> Option<String> {
    let (mut parser, mut text) = (Parser::new(value), String::new());
    while budget.0 > 0
        && let Ok(token) = parser.next().cloned()
    {
        let piece: &str = match &token {
            Token::QuotedString(string) => string,
            Token::Function(name) if name.eq_ignore_ascii_case("attr") => {
                let name = parser
                    .parse_nested_block::<_, _, ()>(|inside| Ok(inside.expect_ident_cloned()?));
                tag.get(&name.ok()?.to_ascii_lowercase())
                    .unwrap_or_default()
            }
            Token::Delim('!' | '/') => break,
            _ => return None,
        };
        if budget.spend_on_output(1 + piece.len()) {
            text.push_str(piece);
        }
    }
    Some(text)
}

fn is_too_large(css: &str) -> bool {
    css.len() > MAX_CSS || css.matches(';').count() > MAX_DECLARATIONS
}

/// What stands before and after the bracket that closes one which is open.
pub(super) fn split_at_closing(text: &str, opening: char, closing: char) -> (&str, &str) {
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
