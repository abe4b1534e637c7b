//! Splits a file into the values that a link cannot reach across.

/// The properties of iCalendar and vCard whose value is a list.
const LISTS: &[&str] = &["ADR", "CATEGORIES", "N", "NICKNAME", "ORG", "RESOURCES"];
/// So many lines are looked at to find a table's separator.
const SAMPLE_LINES: usize = 20;

/// How a text is structured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// Also JSON, XML and Markdown, whose delimiters end a link anywhere.
    Prose,
    /// CSV, with this separator.
    Table(char),
    /// Unfolded iCalendar or vCard.
    ContentLines,
}

impl Syntax {
    /// The syntax of a CSV file: its separator is the one that most of its first lines have.
    pub fn of_table(text: &str) -> Self {
        let lines_with = |separator: &char| {
            let has = |line: &&str| {
                line.split('"')
                    .step_by(2)
                    .any(|bare| bare.contains(*separator))
            };
            text.lines().take(SAMPLE_LINES).filter(has).count()
        };
        // The last wins a tie, since a table with semicolons has commas in its numbers.
        let separator = [',', ';', '|', '\t'].into_iter().max_by_key(lines_with);
        separator
            .filter(|one| lines_with(one) > 0)
            .map_or(Self::Prose, Self::Table)
    }

    /// Calls `visit` with each value of `text` in turn, and the separator that ends it.
    pub(super) fn split(self, text: &str, mut visit: impl FnMut(&str)) {
        match self {
            Self::Prose => visit(text),
            Self::Table(separator) => {
                let mut rest = text;
                while !rest.is_empty() {
                    let (cell, after) = rest.split_at(cell_length(rest, separator));
                    visit(cell);
                    rest = after;
                }
            }
            Self::ContentLines => {
                for line in text.split_inclusive('\n') {
                    split_content_line(line, &mut visit);
                }
            }
        }
    }
}

fn cell_length(text: &str, separator: char) -> usize {
    // A quotation mark in the middle of a bare cell, as for inches, opens nothing.
    let is_quoted = text.trim_start_matches(' ').starts_with('"');
    let mut is_open = false;
    let end = text.find(|c| {
        is_open ^= is_quoted && c == '"';
        !is_open && (c == separator || c == '\n')
    });
    end.map_or(text.len(), |end| end + 1)
}

fn split_content_line(line: &str, visit: &mut impl FnMut(&str)) {
    let name = line.split([';', ':']).next().unwrap_or_default();
    let is_list = LISTS.iter().any(|list| list.eq_ignore_ascii_case(name));
    let (mut start, mut is_quoted, mut is_value) = (0, false, false);
    for (index, mark) in line.match_indices(['"', ';', ':', ',']) {
        let is_end = match mark {
            _ if is_value => is_list && ";,".contains(mark) && !line[..index].ends_with('\\'),
            "\"" => {
                is_quoted = !is_quoted;
                false
            }
            // Some programs leave a URL in a parameter unquoted.
            _ => !is_quoted && mark != "," && !line[index..].starts_with("://"),
        };
        if is_end {
            is_value |= mark == ":";
            visit(&line[start..=index]);
            start = index + 1;
        }
    }
    visit(&line[start..]);
}
