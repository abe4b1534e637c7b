//! A manual page: what clap_mangen says of a command, and prose around it.

use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// One of clap_mangen's `render_*_section` methods.
pub type Render = fn(&Man, &mut dyn std::io::Write) -> std::io::Result<()>;

/// Marks where a long word may be broken. The roff crate has no way to say that.
const BREAK: &str = "\u{200b}";

/// A page that is being written.
pub struct Page {
    path: String,
    source: String,
}

impl Page {
    /// Begins a page with its title and its NAME section.
    pub fn new(name: &str, section: u8, summary: &str) -> Self {
        let (title, version) = (name.to_uppercase(), format!("Orga {}", orga_api::VERSION));
        let mut roff = Roff::new();
        // The date is empty, so that a build can be reproduced.
        roff.control(
            "TH",
            [
                &title,
                &section.to_string(),
                r#""""#,
                &version,
                "Orga Manual",
            ],
        );
        // No hyphenation and no justification, which would distort flags.
        roff.control("nh", []).control("ad", ["l"]);
        roff.control("SH", ["NAME"]);
        roff.text([roman(format!("{name} - {}", summary.trim_end_matches('.')))]);
        Self {
            path: format!("man/man{section}/{name}.{section}"),
            source: roff.render(),
        }
    }

    /// Its path below `share`, and its content.
    pub fn into_file(self) -> (String, String) {
        (self.path, self.source.replace(BREAK, r"\:"))
    }

    /// Adds a section of clap_mangen's without its heading, so that it can stand below ours.
    pub fn generated(&mut self, man: &Man, render: Render) {
        let mut roff = Vec::new();
        render(man, &mut roff).expect("writing to memory cannot fail");
        self.control("PP", []);
        let roff = String::from_utf8_lossy(&roff);
        let lines = roff.lines().skip_while(|line| !line.starts_with(".SH "));
        self.source
            .extend(lines.skip(1).flat_map(|line| [line, "\n"]));
    }

    pub fn section(&mut self, title: &str) {
        self.control("SH", [&title.to_uppercase()]);
    }

    pub fn subsection(&mut self, title: &str) {
        self.control("SS", [title]);
    }

    /// Here and below, what is between backticks is set in bold.
    pub fn paragraph(&mut self, text: &str) {
        self.control("PP", []);
        self.text(text);
    }

    pub fn bullet(&mut self, text: &str) {
        self.control("IP", [r"\(bu", "2"]);
        self.text(text);
    }

    pub fn term(&mut self, term: &str, meaning: &str) {
        self.control("TP", []);
        self.text(term);
        self.text(meaning);
    }

    /// Lines that are kept as they are.
    pub fn example(&mut self, lines: &str) {
        let mut roff = Roff::new();
        roff.control("PP", [])
            .control("RS", ["4"])
            .control("nf", []);
        roff.text([roman(lines.trim_end())]);
        self.add(roff.control("fi", []).control("RE", []));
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
        self.control("TP", []);
        let mut cells = headings.iter().zip(cells);
        self.text(cells.next().map_or("", |(_, term)| term));
        let mut cells: Vec<_> = cells.filter(|(_, cell)| !cell.is_empty()).collect();
        cells.sort_by_key(|(heading, _)| !heading.is_empty());
        for (index, (heading, cell)) in cells.into_iter().enumerate() {
            if index > 0 {
                self.control("br", []);
            }
            match heading.as_str() {
                "" => self.text(cell),
                _ => self.text(&format!("{heading}: {cell}")),
            }
        }
    }

    fn control<const N: usize>(&mut self, name: &str, arguments: [&str; N]) {
        self.add(Roff::new().control(name, arguments));
    }

    fn text(&mut self, text: &str) {
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let pieces = text.split('`').enumerate();
        let pieces = pieces.map(|(index, piece)| match index % 2 {
            0 => roman(piece),
            // A test's name can be longer than a line.
            _ if piece.len() > 40 => bold(piece.replace('_', &format!("_{BREAK}"))),
            _ => bold(piece),
        });
        self.add(Roff::new().text(Vec::from_iter(pieces)));
    }

    fn add(&mut self, roff: &Roff) {
        // Each rendering begins with the same definitions, which the page has already.
        let (rendered, preamble) = (roff.render(), Roff::new().render());
        self.source += rendered.trim_start_matches(&preamble);
    }
}
