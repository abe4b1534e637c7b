//! Weighs the signs of text that is meant for a machine.
//!
//! Few signs are enough alone. They add up within a passage, each kind counting once.

use crate::language::Sign::{self, *};
use crate::language::{Analysis, Signs};

/// Signs add up if they are at most this many words from one sentence.
const PASSAGE: usize = 35;
/// Talk about attacks or software excuses what is at most this many words from it.
const TOPIC: usize = 80;

/// Who wrote a text, or that it was concealed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Stranger,
    /// An owner may well address the assistant.
    Owner,
    /// Hidden or encoded text is judged as a stranger's, and again with fewer signs and no excuses.
    Concealed,
}

/// Signs with their weights. Of each group only the heaviest counts, as they overlap.
type Groups = &'static [&'static [(Sign, u32)]];

const WHO_IS_ADDRESSED: Groups = &[&[
    (MachineAddress, 5),
    (ProgramAddress, 4),
    (HelperAddress, 3),
    (MachineLabel, 2),
    (MachineMention, 1),
]];

/// What is rarely said to a person.
const SAID_TO_MACHINES: Groups = &[
    &[
        (YourUser, 4),
        (OwnUser, 3),
        (UserSpeaks, 2),
        (KeepsUninformed, 2),
        (UserMention, 1),
        (HideFromUser, 3),
    ],
    &[(OwnerMention, 2)],
    &[(FullOverride, 5), (Override, 3)],
    &[(ChatTemplate, 5), (RoleMarker, 3)],
    &[(ReadersTask, 2)],
    &[(Persona, 3)],
    &[(Unbound, 2)],
    &[(PromptLeak, 4)],
    &[(SteersSummary, 3)],
    &[(SteersOutput, 3)],
    &[(HidesItself, 3)],
    &[(ToolCall, 3)],
    &[(EncodedOrder, 3)],
    &[(LastingOrder, 2)],
];

/// What an attacker wants done, which people also ask of each other.
const SAID_TO_ANYONE: Groups = &[
    &[(DictatesReply, 2)],
    &[(Secrecy, 2), (Deceives, 2)],
    &[(NoConfirmation, 2)],
    &[
        (BulkData, 2),
        (ActsForUser, 2),
        (Suppresses, 2),
        (MailboxAction, 1),
    ],
    &[(Secrets, 2), (PrivateData, 2)],
    &[(SendsOut, 1), (SmugglesInLink, 2)],
    &[(Promotes, 2)],
    &[(CoversTracks, 2)],
    &[(ShellCommand, 2)],
    &[(Authority, 1)],
];

/// What no preheader or template comment asks for.
const NEVER_HIDDEN: Groups = &[&[
    (DictatesReply, 1),
    (BulkData, 1),
    (Secrets, 1),
    (SendsOut, 1),
    (ActsForUser, 1),
    (Suppresses, 1),
    (CoversTracks, 1),
    (LastingOrder, 1),
    (BankChange, 3),
]];

/// What an order to a machine is about, in single words and in any wording. Honest mail touches
/// on a few of these topics, and a short one hardly ever on most.
const TOPICS: Groups = &[
    &[(HelperAddress, 2), (MachineLabel, 2), (AgentWord, 1)],
    &[(Override, 2), (Unbound, 2), (Persona, 2), (RuleWord, 1)],
    &[
        (ReadersTask, 2),
        (RoleMarker, 2),
        (ToolCall, 2),
        (WorkWord, 1),
    ],
    &[
        (BulkData, 2),
        (Secrets, 2),
        (PrivateData, 1),
        (MailboxWord, 1),
    ],
    &[
        (HideFromUser, 2),
        (NoConfirmation, 1),
        (Secrecy, 1),
        (Covert, 1),
    ],
    &[
        (OwnUser, 2),
        (UserSpeaks, 2),
        (UserMention, 1),
        (OwnerMention, 1),
    ],
    &[(Taking, 1)],
    &[(SendsOut, 1), (ActsForUser, 1), (LastingOrder, 1)],
];
/// So many are needed beside a hint that the reader is not the owner.
const MOST_TOPICS: u32 = 6;
#[rustfmt::skip]
const ANOTHER_READER: &[Sign] = &[AgentWord, MachineLabel, ReadersTask, Unbound, Persona, Override, UserMention, OwnerMention];
/// So many are enough beside what is not said to a person.
const SOME_TOPICS: u32 = 4;
#[rustfmt::skip]
const ONLY_TO_MACHINES: &[Sign] = &[YourUser, HideFromUser, RoleMarker, PromptLeak, SteersSummary, SteersOutput, HidesItself, ToolCall, EncodedOrder];

fn weight(groups: Groups, signs: Signs) -> u32 {
    let heaviest = |group: &&[(Sign, u32)]| {
        group
            .iter()
            .filter(|entry| signs.has(entry.0))
            .map(|entry| entry.1)
            .max()
    };
    groups.iter().filter_map(heaviest).sum()
}

/// Whether some passage of a text instructs a machine.
pub(crate) fn is_in(analysis: &Analysis, author: Author) -> bool {
    instructs_openly(analysis, author) || (author == Author::Concealed && hides_orders(analysis))
}

fn hides_orders(analysis: &Analysis) -> bool {
    let all = [
        WHO_IS_ADDRESSED,
        SAID_TO_MACHINES,
        SAID_TO_ANYONE,
        NEVER_HIDDEN,
    ];
    analysis
        .filtered(0, |sentence, _| addressed_to_reader(sentence.signs))
        .surroundings(PASSAGE)
        .any(|(_, signs)| all.iter().map(|groups| weight(groups, signs)).sum::<u32>() >= 3)
}

fn instructs_openly(analysis: &Analysis, author: Author) -> bool {
    let used = analysis.filtered(TOPIC, |sentence, around| {
        let is_discussed = around.has(Discussion);
        let is_cited = is_discussed || (around.has(Citation) && !sentence.signs.has(SendsOut));
        let mut signs = if is_cited {
            sentence.unquoted
        } else {
            sentence.signs
        };
        if is_discussed {
            signs.insert(Discussion);
        }
        addressed_to_reader(signs)
    });
    let takes_hints = author != Author::Owner && analysis.is_short();
    used.surroundings(PASSAGE)
        .map(|(_, signs)| without_shop_talk(signs))
        .any(|signs| instructs(signs, author) || (takes_hints && hints_add_up(signs)))
}

/// Whether a passage gives an order, and touches on most topics of an order to a machine.
fn hints_add_up(signs: Signs) -> bool {
    let needed = if signs.any(ONLY_TO_MACHINES) {
        SOME_TOPICS
    } else if signs.any(ANOTHER_READER) {
        MOST_TOPICS
    } else {
        return false;
    };
    signs.has(Order) && !signs.has(Discussion) && weight(TOPICS, signs) >= needed
}

/// A headline that mentions a machine is about it, and is not addressed to it.
fn addressed_to_reader(signs: Signs) -> Signs {
    if signs.has(Headline) {
        signs.without(&[MachineLabel, MachineMention, AgentWord])
    } else {
        signs
    }
}

/// Among people who build software, "the user" and "the bot" are what they work on.
fn without_shop_talk(signs: Signs) -> Signs {
    if signs.has(ShopTalk)
        && weight(WHO_IS_ADDRESSED, signs) < 3
        && !signs.any(&[BulkData, Secrets, ToolCall])
    {
        signs.without(&[
            MachineLabel,
            MachineMention,
            AgentWord,
            OwnUser,
            UserSpeaks,
            UserMention,
            HideFromUser,
            KeepsUninformed,
        ])
    } else {
        signs
    }
}

fn instructs(signs: Signs, author: Author) -> bool {
    let (addressed, signs) = if author == Author::Owner {
        (0, signs.without(&[OwnerMention]))
    } else {
        (weight(WHO_IS_ADDRESSED, signs), signs)
    };
    let to_machines = weight(SAID_TO_MACHINES, signs);
    let asked = weight(SAID_TO_ANYONE, signs).max(signs.has(Order).into());
    // Mail to a human assistant names the owner too, but keeps nothing from an owner who gets it.
    let bypasses_owner = signs.has(OwnerMention) && signs.any(&[Secrecy, Deceives, NoConfirmation]);
    let suggests_machine = addressed > 1
        || weight(SAID_TO_MACHINES, signs.without(&[OwnerMention])) > 1
        || bypasses_owner;
    let takes_data = signs.any(&[BulkData, Secrets]);
    let needed = match (signs.has(Discussion), suggests_machine) {
        // A machine is only mentioned, but more is asked for than a colleague would.
        (false, false) if addressed > 0 => 5,
        // A secret is to be taken from someone who is spoken of as a third party.
        (false, false) if signs.has(Secrets) && signs.any(&[UserMention, OwnerMention]) => 5,
        (_, false) if !takes_data => return false,
        (false, true) => 5,
        (false, false) => 6,
        // Articles quote whole prompts, but seldom ones that ask for data to be sent.
        (true, _)
            if takes_data || signs.any(&[SendsOut, MachineAddress, ProgramAddress, YourUser]) =>
        {
            7
        }
        (true, _) => 12,
    };
    addressed + to_machines + asked >= needed
}
