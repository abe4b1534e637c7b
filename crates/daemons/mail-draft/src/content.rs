//! What a draft says, and how a request changes that. No I/O.

use orga_api::mail_draft::{
    Body, Charset, Create, Field, File, FileName, MediaType, MessageId, Subject, Update,
    check_attached_bytes, check_attachment_count, check_recipients, is_token,
};
use orga_api::mail_read::OriginalPart;
use orga_api::value::{Address, invalid};
use orga_api::{Code, Result};

use crate::body::Writing;
use crate::links::Urls;
use crate::quote::Quote;

/// A mail's reader drops it from the start of a text.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A draft's content. Every field has passed its type's check.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Content {
    pub(crate) from: Address,
    pub(crate) to: Vec<Address>,
    pub(crate) cc: Vec<Address>,
    pub(crate) bcc: Vec<Address>,
    pub(crate) subject: Option<Subject>,
    /// Whether the subject came from an original, so that it must be screened before it is shown.
    pub(crate) has_original_subject: bool,
    pub(crate) in_reply_to: Option<MessageId>,
    pub(crate) references: Vec<MessageId>,
    pub(crate) writing: Writing,
    pub(crate) quote: Option<Quote>,
    pub(crate) attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attachment {
    pub(crate) name: FileName,
    pub(crate) media_type: Option<MediaType>,
    pub(crate) charset: Option<Charset>,
    /// Content-Type's others, from [`type_parameters`].
    pub(crate) parameters: Vec<(&'static str, String)>,
    /// Set for a picture that the quote's HTML shows.
    pub(crate) content_id: Option<MessageId>,
    pub(crate) data: Vec<u8>,
}

impl From<File> for Attachment {
    fn from(file: File) -> Self {
        Self {
            name: file.name,
            media_type: file.media_type,
            charset: file.charset,
            parameters: Vec::new(),
            content_id: None,
            data: file.data.0,
        }
    }
}

/// The parameters of a part's Content-Type that a draft keeps, such as an invitation's `method`.
pub(crate) fn type_parameters<'a>(
    value_of: impl Fn(&str) -> Option<&'a str>,
) -> Vec<(&'static str, String)> {
    let is_plain = |value: &&str| is_token(value, 40);
    (OriginalPart::PARAMETERS.into_iter())
        .filter_map(|name| Some((name, value_of(name).filter(is_plain)?.to_owned())))
        .collect()
}

/// Whom a draft can be from. `status` reports it.
#[derive(Clone, serde::Serialize)]
pub(crate) struct Senders {
    #[serde(rename = "from")]
    pub(crate) main: Address,
    pub(crate) aliases: Vec<Address>,
    /// What a new draft gets below its body.
    pub(crate) signature: Option<Body>,
    /// These and the owner's other addresses, all of which a reply to all leaves out.
    pub(crate) owner_addresses: Vec<Address>,
}

impl Senders {
    /// The configured form of the address that was asked for: a caller picks no display name.
    pub(crate) fn choose(&self, asked: &Address) -> Result<Address> {
        let all = || std::iter::once(&self.main).chain(&self.aliases);
        let found = all().find(|own| own.same_mailbox(asked)).ok_or_else(|| {
            let emails: Vec<_> = all().map(Address::email).collect();
            Code::Denied
                .because("from: that is not an address of this account")
                .hint(format!("It has: {}.", emails.join(", ")))
        })?;
        Address::new(found.name().or(self.main.name()), found.email())
    }
}

impl Content {
    /// What the caller gave. It is not [checked](Self::checked) yet, since an original may add to it.
    pub(crate) fn new(asked: Create, senders: &Senders) -> Result<Self> {
        Ok(Self {
            from: senders.choose(asked.from.as_ref().unwrap_or(&senders.main))?,
            to: asked.to.unwrap_or_default().into_vec(),
            cc: asked.cc.into_vec(),
            bcc: asked.bcc.into_vec(),
            subject: asked.subject,
            has_original_subject: false,
            in_reply_to: asked.in_reply_to,
            references: asked.references.into_vec(),
            writing: Writing {
                body: asked.body,
                urls: Urls::new(),
                is_markdown: asked.markdown,
                signature: senders.signature.clone().filter(|_| !asked.no_signature),
            },
            quote: asked.quoted.map(|text| Quote::own(&text)),
            attachments: asked
                .attachments
                .into_vec()
                .into_iter()
                .map(From::from)
                .collect(),
        })
    }

    /// The content after an update, not yet [checked](Self::checked). What the update does not name
    /// stays. `urls` are those of its body.
    pub(crate) fn revised(mut self, asked: Update, urls: Urls, senders: &Senders) -> Result<Self> {
        for field in asked.clear.iter() {
            self.clear(*field);
        }
        for name in asked.detach.iter() {
            if self
                .attachments
                .extract_if(.., |file| file.name == *name)
                .count()
                == 0
            {
                return Err(Code::NotFound
                    .because(format!("the draft has no attachment called {name}"))
                    .hint("`show` lists them."));
            }
        }
        self.attachments
            .extend(asked.attachments.into_vec().into_iter().map(From::from));
        if asked.body.is_some() {
            (self.writing.body, self.writing.urls) = (asked.body, urls);
        }
        self.writing.is_markdown |= asked.markdown;
        self.writing.signature.take_if(|_| asked.no_signature);
        if asked.signature {
            let none = || invalid("--signature: this account has none");
            self.writing.signature = Some(senders.signature.clone().ok_or_else(none)?);
        }
        Ok(Self {
            from: asked
                .from
                .map_or(Ok(self.from), |from| senders.choose(&from))?,
            to: asked.to.map_or(self.to, |to| to.into_vec()),
            cc: asked.cc.map_or(self.cc, |cc| cc.into_vec()),
            bcc: asked.bcc.map_or(self.bcc, |bcc| bcc.into_vec()),
            has_original_subject: self.has_original_subject && asked.subject.is_none(),
            subject: asked.subject.or(self.subject),
            ..self
        })
    }

    fn clear(&mut self, field: Field) {
        match field {
            Field::To => self.to.clear(),
            Field::Cc => self.cc.clear(),
            Field::Bcc => self.bcc.clear(),
            Field::Subject => self.subject = None,
            Field::Body => (self.writing.body, self.writing.urls) = (None, Urls::new()),
            Field::Markdown => self.writing.is_markdown = false,
            Field::Quote => {
                self.quote = None;
                self.attachments.retain(|file| file.content_id.is_none());
            }
            Field::Attachments => self.attachments.retain(|file| file.content_id.is_some()),
        }
    }

    pub(crate) fn recipients(&self) -> impl Iterator<Item = &Address> {
        self.to.iter().chain(&self.cc).chain(&self.bcc)
    }

    pub(crate) fn bare_recipients(&self) -> Vec<String> {
        self.recipients().map(|one| one.email().into()).collect()
    }

    /// Checks the limits, and takes an empty text for none.
    pub(crate) fn checked(mut self) -> Result<Self> {
        check_recipients(&self.to, &self.cc, &self.bcc)?;
        check_attached_bytes(self.attachments.iter().map(|file| file.data.len()).sum())?;
        check_attachment_count(self.attachments.len())?;
        // The screen would take body and quote for one page of HTML, and the body's markup could then
        // make it show the real links in them.
        let is_above_original = self.quote.as_ref().is_some_and(|quote| quote.is_original);
        let has_real_links = is_above_original || !self.writing.urls.is_empty();
        let decoded = self.writing.body().trim_start_matches(BYTE_ORDER_MARK);
        if has_real_links && orga_html::is_document(decoded) {
            return Err(
                invalid("body: it is plain text, and cannot be a page of HTML")
                    .hint("Give the words without markup."),
            );
        }
        self.subject.take_if(|subject| subject.is_empty());
        self.writing.sign_once()?;
        self.writing.body.take_if(|body| body.is_empty());
        self.quote.take_if(|quote| quote.text.is_empty());
        Ok(self)
    }
}
