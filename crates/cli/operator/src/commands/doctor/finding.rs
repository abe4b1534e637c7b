//! What the doctor has to say.

use std::process::ExitCode;

use orga_api::{Code, Error, wire};
use orga_terminal::Page;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// It could not be checked.
    Skipped,
    /// It works, at a price.
    Warning,
    /// It does not work, or the split into users does not hold.
    Failure,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    #[serde(flatten)]
    pub topic: Topic,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

/// What a finding is about.
#[derive(Clone, Debug, Serialize)]
pub struct Topic {
    /// For programs to branch on.
    pub check: &'static str,
    pub subject: String,
}

impl Topic {
    pub fn new(check: &'static str, subject: impl Into<String>) -> Self {
        let subject = subject.into();
        Self { check, subject }
    }

    pub fn ok(&self, message: impl Into<String>) -> Finding {
        self.finding(Level::Ok, message.into())
    }

    pub fn skipped(&self, message: impl Into<String>) -> Finding {
        self.finding(Level::Skipped, message.into())
    }

    pub fn warning(&self, message: impl Into<String>) -> Finding {
        self.finding(Level::Warning, message.into())
    }

    /// There is no failure without a fix.
    pub fn failure(&self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        self.finding(Level::Failure, message.into()).fix(fix)
    }

    fn finding(&self, level: Level, message: String) -> Finding {
        Finding {
            level,
            topic: self.clone(),
            message,
            fix: None,
        }
    }
}

impl Finding {
    #[must_use]
    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }
}

#[derive(Serialize)]
pub struct Report {
    ok: bool,
    /// Folders and calendars have the names that a server gave them.
    trust: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
    findings: Vec<Finding>,
}

impl Report {
    pub fn new(findings: Vec<Finding>) -> Self {
        let first = findings.iter().find(|one| one.level == Level::Failure);
        let error = first.map(|first| Error {
            hint: first.fix.clone(),
            ..(Code::Unavailable.because(&first.message)).within(&first.topic.subject)
        });
        Self {
            ok: error.is_none(),
            trust: wire::UNTRUSTED,
            error,
            findings,
        }
    }

    pub fn exit_code(&self) -> ExitCode {
        let status = self.error.as_ref().map(|error| error.code.exit_status());
        status.unwrap_or(0).into()
    }

    pub fn write(&self, page: &mut Page) {
        for finding in &self.findings {
            let level = match finding.level {
                Level::Ok => "ok",
                Level::Skipped => "skipped",
                Level::Warning => "warning",
                Level::Failure => "FAILED",
            };
            let message = finding.message.replace('\n', "\n           ");
            page.verbatim(&format!("{level:<8} {}: {message}", finding.topic.subject));
            if let Some(fix) = &finding.fix {
                page.verbatim(&format!("         fix: {fix}"));
            }
        }
        let levels = || self.findings.iter().map(|one| one.level);
        let [failed, warnings, skipped] = [Level::Failure, Level::Warning, Level::Skipped]
            .map(|level| levels().filter(|&one| one == level).count());
        page.gap();
        page.unbroken(format!(
            "Failed: {failed}. Warnings: {warnings}. Skipped: {skipped}."
        ));
    }
}
