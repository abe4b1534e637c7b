//! Data styles, in the notation of Excel's format codes.

use crate::xml::Element;

const MAX_DIGITS: usize = 30;

pub fn code(style: &Element) -> String {
    let is_duration = style.flag("truncate-on-overflow") == Some(false);
    let pieces = style
        .children()
        .take(MAX_DIGITS)
        .map(|piece| match piece.name() {
            "number" => number(piece),
            "scientific-number" | "fraction" => "General".into(),
            "text" if style.name() == "percentage-style" => quoted(piece).replace('%', "\"%\""),
            "text" | "currency-symbol" => quoted(piece),
            "text-content" => "@".into(),
            "year" => "y".into(),
            "month" => "m".into(),
            // The whole date tells the week and the quarter.
            "day" | "day-of-week" | "week-of-year" | "quarter" => "d".into(),
            "hours" | "minutes" => if is_duration { "[h]" } else { "h" }.into(),
            "seconds" => {
                let unit = if is_duration { "[s]" } else { "s" };
                let places = count(piece, "decimal-places").unwrap_or(0);
                format!("{unit}.{}", "0".repeat(places))
            }
            _ => String::new(),
        });
    pieces.collect()
}

fn count(piece: &Element, attribute: &str) -> Option<usize> {
    Some(piece.number::<usize>(attribute)?.min(MAX_DIGITS))
}

fn quoted(piece: &Element) -> String {
    let text = String::from_iter(piece.text().chars().take(MAX_DIGITS));
    format!("\"{}\"", text.replace('"', r#""\"""#))
}

fn number(piece: &Element) -> String {
    let zeros = count(piece, "min-integer-digits").unwrap_or(0) as i8;
    let places = count(piece, "decimal-places");
    // Each comma divides by a thousand.
    let factor: f64 = piece.number("display-factor").unwrap_or(1.0);
    let commas = ",".repeat(((factor.log10() / 3.0).round() as usize).min(MAX_DIGITS));
    // A text's position counts leftwards from the decimal point.
    let texts = piece.all("embedded-text").take(MAX_DIGITS);
    let texts = Vec::from_iter(
        texts.filter_map(|text| Some((text.number::<i8>("position")?, quoted(text)))),
    );
    if places.is_none() && zeros < 2 && texts.is_empty() {
        return format!("General{commas}");
    }
    let first = texts.iter().map(|text| text.0).fold(zeros, i8::max);
    let last = places
        .filter(|&places| places > 0)
        .map_or(0, |places| -1 - places as i8);
    let mut code = String::new();
    for position in (last..=first).rev() {
        code.push(match position {
            -1 => '.',
            _ if position < zeros => '0',
            _ => '#',
        });
        if position == 0 {
            code.push_str(&commas);
        }
        code.extend(
            texts
                .iter()
                .filter(|text| text.0 == position)
                .map(|text| &*text.1),
        );
    }
    code
}
