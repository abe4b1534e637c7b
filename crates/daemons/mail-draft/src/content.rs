//! What a draft says, and how a request changes that. No I/O.

use orga_api::mail_draft::{
    Body, Charset, Create, Field, FileName, Files, MAX_ATTACHMENTS, MediaType, MessageId, Subject,
    Update, check_attached_bytes, check_recipients,
};
use orga_api::value::{Address, invalid};
use orga_api::{Code, Result};

use crate::blob::{Blob, StandIns};

/// A draft's content. Every field has passed its type's check.
#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) struct Content {
    pub(crate) from: Address,
    pub(crate) to: Vec<Address>,
    pub(crate) cc: Vec<Address>,
    pub(crate) bcc: Vec<Address>,
    pub(crate) subject: Option<Subject>,
    pub(crate) in_reply_to: Option<MessageId>,
    pub(crate) references: Vec<MessageId>,
    pub(crate) body: Option<Body>,
    pub(crate) quoted: Option<Body>,
    pub(crate) attachments: Vec<Attachment>,
}

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq))]
pub(crate) struct Attachment {
    pub(crate) name: FileName,
    pub(crate) media_type: Option<MediaType>,
    pub(crate) charset: Option<Charset>,
    pub(crate) data: Blob,
}

fn attachments(files: Files, stand_ins: &StandIns) -> impl Iterator<Item = Attachment> {
    files.into_vec().into_iter().map(|file| Attachment {
        name: file.name,
        media_type: file.media_type,
        charset: file.charset,
        data: stand_ins.resolve(&file.data.0),
    })
}

/// Whom a draft can be from.
pub(crate) struct Senders {
    pub(crate) main: Address,
    pub(crate) aliases: Vec<Address>,
}

impl Senders {
    /// The configured form of the address that was asked for: a caller picks no display name.
    fn choose(&self, asked: &Address) -> Result<Address> {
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
    pub(crate) fn new(asked: Create, senders: &Senders, stand_ins: &StandIns) -> Result<Self> {
        if asked.body.is_none() {
            return Err(invalid("a draft needs a body").hint("Give --body or --body-file."));
        }
        Self {
            from: senders.choose(asked.from.as_ref().unwrap_or(&senders.main))?,
            to: asked.to.into_vec(),
            cc: asked.cc.into_vec(),
            bcc: asked.bcc.into_vec(),
            subject: asked.subject,
            in_reply_to: asked.in_reply_to,
            references: asked.references.into_vec(),
            body: asked.body,
            quoted: asked.quoted,
            attachments: attachments(asked.attachments, stand_ins).collect(),
        }
        .checked()
    }

    /// The content after an update. What the update does not name stays.
    pub(crate) fn revised(
        mut self,
        asked: Update,
        senders: &Senders,
        stand_ins: &StandIns,
    ) -> Result<Self> {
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
            .extend(attachments(asked.attachments, stand_ins));
        Self {
            from: asked
                .from
                .map_or(Ok(self.from), |from| senders.choose(&from))?,
            to: asked.to.map_or(self.to, |to| to.into_vec()),
            cc: asked.cc.map_or(self.cc, |cc| cc.into_vec()),
            bcc: asked.bcc.map_or(self.bcc, |bcc| bcc.into_vec()),
            subject: asked.subject.or(self.subject),
            body: asked.body.or(self.body),
            ..self
        }
        .checked()
    }

    fn clear(&mut self, field: Field) {
        match field {
            Field::To => self.to.clear(),
            Field::Cc => self.cc.clear(),
            Field::Bcc => self.bcc.clear(),
            Field::Subject => self.subject = None,
            Field::Body => self.body = None,
            Field::Quote => self.quoted = None,
            Field::Attachments => self.attachments.clear(),
        }
    }

    fn checked(mut self) -> Result<Self> {
        check_recipients(&self.to, &self.cc, &self.bcc)?;
        check_attached_bytes(self.attachments.iter().map(|file| file.data.size()).sum())?;
        if self.attachments.len() > MAX_ATTACHMENTS {
            return Err(Code::TooLarge
                .because(format!("a draft has at most {MAX_ATTACHMENTS} attachments")));
        }
        self.subject.take_if(|subject| subject.is_empty());
        self.body.take_if(|body| body.is_empty());
        self.quoted.take_if(|quoted| quoted.is_empty());
        Ok(self)
    }
}

/// Refuses an update that changes nothing, or that both sets and clears a field.
pub(crate) fn check_update(asked: &Update) -> Result<()> {
    let set = [
        (Field::To, asked.to.is_some()),
        (Field::Cc, asked.cc.is_some()),
        (Field::Bcc, asked.bcc.is_some()),
        (Field::Subject, asked.subject.is_some()),
        (Field::Body, asked.body.is_some()),
    ];
    if let Some((field, _)) = set
        .iter()
        .find(|(field, is_set)| *is_set && asked.clear.contains(field))
    {
        return Err(invalid(
            format!("{field:?} is both given and cleared").to_lowercase(),
        ));
    }
    let touches_files = !(asked.attachments.is_empty() && asked.detach.is_empty());
    if !(set.iter().any(|(_, is_set)| *is_set)
        || asked.from.is_some()
        || touches_files
        || !asked.clear.is_empty())
    {
        return Err(
            invalid("the update names nothing to change").hint("Give a field, such as --body.")
        );
    }
    Ok(())
}
