//! Assembles html5gum's events into tags, text and comments.
//!
//! Its default emitter would keep every attribute of a tag, however many there are.

use std::rc::Rc;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

/// After this many attributes of a tag, only the [`ESSENTIAL`] ones are kept.
const MAX_ATTRIBUTES: usize = 256;
/// Those that can hide an element or make it a link.
const ESSENTIAL: [&str; 5] = ["style", "class", "id", "hidden", "href"];

/// A start tag. Its name and those of its attributes are in lower case.
#[derive(Default)]
pub(crate) struct Tag {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub closes_itself: bool,
    /// It only keeps a place in the tree, and need not be copied.
    pub is_implied: bool,
}

impl Tag {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    pub fn implied(name: &str) -> Self {
        Self {
            is_implied: true,
            ..Self::named(name)
        }
    }

    /// The integer that an attribute starts with.
    pub fn integer(&self, name: &str) -> Option<i32> {
        let value = self.get(name)?.trim_start();
        let rest = value
            .trim_start_matches(['-', '+'])
            .trim_start_matches(|c: char| c.is_ascii_digit());
        value[..value.len() - rest.len()].parse().ok()
    }

    /// The value of the first attribute called `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|pair| pair.0 == name);
        found.map(|pair| pair.1.as_str())
    }

    /// How the content is read, if it is text up to the end tag whatever it looks like.
    fn raw_state(&self) -> Option<State> {
        match self.name.as_str() {
            "style" => Some(State::RawText),
            _ if self.closes_itself => None,
            "script" => Some(State::ScriptData),
            "iframe" | "noembed" | "noframes" | "textarea" | "title" | "xmp" => Some(State::RcData),
            _ => None,
        }
    }
}

pub(crate) enum Token {
    Text(String),
    Start(Rc<Tag>),
    End(String),
    /// A comment, a doctype or a processing instruction.
    Comment(String),
    /// An element such as `style` or `script`, and its content.
    Raw(Rc<Tag>, String),
}

/// The tokens of `source`, with character references replaced.
pub(crate) fn tokens(source: &str) -> impl Iterator<Item = Token> {
    let mut assembler = Assembler::default();
    let emitter = CallbackEmitter::new(move |event: CallbackEvent<'_>, span: Span<usize>| {
        assembler.token(event, source.get(span.start..span.end).unwrap_or_default())
    });
    let mut tokenizer = Tokenizer::new_with_emitter(source, emitter);
    std::iter::from_fn(move || {
        let Ok(token) = tokenizer.next()?;
        let Token::Start(tag) = &token else {
            return Some(token);
        };
        let Some(state) = tag.raw_state() else {
            return Some(token);
        };
        tokenizer.set_state(state);
        let content = tokenizer.by_ref().map_while(|token| match token {
            Ok(Token::Text(text)) => Some(text),
            _ => None,
        });
        Some(Token::Raw(tag.clone(), content.collect()))
    })
}

#[derive(Default)]
struct Assembler {
    /// The start tag that is being read. End tags can have attributes too, which are ignored.
    tag: Option<Tag>,
    /// The attribute that was named last is kept.
    awaits_value: bool,
}

impl Assembler {
    /// The token that `event` completes, if any. `written` is the event's source.
    fn token(&mut self, event: CallbackEvent<'_>, written: &str) -> Option<Token> {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match event {
            CallbackEvent::OpenStartTag { name } => self.tag = Some(Tag::named(&text(name))),
            CallbackEvent::AttributeName { name } => {
                let (tag, name) = (self.tag.as_mut()?, text(name));
                self.awaits_value = tag.attributes.len() < MAX_ATTRIBUTES
                    || (ESSENTIAL.contains(&name.as_str()) && tag.get(&name).is_none());
                if self.awaits_value {
                    tag.attributes.push((name, String::new()));
                }
            }
            CallbackEvent::AttributeValue { value } if self.awaits_value => {
                self.tag.as_mut()?.attributes.last_mut()?.1 = text(value);
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let mut tag = self.tag.take()?;
                tag.closes_itself = self_closing;
                return Some(Token::Start(Rc::new(tag)));
            }
            CallbackEvent::EndTag { name } => return Some(Token::End(text(name))),
            CallbackEvent::String { value } => return Some(Token::Text(text(value))),
            CallbackEvent::Comment { value } => return Some(Token::Comment(text(value))),
            CallbackEvent::Doctype { .. } | CallbackEvent::ProcessingInstruction { .. } => {
                return Some(Token::Comment(written.trim_start_matches('<').to_owned()));
            }
            CallbackEvent::AttributeValue { .. } | CallbackEvent::Error(_) => {}
        }
        None
    }
}
