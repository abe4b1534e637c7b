//! Uuencode, as a transfer encoding and as files set into plain text.

/// Decodes the first file in `encoded`, or all of it if no line says where one begins.
pub(crate) fn decode(encoded: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(encoded);
    let start = text
        .lines()
        .position(|line| name(line).is_some())
        .map_or(0, |index| index + 1);
    let lines = text
        .lines()
        .skip(start)
        .take_while(|line| line.trim_end() != "end");
    lines
        .flat_map(|line| decode_line(line.as_bytes()))
        .collect()
}

fn value(digit: u8) -> u8 {
    digit.wrapping_sub(b' ') & 63
}

fn decode_line(line: &[u8]) -> impl Iterator<Item = u8> {
    // Blanks at the end of a line stand for zeros, and get lost in transit.
    let digit = |index: usize| line.get(index).map_or(0, |&digit| value(digit));
    (0..usize::from(digit(0))).map(move |index| {
        let (at, shift) = (1 + index / 3 * 4 + index % 3, 2 * (index % 3));
        digit(at) << (2 + shift) | digit(at + 1) >> (4 - shift)
    })
}

/// The file name in a line such as `begin 644 report.pdf`.
fn name(line: &str) -> Option<&str> {
    let (mode, name) = line.strip_prefix("begin ")?.split_once(' ')?;
    let is_mode =
        (3..=4).contains(&mode.len()) && mode.bytes().all(|byte| matches!(byte, b'0'..=b'7'));
    is_mode.then(|| name.trim_end())
}

fn is_data(line: &str) -> bool {
    let line = line.trim_end_matches(['\r', '\n']).as_bytes();
    line.first().is_some_and(|&count| {
        line.len() == 1 + usize::from(value(count)).div_ceil(3) * 4
            && line.iter().all(|byte| (b' '..=b'`').contains(byte))
    })
}

/// `text` with a note in place of each file in it, as mail programs show it, and their names.
pub fn without_files(text: &str) -> (String, Vec<&str>) {
    let mut names = Vec::new();
    let mut rest = String::new();
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        match name(line).filter(|_| lines.peek().is_some_and(|next| is_data(next))) {
            Some(name) => {
                while lines.next_if(|line| is_data(line)).is_some() {}
                lines.next_if(|line| line.trim_end() == "end");
                rest.extend(["[uuencoded file: ", name, "]\n"]);
                names.push(name);
            }
            None => rest.push_str(line),
        }
    }
    (rest, names)
}
