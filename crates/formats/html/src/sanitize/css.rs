//! The CSS declarations that are kept.

use cssparser::{Delimiter, ParseError, Parser, ToCss, Token};

use super::urls::Pictures;
use super::{listed, urls};

/// Each stands for its longhands too: `border` allows `border-top-color`.
const PROPERTIES: &str = "align background border box-sizing caption-side clear color column \
    direction display empty-cells flex float font gap height justify letter-spacing line-height \
    list-style margin max-height max-width min-height min-width object-fit opacity overflow \
    padding table-layout text-align text-decoration text-indent text-transform unicode-bidi \
    vertical-align white-space width word";
const FUNCTIONS: &str = "hsl hsla linear-gradient radial-gradient rgb rgba url";

/// The allowed declarations of `css`, with the `!important` ones last and no longer marked.
pub(super) fn allowed(css: &str, pictures: &mut Pictures) -> String {
    let (mut normal, mut important) = (String::new(), String::new());
    for (name, value) in declarations(css).filter_map(|pair| pair.split_once(':')) {
        let name = name.trim().to_ascii_lowercase();
        let (value, kept) = match value.rsplit_once('!') {
            Some((value, mark)) if mark.trim().eq_ignore_ascii_case("important") => {
                (value.trim(), &mut important)
            }
            _ => (value.trim(), &mut normal),
        };
        let mut of_value = Pictures::new(pictures.locations.clone());
        if is_allowed(&name, value)
            && let Ok(value) = rewrite(&mut Parser::new(value), &mut of_value)
        {
            kept.extend([&name, ":", &value, ";"]);
            pictures.content_ids.extend(of_value.content_ids);
        }
    }
    (normal + &important).trim_end_matches(';').to_owned()
}

/// Splits `css` at each `;` that is outside strings and brackets. A `data:` URL has one inside.
fn declarations(css: &str) -> impl Iterator<Item = &str> {
    let mut parser = Parser::new(css);
    std::iter::from_fn(move || {
        if parser.is_exhausted() {
            return None;
        }
        let source = parser.parse_until_after(Delimiter::Semicolon, |declaration| {
            let start = declaration.position();
            while declaration.next().is_ok() {}
            Ok::<_, ParseError<()>>(declaration.slice_from(start))
        });
        source.ok()
    })
}

fn is_allowed(name: &str, value: &str) -> bool {
    let is_listed = PROPERTIES.split(' ').any(|property| {
        name.strip_prefix(property)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    });
    let is_well_formed = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'-'));
    // A negative margin pulls an element over what stands before it.
    let overlaps = name.starts_with("margin") && value.contains('-');
    // The element is seen, so a later declaration overrides this one.
    let is_overridden = name == "display" && value.eq_ignore_ascii_case("none");
    is_listed && is_well_formed && !value.is_empty() && !overlaps && !is_overridden
}

/// Writes a value anew from its tokens. Fails on any token or function that is not allowed.
fn rewrite(parser: &mut Parser, pictures: &mut Pictures) -> Result<String, ParseError<()>> {
    let mut value = String::new();
    while !parser.is_exhausted() {
        let start = parser.position();
        match parser.next_including_whitespace_and_comments()?.clone() {
            Token::WhiteSpace(_) => value.push(' '),
            Token::UnquotedUrl(url) => value.push_str(&picture(&url, pictures)?),
            Token::Function(name) if name.eq_ignore_ascii_case("url") => {
                let url = parser.parse_nested_block(|inside| Ok(inside.expect_string_cloned()?))?;
                value.push_str(&picture(&url, pictures)?);
            }
            Token::Function(name) => {
                let name = listed(FUNCTIONS, &name).ok_or(ParseError::custom(()))?;
                let arguments = parser.parse_nested_block(|inside| rewrite(inside, pictures))?;
                value.extend([name, "(", &arguments, ")"]);
            }
            string @ Token::QuotedString(_) => value.push_str(&string.to_css_string()),
            Token::Ident(_)
            | Token::Hash(_)
            | Token::IDHash(_)
            | Token::Number { .. }
            | Token::Percentage { .. }
            | Token::Dimension { .. }
            | Token::Comma
            | Token::Delim('/')
                if !parser.slice_from(start).contains('\\') =>
            {
                value.push_str(parser.slice_from(start));
            }
            _ => return Err(ParseError::custom(())),
        }
    }
    Ok(value)
}

fn picture(url: &str, pictures: &mut Pictures) -> Result<String, ParseError<()>> {
    let url = urls::picture(url, pictures).ok_or(ParseError::custom(()))?;
    Ok(Token::UnquotedUrl(url.into()).to_css_string())
}
