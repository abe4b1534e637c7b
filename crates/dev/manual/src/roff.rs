//! A manual page in the `man` macros.

use std::fmt::Write;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// A page that is being written.
pub struct Roff {
    name: String,
    section: u8,
    source: String,
}

impl Roff {
    /// Begins a page with its title and its NAME section.
    pub fn new(name: &str, section: u8, summary: &str) -> Self {
        let (title, version) = (escape(&name.to_uppercase()), orga_api::VERSION);
        // No date, so that a build can be reproduced. Flags are neither hyphenated nor stretched.
        let source = format!(
            ".TH {title} {section} \"\" \"Orga {version}\" \"Orga Manual\"\n.nh\n.ad l\n\
             .SH NAME\n{} \\- {}\n",
            escape(name),
            escape(summary.trim_end_matches('.')),
        );
        let name = name.to_owned();
        Self {
            name,
            section,
            source,
        }
    }

    /// Its path below `share`, and its content.
    pub fn into_file(self) -> (String, String) {
        let Self {
            name,
            section,
            source,
        } = self;
        (format!("man/man{section}/{name}.{section}"), source)
    }

    pub fn section(&mut self, title: &str) {
        self.request(&format!("SH \"{}\"", escape(&title.to_uppercase())));
    }

    pub fn subsection(&mut self, title: &str) {
        self.request(&format!("SS \"{}\"", escape(title)));
    }

    /// Here and below, what is between backticks is set in bold.
    pub fn paragraph(&mut self, text: &str) {
        self.request("PP");
        self.text(text);
    }

    pub fn bullet(&mut self, text: &str) {
        self.request("IP \\(bu 2");
        self.text(text);
    }

    pub fn term(&mut self, term: &str, meaning: &str) {
        self.request("TP");
        self.text(term);
        self.text(meaning);
    }

    /// Lines that are kept as they are.
    pub fn example(&mut self, lines: &str) {
        self.request("PP\n.RS 4\n.nf");
        for line in lines.lines() {
            let _ = writeln!(self.source, "\\&{}", escape(line));
        }
        self.request("fi\n.RE");
    }

    /// A page of `docs/`, less its title. A table's rows become terms.
    pub fn markdown(&mut self, page: &str) {
        let (mut text, mut cells, mut headings) = (String::new(), Vec::new(), Vec::new());
        for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
            match event {
                Event::Text(piece) => text += &piece,
                Event::Code(piece) => text += &format!("`{piece}`"),
                Event::SoftBreak => text.push(' '),
                Event::Start(
                    Tag::Heading { .. }
                    | Tag::Paragraph
                    | Tag::Item
                    | Tag::CodeBlock(_)
                    | Tag::TableCell,
                ) => text.clear(),
                Event::End(TagEnd::Heading(HeadingLevel::H1)) => self.section("Description"),
                Event::End(TagEnd::Heading(HeadingLevel::H2)) => self.section(&text),
                Event::End(TagEnd::Heading(_)) => self.subsection(&text),
                Event::End(TagEnd::Paragraph) => self.paragraph(&std::mem::take(&mut text)),
                Event::End(TagEnd::Item) if !text.is_empty() => self.bullet(&text),
                Event::End(TagEnd::CodeBlock) => self.example(&text),
                Event::End(TagEnd::TableCell) => cells.push(text.clone()),
                Event::End(TagEnd::TableHead) => {
                    headings = std::mem::take(&mut cells);
                    self.table_head(&mut headings);
                }
                Event::End(TagEnd::TableRow) => self.row(&headings, &std::mem::take(&mut cells)),
                _ => {}
            }
        }
    }

    /// A sentence in the last heading is about the whole table, and names no column.
    fn table_head(&mut self, headings: &mut [String]) {
        if let Some(title) = headings.first().filter(|title| !title.is_empty()) {
            self.subsection(&title.replace('`', ""));
        }
        if let [_, .., last] = headings
            && last.contains(". ")
        {
            self.paragraph(&std::mem::take(last));
        }
    }

    fn row(&mut self, headings: &[String], cells: &[String]) {
        self.request("TP");
        let mut cells = headings.iter().zip(cells);
        self.text(cells.next().map_or("", |(_, term)| term));
        let mut cells: Vec<_> = cells.filter(|(_, cell)| !cell.is_empty()).collect();
        cells.sort_by_key(|(heading, _)| !heading.is_empty());
        for (index, (heading, cell)) in cells.into_iter().enumerate() {
            if index > 0 {
                self.request("br");
            }
            match heading.as_str() {
                "" => self.text(cell),
                _ => self.text(&format!("{heading}: {cell}")),
            }
        }
    }

    fn request(&mut self, request: &str) {
        let _ = writeln!(self.source, ".{request}");
    }

    fn text(&mut self, text: &str) {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        // A line that began with a dot would be a request.
        self.source += "\\&";
        for (index, piece) in text.split('`').enumerate() {
            match index % 2 {
                0 => self.source += &escape(piece),
                _ => self.source += &bold(piece),
            }
        }
        self.source.push('\n');
    }
}

/// A name that could be longer than a line may be broken after its underscores.
fn bold(text: &str) -> String {
    let underscore = if text.len() > 40 { r"_\:" } else { "_" };
    format!(r"\fB{}\fR", escape(text).replace('_', underscore))
}

/// So that what is copied from the page is what a shell expects, and the source is ASCII.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '\\' => r"\e".to_owned(),
        '-' => r"\-".to_owned(),
        '\'' => r"\(aq".to_owned(),
        '"' => r"\(dq".to_owned(),
        '~' => r"\(ti".to_owned(),
        '^' => r"\(ha".to_owned(),
        _ if letter.is_ascii() => letter.to_string(),
        _ => format!(r"\[u{:04X}]", u32::from(letter)),
    });
    escaped.collect()
}
