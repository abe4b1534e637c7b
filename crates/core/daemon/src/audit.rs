//! The one log record that each request leaves. It has no content, address or search term.

use std::time::Instant;

use orga_api::Error;
use orga_policy::Principal;

/// The target of audit records in the log.
pub const AUDIT_TARGET: &str = "orga::audit";

/// What is known of a request so far.
pub(crate) struct Record {
    began: Instant,
    capability: &'static str,
    pub(crate) principal: Principal,
    pub(crate) via: Option<String>,
    /// Never the name that the request gave, which is the caller's text.
    pub(crate) operation: &'static str,
    pub(crate) details: Details,
}

/// What a handler adds.
#[derive(Default)]
pub(crate) struct Details {
    pub(crate) touched: Vec<String>,
    pub(crate) is_dry_run: bool,
}

impl Record {
    pub(crate) fn begin(capability: &'static str, principal: &Principal) -> Self {
        Self {
            began: Instant::now(),
            capability,
            principal: principal.clone(),
            via: None,
            operation: "unknown",
            details: Details::default(),
        }
    }

    pub(crate) fn write(self, failure: Option<&Error>) {
        let (caller, operation) = (&self.principal.name, self.operation);
        let outcome = failure.map_or_else(|| "ok".to_owned(), |error| error.code.to_string());
        let touched = self.details.touched.join(" ");
        tracing::info!(
            target: AUDIT_TARGET,
            caller,
            uid = self.principal.id().0,
            capability = self.capability,
            operation,
            outcome,
            touched = Some(touched).filter(|ids| !ids.is_empty()),
            dry_run = self.details.is_dry_run.then_some(true),
            via = self.via,
            milliseconds = u64::try_from(self.began.elapsed().as_millis()).ok(),
            "{caller} {operation}: {outcome}",
        );
    }
}
