//! Writes the equations of documents and slides on one line.
//!
//! A file has only the terms as text. Brackets, roots and bars come from the structures around them.

use crate::look::{Look, Shift};
use crate::xml::Element;

/// The arguments that stand above or below the line.
const SCRIPTS: [&str; 3] = ["sub", "sup", "lim"];

pub enum Piece<'e> {
    Sign(String),
    /// With the look that it has in its structure.
    Argument(&'e Element, Look),
}

/// A fraction, a root, a pair of brackets or the like.
pub struct Structure<'e> {
    /// In the order in which they are read.
    pub pieces: Vec<Piece<'e>>,
    /// What formats the signs.
    pub control: Option<&'e Element>,
}

impl<'e> Structure<'e> {
    /// `None` if the element is no structure.
    pub fn new(element: &'e Element, look: Look) -> Option<Self> {
        let [opening, between, closing] = signs(element)?;
        let mut structure = Self {
            pieces: Vec::new(),
            control: properties(element).and_then(|own| own.child("ctrlPr")),
        };
        let (name, hidden) = (element.name(), hidden_arguments(element));
        structure.sign(&opening);
        for (index, argument) in content(element).enumerate() {
            structure.sign(if index > 0 { &between } else { "" });
            match hidden.contains(&argument.name()) {
                true => (structure.pieces).push(Piece::Argument(argument, look.removed_if(true))),
                false => structure.argument(name, argument, look),
            }
        }
        structure.sign(&closing);
        Some(structure)
    }

    fn sign(&mut self, sign: &str) {
        if !sign.is_empty() {
            self.pieces.push(Piece::Sign(sign.to_owned()));
        }
    }

    fn argument(&mut self, parent: &str, argument: &'e Element, mut look: Look) {
        let shift = match (parent, argument.name()) {
            (_, "sup") | ("limUpp", "lim") => Some(Shift::Raised),
            (_, "sub" | "lim") => Some(Shift::Lowered),
            _ => None,
        };
        // The signs of a script do not nest by themselves.
        let is_nesting =
            shift.is_some() && SCRIPTS.iter().any(|name| argument.find(name).is_some());
        let (before, after) = match (parent, argument.name()) {
            _ if argument.find("t").is_none() => ("", ""),
            _ if is_nesting && shift == Some(Shift::Raised) => ("^(", ")^"),
            _ if is_nesting => ("_(", ")_"),
            ("rad", "deg") => ("[", "]"),
            _ if needs_brackets(parent, argument) => ("(", ")"),
            _ => ("", ""),
        };
        look.script = shift.filter(|_| !is_nesting).or(look.script);
        self.sign(before);
        self.pieces.push(Piece::Argument(argument, look));
        self.sign(after);
    }
}

fn is_properties(element: &Element) -> bool {
    element.name().ends_with("Pr")
}

fn properties(element: &Element) -> Option<&Element> {
    element
        .children()
        .next()
        .filter(|first| is_properties(first))
}

fn content(element: &Element) -> impl Iterator<Item = &Element> {
    element.children().filter(|child| !is_properties(child))
}

/// What stands before, between and after the arguments of a structure.
fn signs(element: &Element) -> Option<[String; 3]> {
    let value = |name| properties(element)?.value(name);
    let sign = |name, usual: &str| match properties(element).and_then(|own| own.child(name)) {
        Some(own) => own.string("val").chars().take(1).collect(),
        None => usual.to_owned(),
    };
    let fixed = match element.name() {
        "d" => {
            return Some([
                sign("begChr", "("),
                sign("sepChr", "|"),
                sign("endChr", ")"),
            ]);
        }
        "nary" => return Some([sign("chr", "∫"), String::new(), String::new()]),
        "acc" => return Some([String::new(), String::new(), sign("chr", "\u{302}")]),
        "bar" if value("pos").as_deref() == Some("top") => ["", "", "\u{305}"],
        "bar" => ["", "", "\u{332}"],
        "f" if value("type").as_deref() == Some("noBar") => ["(", "¦", ")"],
        "f" => ["(", "/", ")"],
        "rad" => ["√", "", ""],
        // On a slide, a whole equation is in an element of the same name as a matrix.
        "m" if element.child("mr").is_some() => ["[", "; ", "]"],
        "mr" => ["", ", ", ""],
        "eqArr" => ["", "; ", ""],
        "oMathPara" => ["", "\n", ""],
        "func" | "limLow" | "limUpp" | "phant" | "sPre" | "sSub" | "sSubSup" | "sSup" => [""; 3],
        _ => return None,
    };
    Some(fixed.map(str::to_owned))
}

/// The names of the arguments that a structure does not show.
fn hidden_arguments(element: &Element) -> Vec<&'static str> {
    let switch = |name| properties(element)?.switch(name);
    let arguments = [
        ("deg", switch("degHide") == Some(true)),
        ("sub", switch("subHide") == Some(true)),
        ("sup", switch("supHide") == Some(true)),
        ("e", switch("show") == Some(false)),
    ];
    Vec::from_iter(
        (arguments.into_iter()).filter_map(|(name, is_hidden)| is_hidden.then_some(name)),
    )
}

/// Whether a reader could not otherwise tell where an argument starts and ends.
fn needs_brackets(parent: &str, argument: &Element) -> bool {
    let is_script = |last: &Element| matches!(last.name(), "sSub" | "sSubSup" | "sSup");
    match (parent, argument.name()) {
        ("func" | "nary" | "rad", "e") => !has_brackets(argument),
        ("acc" | "bar" | "f", _) => !has_brackets(argument) && !is_one_term(argument),
        ("sSub" | "sSubSup" | "sSup", "e") => content(argument).last().is_some_and(is_script),
        _ => false,
    }
}

fn has_brackets(argument: &Element) -> bool {
    let is_round = |[opening, _, closing]: [String; 3]| opening == "(" && closing == ")";
    content(argument).count() == 1 && content(argument).filter_map(signs).any(is_round)
}

/// Whether it is one number or one character.
fn is_one_term(argument: &Element) -> bool {
    if content(argument).any(|child| child.name() != "r") {
        return false;
    }
    let text = String::from_iter(argument.outermost("t").iter().map(|text| text.text()));
    text.chars().count() == 1 || text.chars().all(|c| c.is_ascii_digit() || c == '.')
}
