//! How far a sender's address bears out the name that it goes by.
//!
//! Each of these signs is common in honest mail, so they only add weight to a lure.

use crate::domain::site;
use orga_mime::address::Mailbox;
use orga_text::fold;

/// Where anyone gets an address, besides the many providers that have "mail" in their name.
const FREE_MAIL: &str = "aol freenet gmx icloud live me msn online outlook posteo proton qq \
    t-online tuta tutanota web yahoo yandex zoho";
/// The names that lures borrow most.
const BRANDS: &str = "adobe amazon apple binance coinbase commerzbank dhl docusign dpd dropbox \
    elster facebook fedex google hmrc instagram irs mcafee metamask microsoft netflix norton \
    paypal postbank sharepoint sparkasse telekom ups usps volksbank";
/// Words that name an office, and not whose it is.
const OFFICES: &str = "account accounts admin administrator bank billing ceo cfo department desk \
    director geschaftsfuhrer geschaftsfuhrung helpdesk hr it kundendienst kundenservice mail \
    office payroll portal postmaster security service sicherheit support team webmail";
/// Other words that make a domain look like a branch of a service.
const SERVICE_WORDS: &str = "access care case center check customer delivery doc docs files help \
    hilfe info konto kunden members online safe share status sync view zugang";
/// Those of them that name a lure's own business, and hardly ever a firm's.
const LURE_WORDS: &str = "alert alerts appeal appeals auth bill billing claim claims confirm \
    erstattung id ident login notice notices notify pay payment payments prufung recovery refund \
    renew renewal review secure sicher signin sso update verification verify zahlung";

/// What speaks against a sender.
#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    /// A stranger's address goes by an owner's full name.
    pub has_owners_name: bool,
    /// A stranger writes neither in reply nor to a list.
    pub is_first_contact: bool,
    /// It goes by a brand that is not its own, or its domain was made for a lure.
    pub is_posing: bool,
    /// The points that it adds to a lure.
    pub doubt: u8,
}

impl Standing {
    /// For a sender who is neither an owner nor of a protected domain.
    pub fn of(sender: &Mailbox, owner_names: &[String], is_first_contact: bool) -> Self {
        let domain = sender.domain().unwrap_or_default();
        let label = site(&domain).split('.').next().unwrap_or_default();
        let name = words(&sender.name);
        let local_part = fold(sender.local_part());
        let is_in = |text: &str, word: &String| word.len() > 2 && text.contains(word.as_str());

        let is_office = name.iter().any(|word| is_listed(OFFICES, word));
        let mut own_words = name.iter().filter(|word| !is_listed(OFFICES, word));
        let is_person = !is_office && name.iter().any(|word| is_in(&local_part, word));
        let is_organisation = !is_person && !name.is_empty();
        let is_unrelated = !own_words.any(|word| is_in(&domain, word));
        let is_free_mail = is_listed(FREE_MAIL, label) || label.contains("mail");
        // Numbers tell namesakes apart where anyone can sign up.
        let is_numbered = local_part
            .bytes()
            .rev()
            .take_while(u8::is_ascii_digit)
            .count()
            > 1;
        // As in `bank-verify.example`, which anyone can register.
        let has_addition = label.contains('-')
            && (label.split('-')).any(|part| !name.iter().any(|word| word.contains(part)));
        let adds = |list| has_addition && label.split('-').any(|part| is_listed(list, part));
        let borrows_brand =
            (name.iter()).any(|word| is_listed(BRANDS, word) && !label.contains(word.as_str()));
        let signs = [
            is_free_mail || is_numbered,
            is_organisation && is_unrelated,
            is_organisation && has_addition,
            adds(OFFICES) || adds(SERVICE_WORDS) || adds(LURE_WORDS),
            borrows_brand,
        ];
        Self {
            has_owners_name: owner_names.iter().any(|owner| is_name_of(&name, owner)),
            is_first_contact,
            is_posing: is_organisation && (borrows_brand || adds(LURE_WORDS)),
            doubt: signs.into_iter().map(u8::from).sum(),
        }
    }
}

/// A first name alone is too common, and services write "via" when they send for someone.
fn is_name_of(name: &[String], owner: &str) -> bool {
    let owner = words(owner);
    owner.len() > 1
        && owner.iter().all(|word| name.contains(word))
        && !name.iter().any(|word| word == "via")
}

fn words(name: &str) -> Vec<String> {
    let name = fold(name);
    let words = name.split(|c: char| !c.is_alphanumeric());
    (words.filter(|word| !word.is_empty()).map(str::to_owned)).collect()
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}
