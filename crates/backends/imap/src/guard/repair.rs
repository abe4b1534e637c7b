//! Repairs or skips a response that async-imap cannot parse.

use async_imap::imap_proto::Response;

use super::Fault;
use super::frame::{Frame, is_prose, is_structure};

/// Far more than the 32 levels past which a message is held, and far less than fills a stack.
const MAX_DEPTH: usize = 80;

/// The bytes to hand on in place of a response. None, if nothing depends on it.
pub(super) fn repair(frame: Frame) -> Result<Vec<u8>, Fault> {
    let mut bytes = frame.bytes;
    if is_prose(&bytes) {
        // The parser refuses prose that is not UTF-8, and panics at `]ü`.
        let foreign = bytes.iter_mut().filter(|byte| !byte.is_ascii());
        foreign.for_each(|byte| *byte = b'?');
    }
    let kind = kind(&bytes);
    if kind == "SEARCH" {
        return split_search(&bytes);
    }
    if frame.depth <= MAX_DEPTH && parses(&bytes) {
        return Ok(bytes);
    }
    match &*kind {
        "LIST" | "STATUS" => quote_name(&bytes, &kind).ok_or(Fault::Garbled),
        "FETCH" if is_structure(&bytes) => Ok(Vec::new()),
        // Skipping one of these would look like "no such mail". A tagged response has no kind.
        "FETCH" | "ESEARCH" | "EXISTS" | "BYE" | "CAPABILITY" | "" => Err(Fault::Garbled),
        _ => Ok(Vec::new()),
    }
}

fn parses(bytes: &[u8]) -> bool {
    Response::parse(bytes).is_ok_and(|(rest, _)| rest.is_empty())
}

/// `LIST` for `* LIST …`, and `FETCH` for `* 3 FETCH …`.
fn kind(response: &[u8]) -> String {
    let untagged = response.strip_prefix(b"* ").unwrap_or_default();
    let mut words = untagged.split(u8::is_ascii_whitespace);
    let word = words.find(|word| !word.iter().all(u8::is_ascii_digit));
    String::from_utf8_lossy(word.unwrap_or_default()).to_ascii_uppercase()
}

/// async-imap parses a line anew for each 4 KiB of it, which is quadratic for the UIDs of a large
/// folder. Hits may come in several responses, so they are handed on in short ones.
fn split_search(response: &[u8]) -> Result<Vec<u8>, Fault> {
    let text = std::str::from_utf8(response).map_err(|_| Fault::Garbled)?;
    let hits: Vec<_> = (text.split_ascii_whitespace().skip(2))
        .take_while(|word| !word.eq_ignore_ascii_case("(MODSEQ"))
        .collect();
    // Rust's numbers may have a sign, and IMAP's may not.
    let is_number = |hit: &&str| !hit.starts_with('+') && hit.parse::<u32>().is_ok();
    if !hits.iter().all(is_number) {
        return Err(Fault::Garbled);
    }
    let lines = hits
        .chunks(256)
        .map(|hits| format!("* SEARCH {}\r\n", hits.join(" ")));
    Ok(lines.collect::<String>().into())
}

/// Some servers leave a folder's name unquoted although it has a space.
fn quote_name(response: &[u8], kind: &str) -> Option<Vec<u8>> {
    let line = std::str::from_utf8(response).ok()?.trim_end();
    let (start, end) = if kind == "LIST" {
        let delimiter = line.find(") ")? + 2;
        (delimiter + line[delimiter..].find(' ')? + 1, line.len())
    } else {
        ("* STATUS ".len(), line.rfind(" (")?)
    };
    let name = line
        .get(start..end)
        .filter(|name| !name.starts_with(['"', '{']))?;
    let name = name.replace('\\', r"\\").replace('"', "\\\"");
    let repaired = format!("{}\"{name}\"{}\r\n", &line[..start], &line[end..]);
    parses(repaired.as_bytes()).then(|| repaired.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(line: &str) -> Result<String, Fault> {
        let bytes = format!("{line}\r\n").into();
        repair(Frame { bytes, depth: 0 }).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn a_name_with_a_space_is_quoted() {
        assert_eq!(
            repaired(r#"* LIST (\Sent) "/" Sent Items"#).unwrap(),
            "* LIST (\\Sent) \"/\" \"Sent Items\"\r\n"
        );
        assert_eq!(
            repaired("* STATUS Old (2020) (MESSAGES 2)").unwrap(),
            "* STATUS \"Old (2020)\" (MESSAGES 2)\r\n"
        );
    }

    #[test]
    fn prose_beyond_ascii_keeps_its_code() {
        let line = repaired("A1 NO [TRYCREATE]Überprüfen").unwrap();
        assert_eq!(line, "A1 NO [TRYCREATE]??berpr??fen\r\n");
    }

    #[test]
    fn only_what_no_answer_depends_on_is_skipped() {
        for line in [
            r#"* NAMESPACE (("" "/")) NIL NIL"#,
            r#"* XLIST (\Inbox) "/" "Inbox""#,
            "* THREAD (1)(2 3)",
            r#"* 1 FETCH (UID 1 BODYSTRUCTURE ("TEXT" "PLAIN" ("NAME" "a"b"BODY[") NIL NIL "7BIT" 1 1))"#,
        ] {
            assert_eq!(repaired(line).unwrap(), "", "{line}");
        }
        for line in [
            "* ESEARCH UID ALL 1:3",
            "* SEARCH 1 x",
            "* SEARCH 1 +2",
            "* 1 FETCH (UID",
            "<html>",
            "* LIST",
        ] {
            assert_eq!(repaired(line), Err(Fault::Garbled), "{line}");
        }
    }

    #[test]
    fn a_long_search_result_loses_no_hit() {
        let hits: Vec<_> = (1..=1000).map(|uid| uid.to_string()).collect();
        let lines = repaired(&format!("* SEARCH {} (MODSEQ 5)", hits.join(" "))).unwrap();
        let words = lines.lines().flat_map(|line| line.split(' ').skip(2));
        assert_eq!(words.collect::<Vec<_>>(), hits);
        assert_eq!(lines.lines().count(), 4);
    }

    const SAMPLES: [&str; 5] = [
        "* 1 FETCH (UID 7 FLAGS (\\Seen) RFC822.SIZE 9 BODY[1]<0> {5}\r\n{1}\r\n)\r\nA1 OK done\r\n",
        "* 2 FETCH (BODYSTRUCTURE ((\"TEXT\" \"PLAIN\" NIL NIL NIL \"7BIT\" 1 1) \"MIXED\"))\r\n",
        "* LIST (\\Sent) \"/\" Sent Items\r\n* STATUS Old (2020) (MESSAGES 2)\r\n",
        "* SEARCH 1 2 30 (MODSEQ 5)\r\n* 3 EXISTS\r\n+ go on\r\n",
        "* OK [UIDVALIDITY 17] {2}\r\nA2 OK [APPENDUID 17 4:5] done\r\n",
    ];

    /// What is handed on, up to the first fault, when the bytes arrive in pieces of this size.
    fn handed_on(bytes: &[u8], size: usize) -> Vec<u8> {
        let (mut framer, mut frames) = (super::super::Framer::default(), Vec::new());
        for piece in bytes.chunks(size) {
            framer.push(piece);
            frames.extend(std::iter::from_fn(|| framer.next()));
        }
        let repaired = frames.into_iter().map_while(|frame| repair(frame).ok());
        repaired.flatten().collect()
    }

    proptest::proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn all_that_is_handed_on_parses_however_it_arrived(bytes in orga_garble::bytes(SAMPLES), size in 1..9_usize) {
            let whole = handed_on(&bytes, usize::MAX);
            assert_eq!(handed_on(&bytes, size), whole);
            let mut rest = &whole[..];
            while !rest.is_empty() {
                rest = Response::parse(rest).unwrap().0;
            }
        }
    }
}
