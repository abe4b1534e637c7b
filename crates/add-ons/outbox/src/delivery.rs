//! What came of handing a message to the SMTP server.

use orga_api::{Code, Error};

use crate::diagnosis::Diagnosis;

/// What came of a message.
#[derive(Debug)]
pub(crate) enum Outcome {
    Accepted,
    /// The server said no, so nothing went.
    Refused(Refusal),
    /// Its answer was lost.
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) stage: Stage,
    /// The reply code, such as 550.
    pub(crate) code: u16,
    pub(crate) diagnosis: Diagnosis,
}

/// The step of the SMTP transaction that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Sender,
    Recipient,
    /// The `DATA` command, before the message is sent.
    Data,
    Message,
}

impl Refusal {
    pub(crate) fn is_final(&self) -> bool {
        self.code >= 500
    }

    /// Whether another recipient might fare better: 421 and a policy status are about the sender.
    pub(crate) fn is_for_the_recipient(&self) -> bool {
        let is_policy = self.diagnosis.status.is_some_and(|status| status.0[1] == 7);
        self.stage == Stage::Recipient && self.code != 421 && !is_policy
    }

    /// It has the server's codes, and never its text.
    pub(crate) fn error(&self) -> Error {
        let what = match self.stage {
            Stage::Sender => "the sender",
            Stage::Recipient => "a recipient",
            Stage::Data | Stage::Message => "the message",
        };
        let status = self.diagnosis.status.map(|status| format!(" {status}"));
        let numbers = format!("{}{}", self.code, status.unwrap_or_default());
        match self.is_final() {
            true => {
                Code::UpstreamError.because(format!("the SMTP server refused {what} ({numbers})"))
            }
            false => Code::Unavailable.because(format!(
                "the SMTP server refused {what} for now ({numbers})"
            )),
        }
    }
}
