//! The review of an HTML part: all of its text, and every URL in it.
//!
//! The screen's renderer is of no use here. It leaves out what a reader would not see, and an owner
//! approves all that goes out.

use html5gum::{StartTag, Token, Tokenizer};
use orga_api::outbox::{ReviewedHtml, ReviewedLink};
use orga_text::{escape_invisible, escape_invisible_in_lines};

/// Elements that start a new line.
const BLOCKS: [&str; 18] = [
    "blockquote",
    "br",
    "dd",
    "div",
    "dt",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "li",
    "p",
    "pre",
    "table",
    "tr",
    "ul",
];
/// Attributes with a URL that a mail app loads by itself.
const LOADED: [&str; 5] = ["src", "srcset", "background", "poster", "data"];

pub(crate) fn review(source: &str) -> ReviewedHtml {
    let mut reader = Reader::default();
    for token in Tokenizer::new(source).flatten() {
        match token {
            Token::StartTag(tag) => reader.open(&tag),
            Token::EndTag(tag) => reader.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => reader.add(&String::from_utf8_lossy(&text)),
            Token::Comment(text) => {
                reader.add(&format!("[comment: {}]", String::from_utf8_lossy(&text)));
            }
            Token::ProcessingInstruction(instruction) => {
                let [target, data] = [&instruction.target, &instruction.data]
                    .map(|text| String::from_utf8_lossy(text));
                reader.add(&format!("[comment: {target} {data}]"));
            }
            Token::Doctype(_) | Token::Error(_) => {}
        }
    }
    reader.finish()
}

#[derive(Default)]
struct Reader {
    lines: Vec<String>,
    line: String,
    links: Vec<ReviewedLink>,
    is_in_link: bool,
    remote: Vec<String>,
}

impl Reader {
    fn open(&mut self, tag: &StartTag<()>) {
        self.close(&String::from_utf8_lossy(&tag.name));
        for (name, value) in &tag.attributes {
            let (name, value) = (
                String::from_utf8_lossy(name),
                String::from_utf8_lossy(value),
            );
            match &*name {
                "href" => {
                    self.is_in_link = true;
                    self.links.push(ReviewedLink {
                        text: String::new(),
                        url: escape_invisible(&value),
                    });
                }
                "alt" | "title" if !value.is_empty() => self.add(&format!("[{name}: {value}]")),
                // A style can load a picture only through a function such as `url()`, whose name may
                // be written with escapes.
                "style" if value.to_ascii_lowercase().contains("url(") || value.contains('\\') => {
                    self.remote.push(escape_invisible(&value));
                }
                name if LOADED.contains(&name) && !value.starts_with("cid:") => {
                    self.remote.push(escape_invisible(&value));
                }
                _ => {}
            }
        }
    }

    fn close(&mut self, element: &str) {
        match element {
            "a" => self.is_in_link = false,
            "td" | "th" => self.add(" "),
            _ if BLOCKS.contains(&element) => self.end_line(),
            _ => {}
        }
    }

    fn add(&mut self, text: &str) {
        self.line.push_str(text);
        if let Some(link) = self.links.last_mut().filter(|_| self.is_in_link) {
            link.text.push_str(text);
        }
    }

    fn end_line(&mut self) {
        let line = collapse_spaces(&std::mem::take(&mut self.line));
        if !line.is_empty() {
            self.lines.push(line);
        }
    }

    fn finish(mut self) -> ReviewedHtml {
        self.end_line();
        for link in &mut self.links {
            link.text = escape_invisible(&collapse_spaces(&link.text));
        }
        ReviewedHtml {
            text: escape_invisible_in_lines(&self.lines.join("\n")),
            links: self.links,
            remote_pictures: self.remote,
        }
    }
}

fn collapse_spaces(text: &str) -> String {
    Vec::from_iter(text.split_ascii_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_text_and_every_url_are_shown() {
        let html = review(
            "<p>Pay\n <A HREF='https://a.example/?x=1&amp;y'>at <b>b.example</b></A> now\u{202e}</p>\
             <div style='display:none'>Quiet</div><!--Note--><img src=cid:1 alt=Logo>\
             <img src=https://c.example/p.png><td style='background:URL(//d.example)'>",
        );
        assert_eq!(
            html.text,
            "Pay at b.example now\\u{202e}\nQuiet\n[comment: Note][alt: Logo]"
        );
        let [link] = &html.links[..] else { panic!() };
        assert_eq!(
            [&link.text, &link.url],
            ["at b.example", "https://a.example/?x=1&y"]
        );
        assert_eq!(
            html.remote_pictures,
            ["https://c.example/p.png", "background:URL(//d.example)"]
        );
    }
}
