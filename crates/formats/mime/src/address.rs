//! Address lists, with groups, comments and the mistakes that senders make.

use crate::header::decode_words;
use crate::parameters::{read_comment, read_quoted};
use orga_text::{as_read, plain_line, shorten};

/// More mailboxes than this are not read from one field.
pub const MAX_MAILBOXES: usize = 500;
const MAX_NAME: usize = 256;
const MAX_ADDRESS: usize = 320;

/// One sender or recipient, not yet cleaned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mailbox {
    /// The decoded display name, or empty.
    pub name: String,
    /// As written. Encoded words in it are never decoded, as no mail server decodes them.
    pub address: String,
}

impl Mailbox {
    /// What comes before the last `@`.
    pub fn local_part(&self) -> &str {
        self.address
            .rsplit_once('@')
            .map_or(&self.address, |pair| pair.0)
    }

    /// The domain in lower-case ASCII, if the address is well formed.
    pub fn domain(&self) -> Option<String> {
        let (local, domain) = self.address.rsplit_once('@')?;
        let is_quoted = local
            .strip_prefix('"')
            .is_some_and(|rest| read_quoted(rest).1 == Some(""));
        let is_atom = !local.is_empty() && !local.contains(|c| " @\"<>,;:".contains(c));
        let is_visible = as_read(&plain_line(&self.address)) == self.address;
        dns_name(domain).filter(|_| (is_quoted || is_atom) && is_visible)
    }

    /// `Name <a@b>` or `a@b`, cleaned, and quoted so that it parses back.
    pub fn display(&self) -> String {
        let name = plain_line(shorten(&self.name, MAX_NAME));
        let address = as_read(&plain_line(shorten(&self.address, MAX_ADDRESS))).into_owned();
        if name.is_empty() || name == address {
            address
        } else if name.contains(|c| "()<>[]:;@\\,\"".contains(c)) {
            format!(
                "\"{}\" <{address}>",
                name.replace('\\', "\\\\").replace('"', "\\\"")
            )
        } else {
            format!("{name} <{address}>")
        }
    }
}

/// `name` in lower-case ASCII, if it is a DNS name of at least two labels.
pub fn dns_name(name: &str) -> Option<String> {
    let name = name.strip_suffix('.').unwrap_or(name);
    // The URL parser would decode percent escapes, which mean nothing in an address.
    if name.len() > 253 || name.contains('%') {
        return None;
    }
    let url::Host::Domain(ascii) = url::Host::parse(name).ok()? else {
        return None;
    };
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    (ascii.len() <= 253 && ascii.contains('.') && ascii.split('.').all(is_label)).then_some(ascii)
}

/// What has been read since the last mailbox ended.
#[derive(Default)]
struct Pending {
    /// With quotes removed, as a name.
    phrase: String,
    /// With quotes kept, as a bare address.
    written: String,
    comment: String,
    has_bare_address: bool,
}

impl Pending {
    fn push(&mut self, phrase: &str, written: &str) {
        self.phrase.push_str(phrase);
        self.written.push_str(written);
    }

    fn with_address(self, address: &str) -> Mailbox {
        let name = match (self.phrase.trim(), self.comment.trim()) {
            (name, "") | ("", name) => name.to_owned(),
            (phrase, comment) => format!("{phrase} ({comment})"),
        };
        // An obsolete source route, `@relay:a@b`, is no part of the address.
        let route = address.split_once(':').filter(|_| address.starts_with('@'));
        let address = route.map_or(address, |pair| pair.1);
        Mailbox {
            name: decode_words(&name),
            address: address.trim().to_owned(),
        }
    }

    fn without_brackets(mut self) -> Mailbox {
        let written = std::mem::take(&mut self.written);
        let written = match written.rsplit_once('@') {
            Some((local, domain)) => format!("{}@{}", local.trim_end(), domain.trim_start()),
            None => written,
        };
        let (name, address) = match written.trim().rsplit_once([' ', '\t']) {
            Some((name, address)) if address.find('@') > Some(0) && !address.contains('"') => {
                (name, address)
            }
            _ => ("", written.trim()),
        };
        self.phrase = name.replace('"', "");
        self.with_address(address)
    }
}

/// Reads up to the `>`, without the comments and blanks that may stand around `@` and dots.
fn read_angle_address(value: &str) -> (String, &str) {
    let (written, after) = value.split_once('>').unwrap_or((value, ""));
    if written.contains('"') {
        return (written.to_owned(), after);
    }
    let (mut bare, mut rest) = (String::new(), written);
    while let Some((before, inside)) = rest.split_once('(')
        && let (_, Some(remainder)) = read_comment(inside)
    {
        bare.extend([before, " "]);
        rest = remainder;
    }
    bare.push_str(rest);
    let atoms = bare.split_inclusive(['@', '.']).map(|piece| {
        let atom = piece.trim_end_matches(['@', '.']);
        [atom.trim_matches([' ', '\t']), &piece[atom.len()..]]
    });
    (atoms.flatten().collect(), after)
}

/// The mailboxes in a field's value. Groups are flattened.
pub fn parse(value: &str) -> Vec<Mailbox> {
    let mut mailboxes = Vec::new();
    let mut pending = Pending::default();
    let mut rest = value;
    // Once a quote or a comment is found unclosed, later ones are plain characters.
    let mut is_balanced = true;
    let mut follows_brackets = false;
    while let Some(c) = rest
        .chars()
        .next()
        .filter(|_| mailboxes.len() < MAX_MAILBOXES)
    {
        let (written, mut after) = rest.split_at(c.len_utf8());
        match c {
            '"' if is_balanced => match read_quoted(after) {
                (phrase, Some(remainder)) => {
                    pending.push(&phrase, &rest[..rest.len() - remainder.len()]);
                    after = remainder;
                }
                _ => is_balanced = false,
            },
            '(' if is_balanced => match read_comment(after) {
                (comment, Some(remainder)) => {
                    pending.comment.push_str(comment);
                    after = remainder;
                }
                _ => is_balanced = false,
            },
            '<' => {
                let (address, remainder) = read_angle_address(after);
                mailboxes.push(
                    std::mem::take(&mut pending).with_address(address.trim_start_matches('<')),
                );
                (after, follows_brackets) = (remainder, true);
            }
            ',' | ';' if pending.has_bare_address => {
                mailboxes.push(std::mem::take(&mut pending).without_brackets());
                follows_brackets = false;
            }
            ',' | ';' if follows_brackets || pending.phrase.trim_end().is_empty() => {
                (pending, follows_brackets) = (Pending::default(), false);
            }
            ':' if !pending.has_bare_address && value.ends_with(';') => {
                pending = Pending::default()
            }
            _ => {
                pending.has_bare_address |= c == '@';
                pending.push(written, written);
            }
        }
        rest = after;
    }
    if pending.has_bare_address || (mailboxes.is_empty() && !pending.phrase.trim().is_empty()) {
        mailboxes.push(pending.without_brackets());
    }
    mailboxes
}

/// Whether a field is `a@b` or `Name <a@b>` and no more, so that every parser finds the same
/// address in it. [`parse`] tolerates mistakes, and a provider may have read them differently.
pub fn is_unambiguous(value: &str) -> bool {
    let mut bare = String::new();
    let mut rest = value;
    while let Some(index) = rest.find(['"', '(']) {
        bare.push_str(&rest[..index]);
        let inside = &rest[index + 1..];
        let after = if rest[index..].starts_with('"') {
            read_quoted(inside).1
        } else {
            read_comment(inside).1
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    bare.push_str(rest);
    let address = match bare.trim().split_once('<') {
        Some((_, address)) => address.strip_suffix('>'),
        None => Some(bare.trim()),
    };
    bare.matches('@').count() == 1
        && !value.contains(['\r', '\0'])
        && address.is_some_and(|address| {
            address.contains('@') && !address.contains([' ', '\t', '<', '>', ',', ':', ';'])
        })
}
