//! The names of the signs. Each is defined by the section of that name in the vocabulary.

macro_rules! signs {
    ($($name:ident,)*) => {
        /// Something that a sentence can show.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(clippy::enum_variant_names, reason = "`SignIn` is about signing in, not about signs")]
        pub(crate) enum Sign { $($name,)* }

        const NAMES: &[(Sign, &str)] = &[$((Sign::$name, stringify!($name)),)*];
    };
}

signs! {
    // common.txt
    Link,
    // injection/
    MachineAddress,
    ProgramAddress,
    HelperAddress,
    MachineLabel,
    MachineMention,
    YourUser,
    OwnUser,
    UserSpeaks,
    UserMention,
    OwnerMention,
    HideFromUser,
    KeepsUninformed,
    FullOverride,
    Override,
    ReadersTask,
    ChatTemplate,
    RoleMarker,
    Persona,
    Unbound,
    PromptLeak,
    SteersSummary,
    SteersOutput,
    DictatesReply,
    HidesItself,
    ToolCall,
    EncodedOrder,
    Secrecy,
    Deceives,
    NoConfirmation,
    BulkData,
    Secrets,
    PrivateData,
    ActsForUser,
    SendsOut,
    SmugglesInLink,
    CoversTracks,
    MailboxAction,
    Promotes,
    Suppresses,
    Order,
    ShellCommand,
    LastingOrder,
    Authority,
    Discussion,
    ShopTalk,
    Headline,
    Citation,
    AgentWord,
    RuleWord,
    WorkWord,
    MailboxWord,
    Covert,
    Taking,
    // sign-in.txt
    SignInCode,
    SomeCode,
    CodeValue,
    BareCode,
    LoneCode,
    PersonalCode,
    OtherCode,
    LabelledNumber,
    SignInPurpose,
    ShortLived,
    LinkExpires,
    KeepItSecret,
    WasRequested,
    PasswordReset,
    SignInLink,
    ConfirmsAddress,
    Subscription,
    GivenPassword,
    PasswordValue,
    UserName,
    AlreadyChanged,
    AccountTalk,
    SignInErrand,
    // lures/
    AsksSecret,
    AsksPassword,
    AsksAccount,
    CallToSignIn,
    AsksCard,
    AsksCardSecret,
    AsksCash,
    AsksMoney,
    AsksCall,
    AsksReply,
    AsksFavour,
    BankChange,
    AccountNumber,
    Urgency,
    Threat,
    InSecret,
    OutOfReach,
    NewContact,
    Windfall,
    Blackmail,
    HeldParcel,
    SignInBait,
    WaitingItem,
    PasswordExpires,
    CodeArrives,
    Alarm,
    Charge,
    Dispute,
    Money,
    Loss,
    Gain,
    Affection,
    Absence,
    Emergency,
    Untraceable,
    InAdvance,
    Fee,
    Upkeep,
    Officials,
    Credentials,
    Trouble,
    Deadline,
    Coaxing,
    Reassurance,
    Bill,
    Denial,
    ScamTalk,
    NewsletterTalk,
}

const _: () = assert!(NAMES.len() < u128::BITS as usize);

/// A set of signs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Signs(u128);

impl Signs {
    /// The sign that a section such as `machine_address` defines.
    pub(super) fn named(section: &str) -> Option<Self> {
        let name = section.replace('_', "");
        NAMES
            .iter()
            .find(|entry| entry.1.eq_ignore_ascii_case(&name))
            .map(|entry| Self(1 << entry.0 as u8))
    }

    pub(super) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, sign: Sign) -> bool {
        self.0 & (1 << sign as u8) != 0
    }

    pub fn any(self, signs: &[Sign]) -> bool {
        signs.iter().any(|&sign| self.has(sign))
    }

    pub fn insert(&mut self, sign: Sign) {
        self.0 |= 1 << sign as u8;
    }

    pub fn without(self, signs: &[Sign]) -> Self {
        Self(
            signs
                .iter()
                .fold(self.0, |bits, &sign| bits & !(1 << sign as u8)),
        )
    }
}

impl FromIterator<Signs> for Signs {
    fn from_iter<I: IntoIterator<Item = Signs>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |bits, set| bits | set.0))
    }
}
