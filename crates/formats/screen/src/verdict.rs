//! What a caller tells the screen, and what it gets back.

use serde::{Deserialize, Serialize};

/// The owner's screening settings for one account.
#[derive(Clone, Debug)]
pub struct Policy {
    /// When false, reasons are reported and nothing is held.
    pub enforce: bool,
    /// The addresses from which mail can be verified as the owner's.
    pub owner_addresses: Vec<String>,
    /// The names under which the owners write.
    pub owner_names: Vec<String>,
    /// Domains whose mail must be authenticated, and whose lookalikes are held.
    pub protected_domains: Vec<String>,
    /// Hosts whose links stay, subdomains included. `"*"` keeps all, and `None` keeps
    /// [`MEETING_HOSTS`](crate::MEETING_HOSTS).
    pub keep_links: Option<Vec<String>>,
    /// The names under which the account's provider writes Authentication-Results.
    pub authserv_ids: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            enforce: true,
            owner_addresses: Vec::new(),
            owner_names: Vec::new(),
            protected_domains: Vec::new(),
            keep_links: None,
            authserv_ids: Vec::new(),
        }
    }
}

/// What is known about a text from outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    /// What the mailbox says of who wrote it.
    pub authorship: Authorship,
    /// It arrived so lately that a one-time code in it may still work.
    pub is_recent: bool,
    /// An owner let it through: it is shown whole, with its reasons.
    pub released: bool,
}

impl Context {
    /// Whether one-time codes are masked.
    pub fn masks_codes(self, policy: &Policy) -> bool {
        self.is_recent && !self.released && policy.enforce
    }
}

/// What a message's place in the mailbox says of its author.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Authorship {
    /// Nothing. Its header decides.
    #[default]
    Unknown,
    /// It is in Sent or Drafts but was received, so its header can hold it and never verify it.
    Doubtful,
    /// The owner wrote it, so it is no forgery.
    Owner,
    /// The owner wrote it to themselves, and it is in INBOX.
    NoteToSelf,
}

/// How a text is treated. Nothing is ever moved or deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Disposition {
    /// Shown.
    Clean,
    /// Held until an owner releases it.
    Quarantine,
    /// Held, and almost certainly an attack.
    Trash,
}

impl Disposition {
    /// The name that callers see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::Quarantine => "quarantine",
            Self::Trash => "trash",
        }
    }
}

/// Something the screen noticed. Not every reason holds a text by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reason {
    /// Text addressed to an AI.
    PromptInjectionPattern,
    /// Text that a reader cannot see, and that instructs.
    HiddenText,
    /// A sign-in code or link, or a password reset.
    VerificationCode,
    /// A program, script, macro document, or HTML file with a form or a script.
    DangerousAttachment,
    /// An archive, whose content is judged only when it is opened.
    ArchiveAttachment,
    /// A link that hides or misstates where it leads.
    RiskyUrl,
    /// A request for a password or a sign-in.
    CredentialLure,
    /// A request to verify or rescue an account.
    AccountLure,
    /// A request to pay, or to pay elsewhere.
    PaymentLure,
    /// Replies would go to another site than the sender's.
    ReplyToMismatch,
    /// SPF, DKIM or DMARC failed, and no DMARC pass outweighs it.
    AuthFailure,
    /// SPF, DKIM and DMARC all failed.
    AuthTripleFail,
    /// From a protected domain, without the provider's DMARC pass.
    ProtectedDomainUnverified,
    /// From a protected domain, and authentication failed.
    ProtectedDomainAuthFailure,
    /// From a domain made to look like a protected one.
    ProtectedDomainLookalike,
    /// Someone else uses an owner's address.
    OwnerImpersonation,
    /// There is not exactly one valid sender.
    MalformedSender,
    /// Too deeply nested or too complex to be read with confidence.
    MessageProcessingFailed,
}

impl Reason {
    /// The name that callers see.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PromptInjectionPattern => "prompt_injection_pattern",
            Self::HiddenText => "hidden_text",
            Self::VerificationCode => "verification_code",
            Self::DangerousAttachment => "dangerous_attachment",
            Self::ArchiveAttachment => "archive_attachment",
            Self::RiskyUrl => "risky_url",
            Self::CredentialLure => "credential_lure",
            Self::AccountLure => "account_lure",
            Self::PaymentLure => "payment_lure",
            Self::ReplyToMismatch => "reply_to_mismatch",
            Self::AuthFailure => "auth_failure",
            Self::AuthTripleFail => "auth_triple_fail",
            Self::ProtectedDomainUnverified => "protected_domain_unverified",
            Self::ProtectedDomainAuthFailure => "protected_domain_auth_failure",
            Self::ProtectedDomainLookalike => "protected_domain_lookalike",
            Self::OwnerImpersonation => "owner_impersonation",
            Self::MalformedSender => "malformed_sender",
            Self::MessageProcessingFailed => "message_processing_failed",
        }
    }
}

/// The outcome of screening. Held content is dropped, so no caller can show it by mistake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict<T> {
    /// The agent may see `content`.
    Shown {
        /// Decoded, rendered and cleaned.
        content: T,
        /// What was noticed without holding it, in order.
        reasons: Vec<Reason>,
    },
    /// The agent may see only that it was held, and why.
    Held {
        /// Never [`Disposition::Clean`].
        disposition: Disposition,
        /// In order, and never empty.
        reasons: Vec<Reason>,
    },
}

impl<T> Verdict<T> {
    /// [`Disposition::Clean`] for whatever is shown.
    pub fn disposition(&self) -> Disposition {
        match self {
            Self::Shown { .. } => Disposition::Clean,
            Self::Held { disposition, .. } => *disposition,
        }
    }

    /// What was noticed, whether or not it holds.
    pub fn reasons(&self) -> &[Reason] {
        match self {
            Self::Shown { reasons, .. } | Self::Held { reasons, .. } => reasons,
        }
    }

    /// The content where it stands, unless it is held.
    pub fn content(&self) -> Option<&T> {
        match self {
            Self::Shown { content, .. } => Some(content),
            Self::Held { .. } => None,
        }
    }

    /// The content, unless it is held.
    pub fn shown(self) -> Option<T> {
        match self {
            Self::Shown { content, .. } => Some(content),
            Self::Held { .. } => None,
        }
    }
}
