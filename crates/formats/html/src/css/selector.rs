//! The syntax of selectors.

use std::collections::HashSet;

use cssparser::{ParseError, Parser, Token, parse_nth};

/// The most selectors in a document, counting only those of rules that matter.
const MAX_SELECTORS: usize = 10_000;
/// The most tokens in a selector, and the deepest nesting of `:not` and its kin. Both recurse.
const MAX_TOKENS: usize = 256;
const MAX_NESTING: usize = 8;
/// Pseudo-classes that can hold in a browser, and that are not worked out here. Any other that is
/// not known is a state such as `:hover`, or a mistake, and never holds.
const UNDECIDED: &str = "default defined dir enabled in-range indeterminate invalid optional \
    out-of-range placeholder-shown read-only read-write valid";

/// One condition on an element.
pub(super) enum Test {
    Name(String),
    /// An attribute, the first character of the operator, and the value.
    Attribute(String, Option<char>, String),
    /// Its number among its siblings is `step * n + offset`, for some `n` from 0.
    Nth {
        step: i32,
        offset: i32,
        is_from_end: bool,
        is_by_type: bool,
    },
    Empty,
    Language(String),
    Not(Vec<Selector>),
    Is(Vec<Selector>),
    /// As `Is`, with no specificity.
    Where(Vec<Selector>),
    Has(Vec<Selector>),
    /// It is the element whose `:has` is being answered.
    Anchor,
    Undecided,
    Never,
}

/// The conditions on one element, and the combinator that leads to it from the compound before.
#[derive(Default)]
pub(super) struct Compound {
    pub tests: Vec<Test>,
    pub combinator: Option<char>,
}

/// What a selector styles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Element,
    Before,
    After,
}

pub(super) struct Selector {
    pub compounds: Vec<Compound>,
    pub target: Target,
}

/// Parses selectors, and notes what they need.
#[derive(Default)]
pub(super) struct SelectorParser {
    /// The attributes that they test.
    pub attributes: HashSet<String>,
    /// How many were read, with the nested ones.
    count: usize,
    /// One was past a limit, and was not read.
    pub has_skipped: bool,
    tokens: usize,
}

type Parsed<T> = Result<T, ParseError<()>>;

impl SelectorParser {
    /// The valid selectors of a list in lower case.
    pub fn parse(&mut self, list: &str) -> Vec<Selector> {
        self.list(&mut Parser::new(list), 0, false)
    }

    fn list(&mut self, input: &mut Parser, depth: usize, is_relative: bool) -> Vec<Selector> {
        input.parse_comma_separated_ignoring_errors(|input| {
            if depth == 0 {
                self.tokens = 0;
            }
            self.count += 1;
            self.selector(input, depth, is_relative)
        })
    }

    fn selector(
        &mut self,
        input: &mut Parser,
        depth: usize,
        is_relative: bool,
    ) -> Parsed<Selector> {
        let mut compounds = vec![Compound {
            tests: Vec::from_iter(is_relative.then_some(Test::Anchor)),
            combinator: None,
        }];
        let mut target = Target::Element;
        let mut combinator = is_relative.then_some(' ');
        input.skip_whitespace();
        if input.is_exhausted() {
            return Err(ParseError::custom(()));
        }
        while let Ok(token) = input.next_including_whitespace().cloned() {
            self.tokens += 1;
            if self.tokens > MAX_TOKENS || depth > MAX_NESTING || self.count > MAX_SELECTORS {
                self.has_skipped = true;
                return Err(ParseError::custom(()));
            }
            let tests = match token {
                Token::WhiteSpace(_) => {
                    combinator.get_or_insert(' ');
                    continue;
                }
                Token::Delim(sign @ ('>' | '+' | '~')) => {
                    combinator = Some(sign);
                    continue;
                }
                Token::Delim('*') => Vec::new(),
                Token::Ident(name) => vec![Test::Name(name.to_string())],
                Token::IDHash(id) => vec![self.attribute("id", Some('='), &id)],
                Token::Delim('.') => {
                    vec![self.attribute("class", Some('~'), input.expect_ident()?)]
                }
                Token::SquareBracketBlock => {
                    vec![input.parse_nested_block(|inside| self.in_brackets(inside))?]
                }
                Token::Colon => self.pseudo(input, depth, &mut target)?,
                _ => return Err(ParseError::custom(())),
            };
            match (combinator.take(), compounds.last_mut()) {
                (None, Some(last)) => last.tests.extend(tests),
                (combinator, _) => compounds.push(Compound { tests, combinator }),
            }
        }
        Ok(Selector { compounds, target })
    }

    fn attribute(&mut self, name: &str, operator: Option<char>, value: &str) -> Test {
        self.attributes.insert(name.to_owned());
        Test::Attribute(name.to_owned(), operator, value.to_owned())
    }

    fn in_brackets(&mut self, input: &mut Parser) -> Parsed<Test> {
        let name = input.expect_ident_cloned()?;
        let operator = match input.next() {
            Err(_) => return Ok(self.attribute(&name, None, "")),
            Ok(Token::Delim('=')) => '=',
            Ok(Token::IncludeMatch) => '~',
            Ok(Token::SubstringMatch) => '*',
            Ok(Token::SuffixMatch) => '$',
            Ok(Token::PrefixMatch | Token::DashMatch) => '^',
            Ok(_) => return Err(ParseError::custom(())),
        };
        let test = self.attribute(&name, Some(operator), input.expect_ident_or_string()?);
        // Letter case is always ignored, so a flag for it is too.
        skip_rest(input);
        Ok(test)
    }

    /// Reads a pseudo-class or a pseudo-element from after its first colon.
    fn pseudo(
        &mut self,
        input: &mut Parser,
        depth: usize,
        target: &mut Target,
    ) -> Parsed<Vec<Test>> {
        let _ = input.try_parse(Parser::expect_colon);
        let name = match input.next_including_whitespace()?.clone() {
            Token::Ident(name) => name,
            Token::Function(name) => {
                let test =
                    input.parse_nested_block(|inside| self.function(&name, inside, depth + 1));
                return Ok(vec![test?]);
            }
            _ => return Err(ParseError::custom(())),
        };
        let outermost = |is_from_end| nth((0, 1), is_from_end, name.ends_with("type"));
        Ok(vec![match &*name {
            "before" | "after" => {
                *target = if &*name == "before" {
                    Target::Before
                } else {
                    Target::After
                };
                return Ok(Vec::new());
            }
            "only-child" | "only-of-type" => return Ok(vec![outermost(false), outermost(true)]),
            "first-child" | "first-of-type" => outermost(false),
            "last-child" | "last-of-type" => outermost(true),
            "empty" => Test::Empty,
            "root" | "scope" => Test::Name("html".to_owned()),
            "link" | "any-link" => self.attribute("href", None, ""),
            "checked" | "disabled" | "open" | "required" => self.attribute(&name, None, ""),
            // Where a line ends depends on the window.
            "first-line" => Test::Undecided,
            name => unknown(name),
        }])
    }

    fn function(&mut self, name: &str, input: &mut Parser, depth: usize) -> Parsed<Test> {
        let test = match name {
            "not" => Test::Not(self.list(input, depth, false)),
            "is" | "matches" | "-webkit-any" => Test::Is(self.list(input, depth, false)),
            "where" => Test::Where(self.list(input, depth, false)),
            "has" => Test::Has(self.list(input, depth, true)),
            "lang" => {
                self.attributes.insert("lang".to_owned());
                Test::Language(input.expect_ident_or_string()?.to_string())
            }
            "nth-child" | "nth-last-child" | "nth-of-type" | "nth-last-of-type" => nth(
                parse_nth(input)?,
                name.contains("last"),
                name.ends_with("type"),
            ),
            _ => {
                skip_rest(input);
                unknown(name)
            }
        };
        // There is more in `:nth-child(2 of .a)`, and in `:lang(de, fr)`.
        let is_whole = input.is_exhausted();
        skip_rest(input);
        Ok(if is_whole { test } else { Test::Undecided })
    }
}

fn nth((step, offset): (i32, i32), is_from_end: bool, is_by_type: bool) -> Test {
    Test::Nth {
        step,
        offset,
        is_from_end,
        is_by_type,
    }
}

fn unknown(pseudo_class: &str) -> Test {
    match UNDECIDED.split(' ').any(|name| name == pseudo_class) {
        true => Test::Undecided,
        false => Test::Never,
    }
}

fn skip_rest(input: &mut Parser) {
    while input.next().is_ok() {}
}

impl Selector {
    /// The `#id`, `.class` or name that an element must have, or else the empty key.
    pub fn key(&self) -> String {
        let tests = self
            .compounds
            .last()
            .into_iter()
            .flat_map(|last| &last.tests);
        tests.rev().find_map(Test::key).unwrap_or_default()
    }

    pub fn specificity(&self) -> u32 {
        let tests = self.compounds.iter().flat_map(|compound| &compound.tests);
        tests.map(Test::specificity).sum()
    }
}

impl Test {
    fn key(&self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name.clone()),
            Self::Attribute(name, Some('~'), class) if name == "class" => Some(format!(".{class}")),
            Self::Attribute(name, Some('='), id) if name == "id" => Some(format!("#{id}")),
            _ => None,
        }
    }

    fn specificity(&self) -> u32 {
        match self {
            Self::Anchor | Self::Where(_) => 0,
            Self::Name(_) => 1,
            Self::Attribute(name, ..) if name == "id" => 10_000,
            Self::Not(list) | Self::Is(list) | Self::Has(list) => {
                list.iter().map(Selector::specificity).max().unwrap_or(0)
            }
            _ => 100,
        }
    }
}
