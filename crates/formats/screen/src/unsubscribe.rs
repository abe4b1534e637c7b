//! The `mailto:` in List-Unsubscribe (RFC 2369, RFC 6068).

use orga_mime::Message;
use orga_mime::header::decode_words;
use orga_text::shorten;
use percent_encoding::percent_decode_str;

/// So many characters of the field are read.
const MAX_FIELD: usize = 8000;

/// The mail that a list asks for from someone who wants to leave it. It is the sender's own text:
/// pass it through [`screen_fields`](crate::screen_fields).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsubscribe {
    /// It has one `@`, and is not checked otherwise.
    pub address: String,
    /// Empty if it names none.
    pub subject: String,
}

impl Unsubscribe {
    /// The first `mailto:` that has exactly one address. Its body and its other header fields are
    /// ignored, or a stranger could have the owner send anything to anyone.
    pub fn of(message: &Message) -> Option<Self> {
        let field = shorten(message.header.first("list-unsubscribe")?, MAX_FIELD);
        // Blanks come from folding.
        let field = String::from_iter(decode_words(field).split_whitespace());
        if !field.contains('<') {
            return Self::parse(&field);
        }
        let mut bracketed = field.split('<').skip(1);
        bracketed.find_map(|rest| Self::parse(rest.split_once('>')?.0))
    }

    fn parse(url: &str) -> Option<Self> {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (scheme, rest) = url.split_once(':')?;
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let address = decoded(address);
        let mut fields = query.split('&').filter_map(|field| field.split_once('='));
        let subject = fields.find(|(name, _)| name.eq_ignore_ascii_case("subject"));
        let is_one = address.matches('@').count() == 1;
        (scheme.eq_ignore_ascii_case("mailto") && is_one).then(|| Self {
            address,
            subject: decoded(subject.unwrap_or_default().1),
        })
    }
}
