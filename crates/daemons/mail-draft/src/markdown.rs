//! Markdown as the HTML of a mail. No I/O.
//!
//! The source goes out too, as the plain text. So the HTML shows every word of it: also markup,
//! URLs, titles, link definitions and surplus cells, which other renderers would hide. It loads
//! nothing, and the only thing to click is a URL that reads as itself.

use std::ops::Range;

use orga_api::{Code, MIB, Result};
use orga_text::escape_invisible_in_lines;
use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::quote::QUOTE_STYLE;

pub(crate) const MAX_HTML: usize = 4 * MIB;
/// Deeper than this, a mail program would push the text out of sight.
const MAX_DEPTH: usize = 20;
const SCHEMES: [&str; 4] = ["https://", "http://", "mailto:", "tel:"];
const CELL_STYLE: &str = "border:1px solid #ccc;padding:4px 8px";

/// A fragment on one line. No URL that has `reserved` in it becomes a link.
pub(crate) fn to_html(source: &str, reserved: &str) -> Result<String> {
    let mut writer = Writer {
        source,
        reserved,
        ..Writer::default()
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        writer.event(event, range);
        if writer.html.len() > MAX_HTML || writer.open.len() > MAX_DEPTH {
            let cause = "body: its Markdown is nested too deeply, or makes too much HTML";
            return Err(Code::TooLarge.because(cause));
        }
    }
    writer.skipped(source.len(), "div");
    Ok(writer.html)
}

/// A link whose text is its target.
pub(crate) fn anchor(url: &str) -> String {
    format!(r#"<a href="{0}">{0}</a>"#, escaped(url))
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    for c in text.chars() {
        match c {
            '&' => html += "&amp;",
            '<' => html += "&lt;",
            '>' => html += "&gt;",
            '"' => html += "&quot;",
            '\n' => html += "<br>",
            // An entity can spell one.
            _ if c.is_control() && c != '\t' => html.push(' '),
            _ => html.push(c),
        }
    }
    html
}

/// An entity can spell a character that nobody would see, so that one is written as its escape.
fn is_entity(source: &str, text: &str) -> bool {
    source.starts_with('&') && source.ends_with(';') && source != text
}

#[derive(Default)]
struct Writer<'a> {
    source: &'a str,
    reserved: &'a str,
    html: String,
    /// Every word of the source before this has been written.
    written: usize,
    /// The open tags, each with its element and where its content begins in `html`.
    open: Vec<(Tag<'a>, String, usize)>,
    /// The cells that the current row has had.
    column: usize,
}

impl<'a> Writer<'a> {
    fn event(&mut self, event: Event<'a>, range: Range<usize>) {
        if !matches!(event, Event::End(_)) {
            self.skipped(range.start, "div");
        }
        let html = match event {
            Event::Start(tag) => return self.start(tag, range),
            Event::End(tag) => return self.end(tag, range),
            Event::Text(text) if is_entity(&self.source[range.clone()], &text) => {
                escaped(&escape_invisible_in_lines(&text))
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => escaped(&text),
            Event::Code(text) => format!("<code>{}</code>", escaped(&text)),
            // In a mail, a line ends where its writer ended it.
            Event::SoftBreak | Event::HardBreak => "<br>".to_owned(),
            Event::Rule => "<hr>".to_owned(),
            _ => escaped(&self.source[range.clone()]),
        };
        self.html += &html;
        self.written = self.written.max(range.end);
    }

    /// Writes what the parser passed over before `end`, unless that is only markup.
    fn skipped(&mut self, end: usize, element: &str) {
        let text = self.source.get(self.written..end).unwrap_or_default();
        if text.contains(|c: char| !c.is_ascii_punctuation() && !c.is_ascii_whitespace()) {
            let text = escaped(text.trim_matches(|c: char| c.is_whitespace() || "`~|".contains(c)));
            self.html += &format!(r#"<{element} style="color:#666">{text}</{element}>"#);
        }
        self.written = self.written.max(end);
    }

    fn start(&mut self, tag: Tag<'a>, range: Range<usize>) {
        let opening = match &tag {
            Tag::Paragraph | Tag::HtmlBlock => "p".to_owned(),
            Tag::Heading { level, .. } => level.to_string(),
            Tag::BlockQuote(_) => format!(r#"blockquote style="{QUOTE_STYLE}""#),
            Tag::CodeBlock(_) => r#"pre style="white-space:pre-wrap""#.to_owned(),
            Tag::List(None) => "ul".to_owned(),
            Tag::List(Some(1)) => "ol".to_owned(),
            Tag::List(Some(first)) => format!(r#"ol start="{first}""#),
            Tag::Item => self.item(range),
            Tag::Table(_) => r#"table style="border-collapse:collapse;margin:1em 0""#.to_owned(),
            Tag::TableHead | Tag::TableRow => {
                self.column = 0;
                "tr".to_owned()
            }
            Tag::TableCell => self.cell(),
            Tag::Emphasis => "em".to_owned(),
            Tag::Strong => "strong".to_owned(),
            Tag::Strikethrough => "s".to_owned(),
            _ => "span".to_owned(),
        };
        self.html += &format!("<{opening}>");
        let element = opening.split(' ').next().unwrap_or_default().to_owned();
        self.open.push((tag, element, self.html.len()));
    }

    /// An item shows the number that it has in the source. Only `1.` over and over counts up.
    fn item(&mut self, range: Range<usize>) -> String {
        let item = self.source[range.clone()].trim_start_matches([' ', '\t', '\n', '>']);
        let rest = item.trim_start_matches(|c: char| c.is_ascii_digit());
        self.written = self.written.max(range.end - rest.len());
        match item[..item.len() - rest.len()].parse::<u64>() {
            Ok(number) if number != 1 => format!(r#"li value="{number}""#),
            _ => "li".to_owned(),
        }
    }

    fn cell(&mut self) -> String {
        let (element, alignment) = match &self.open[..] {
            [.., (Tag::Table(columns), ..), (row, ..)] => {
                let element = if *row == Tag::TableHead { "th" } else { "td" };
                (element, columns.get(self.column))
            }
            _ => ("td", None),
        };
        let side = match alignment {
            Some(Alignment::Right) => "right",
            Some(Alignment::Center) => "center",
            _ => "left",
        };
        self.column += 1;
        format!(r#"{element} style="{CELL_STYLE};text-align:{side}""#)
    }

    fn end(&mut self, end: TagEnd, range: Range<usize>) {
        let Some((tag, element, content)) = self.open.pop() else {
            return;
        };
        if let Tag::Link {
            link_type,
            dest_url,
            title,
            ..
        }
        | Tag::Image {
            link_type,
            dest_url,
            title,
            ..
        } = tag
        {
            // Mail programs make a link of an address by themselves.
            if link_type != LinkType::Email {
                let [url, title] = [dest_url, title].map(|one| escape_invisible_in_lines(&one));
                self.target(&url, &title, content);
            }
            self.written = self.written.max(range.end);
        } else if end == TagEnd::TableRow {
            self.skipped(range.end, "td");
        }
        self.html += &format!("</{element}>");
    }

    /// Writes out where a link or a picture leads, after its label, which begins at `label`.
    fn target(&mut self, url: &str, title: &str, label: usize) {
        let is_link = SCHEMES.iter().any(|scheme| url.starts_with(scheme))
            && !url.contains(|c: char| c.is_whitespace() || c == '\\')
            && !url.contains(self.reserved);
        let mut target = if is_link { anchor(url) } else { escaped(url) };
        if !title.is_empty() {
            target += &format!(" “{}”", escaped(title));
        }
        if self.html.len() == label || self.html[label..] == escaped(url) {
            self.html.replace_range(label.., &target);
        } else if !target.is_empty() {
            self.html += &format!(" ({target})");
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn html(source: &str) -> String {
        to_html(source, "RESERVED").unwrap()
    }

    #[test]
    fn the_usual_markup_is_rendered() {
        assert_eq!(
            html("## Plan\n\n**Yes**, *so* ~~no~~ `a<b`\nRobin\n\n1. One\n1. Two\n7. Seven"),
            "<h2>Plan</h2><p><strong>Yes</strong>, <em>so</em> <s>no</s> <code>a&lt;b</code>\
             <br>Robin</p><ol><li>One</li><li>Two</li><li value=\"7\">Seven</li></ol>"
        );
        let table = html("| a | b |\n|---|--:|\n| 1 | 2 |");
        assert!(table.contains("left\">a</th>") && table.contains("right\">2</td>"));
    }

    #[test]
    fn only_a_url_that_reads_as_itself_is_a_link() {
        let link = anchor("https://a.example/?x&y");
        for (source, expected) in [
            ("[here](https://a.example/?x&y)", format!("here ({link})")),
            ("![logo](https://a.example/?x&y)", format!("logo ({link})")),
            ("<https://a.example/?x&y>", link.clone()),
            ("[a](javascript:b)", "a (javascript:b)".to_owned()),
            ("[a](http://b/RESERVED)", "a (http://b/RESERVED)".to_owned()),
        ] {
            assert_eq!(html(source), format!("<p><span>{expected}</span></p>"));
        }
    }

    #[test]
    fn nothing_of_the_source_is_hidden() {
        for source in [
            "<!-- 4711 -->",
            "a <img src=4711> b",
            "[a](b \"4711\")",
            "[unused]: https://a.example/4711\n\nHi",
            "[a]\n\n[a]: b\n[a]: 4711",
            "[a][4711]\n\n[4711]: b",
            "- [a]: 4711\n  b",
            "```4711\ncode\n```",
            "```4711\n```",
            "| a |\n|---|\n| b | 4711 |",
            "1. a\n4711. b",
        ] {
            let html = html(source);
            assert!(
                html.contains("4711") && !html.contains("<img") && !html.contains("<!"),
                "{html}"
            );
        }
        assert_eq!(
            to_html(&">".repeat(99), "R").unwrap_err().code,
            Code::TooLarge
        );
    }

    #[test]
    fn an_entity_spells_nothing_invisible() {
        assert_eq!(html("a&#xE0041;&amp;&euro;"), r"<p>a\u{e0041}&amp;€</p>");
        assert_eq!(
            html("[a](http://b/&#x202e; '&#x200b;')"),
            r"<p><span>a (http://b/\u{202e} “\u{200b}”)</span></p>"
        );
    }

    proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn any_source_gives_one_line_with_all_its_words(
            source in r#"(Q|\n|\n\n|\t| |\|-\||\[x\]: |\]\(|```|1\. |- |> |[\[\]()<>|*_"!#\\]){0,30}"#,
        ) {
            if let Ok(html) = to_html(&source, "R") {
                prop_assert!(!html.contains('\n'));
                prop_assert!(html.contains('Q') == source.contains('Q'), "{}", html);
            }
        }
    }
}
