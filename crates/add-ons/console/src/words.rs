//! The daemons' terms, in an owner's words.

use orga_api::dispatch::{Reason, Source, State, Target};
use orga_api::{Code, Error};

/// `1 mail`, `2 mails`.
pub(crate) fn count(number: usize, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

/// With a capital, and one full stop.
pub(crate) fn sentence(text: &str) -> String {
    // A daemon's or a key's name keeps its spelling.
    let is_name = text
        .split(' ')
        .next()
        .is_some_and(|word| word.contains(['-', '_', ':']));
    let (first, rest) = text
        .split_at_checked(usize::from(!is_name))
        .unwrap_or(("", text));
    format!("{}{}.", first.to_uppercase(), rest.trim_end_matches('.'))
}

/// What went wrong, and what helps.
pub(crate) fn explanation(error: &Error) -> String {
    let mut hint = for_owner(error.hint.as_deref().unwrap_or_default());
    if hint.is_empty() && error.code == Code::OutcomeUnknown {
        hint += "See how things stand before you try again.";
    }
    format!("{} {hint}", sentence(&error.message))
}

/// Daemons word their advice for agents and scripts too. This leaves out the sentences that name a
/// flag, a field or an operation, unless they say what to do on Orga's own machine.
pub(crate) fn for_owner(advice: &str) -> String {
    let fits = |sentence: &&str| {
        let has_any = |marks: [&str; 3]| marks.iter().any(|mark| sentence.contains(mark));
        !has_any(["`", " --", "Ask the owner"]) || has_any(["operator", "`sudo ", "`orga doctor`"])
    };
    advice.split_inclusive(". ").filter(fits).collect()
}

/// Who made a change.
pub(crate) fn caller(name: &str) -> &str {
    match name {
        orga_api::console::USER => "You",
        _ if name.starts_with("ticket:") => "A ticket",
        _ => name,
    }
}

/// One of the screen's reasons.
pub(crate) fn reason(name: &str) -> &str {
    match name {
        "prompt_injection_pattern" => "It gives instructions to an AI.",
        "hidden_text" => "It has instructions that a reader cannot see.",
        "verification_code" => "It has a sign-in code, a sign-in link or a password.",
        "dangerous_attachment" => "It has a program, a script or a document with macros attached.",
        "archive_attachment" => "It has an archive attached.",
        "risky_url" => "A link hides where it leads.",
        "credential_lure" => "It asks for a password or a sign-in.",
        "account_lure" => "It asks you to verify or rescue an account.",
        "payment_lure" => "It asks you to pay, or to pay elsewhere.",
        "reply_to_mismatch" => "A reply would go to someone other than its sender.",
        "auth_failure" => "Your provider could not confirm its sender.",
        "auth_triple_fail" => "Its sender failed every check of your provider's.",
        "protected_domain_unverified" => {
            "It claims to be from one of your own domains, without proof."
        }
        "protected_domain_auth_failure" => {
            "It claims to be from one of your own domains, and failed the check."
        }
        "protected_domain_lookalike" => "Its sender's domain imitates one of yours.",
        "owner_impersonation" => "Someone else uses your name or address.",
        "malformed_sender" => "It does not have exactly one sender.",
        "message_processing_failed" => "It is too tangled to be read with confidence.",
        other => other,
    }
}

/// The state of a change, unless it is simply done.
pub(crate) fn change_state(state: &str) -> Option<&str> {
    Some(match state {
        "done" => return None,
        "unfinished" | "pending" => "not finished",
        "not_arrived" => "has not arrived",
        "uncertain" => "may have been made",
        "not_made" => "was not made",
        other => other,
    })
}

pub(crate) fn ticket_state(state: State) -> &'static str {
    match state {
        State::Observed => "waits for you",
        State::Pending => "in the queue",
        State::Dispatched => "running",
        State::Done => "done",
        State::Failed => "failed",
        State::Cancelled => "cancelled",
    }
}

pub(crate) fn source(source: Source) -> &'static str {
    match source {
        Source::GitHub => "GitHub",
        Source::Feishu => "Feishu",
        Source::Mail => "Your mail",
        Source::Schedule => "A schedule",
        Source::Owner => "An owner",
    }
}

pub(crate) fn target(target: Target) -> &'static str {
    match target {
        Target::Thread => "its thread",
        Target::Draft => "your Drafts",
        Target::Webhook => "your webhook",
    }
}

/// Why a ticket failed, and what helps.
pub(crate) fn ticket_failure(reason: Reason) -> (&'static str, &'static str) {
    match reason {
        Reason::MaxSteps => (
            "It ran out of steps",
            "Give it a smaller task, or have an operator raise `steps` in its policy.",
        ),
        Reason::MaxTokens => (
            "It ran out of tokens",
            "Give it a smaller task, or have an operator raise `tokens` or `tokens_per_day`.",
        ),
        Reason::MaxTime => (
            "It ran out of time",
            "Give it a smaller task, or have an operator raise `seconds` in its policy.",
        ),
        Reason::MaxContext => ("It read too much", "Give it a smaller task."),
        Reason::DeadLoopDetected => (
            "It went round in circles",
            "Its steps show where. Word the task differently.",
        ),
        Reason::LlmTimeout | Reason::LlmCallFailed | Reason::InvalidResponse => (
            "The model failed",
            "Check the model's server, and give the task again.",
        ),
        Reason::DispatchUnavailable => (
            "A part of Orga was down",
            "Look at what it did before you give the task again.",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_for_a_client_is_left_out_and_that_for_an_operator_stays() {
        let said = |code: Code, hint| explanation(&code.because("it failed").hint(hint));
        for hint in [
            "Try again later. An operator can check the account's `url`.",
            "An owner must run `sudo orga login work`.",
            "`orga doctor` says why.",
        ] {
            assert_eq!(said(Code::Unavailable, hint), format!("It failed. {hint}"));
        }
        assert_eq!(
            said(
                Code::Denied,
                "Ask the owner. Give --account. Reading still works."
            ),
            "It failed. Reading still works."
        );
        assert_eq!(
            said(
                Code::OutcomeUnknown,
                "Look with `events`, unless it had a --key."
            ),
            "It failed. See how things stand before you try again."
        );
    }
}
