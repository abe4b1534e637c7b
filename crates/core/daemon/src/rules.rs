//! What holds for every request of a daemon: its settings, its rate limits and the stop file.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use orga_api::status::Sandbox;
use orga_api::{Code, Result};
use orga_config::{Config, Limits};
use orga_policy::{PrincipalId, RateLimit};
use tokio_util::sync::CancellationToken;

use crate::StopFile;

pub(crate) struct Rules {
    pub(crate) zone: TimeZone,
    pub(crate) limits: Limits,
    pub(crate) fingerprint: String,
    pub(crate) sandbox: Cell<Sandbox>,
    pub(crate) requests: Rates,
    pub(crate) writes: Rates,
    pub(crate) shutdown: CancellationToken,
    pub(crate) stop_file: StopFile,
}

impl Rules {
    pub(crate) fn new(config: &Config) -> Result<Self> {
        let limits = config.limits;
        Ok(Self {
            zone: config.zone()?,
            fingerprint: config.rules_fingerprint(),
            limits,
            sandbox: Cell::default(),
            requests: Rates::new(limits.requests_per_minute.get(), 60, "requests a minute"),
            writes: Rates::new(limits.writes_per_hour, 3600, "writes an hour"),
            shutdown: CancellationToken::new(),
            stop_file: StopFile::at(&config.stop_file),
        })
    }
}

/// One rate limit, counted for each principal.
pub(crate) struct Rates {
    unused: RateLimit,
    refusal: String,
    counted: RefCell<HashMap<PrincipalId, RateLimit>>,
}

impl Rates {
    fn new(limit: u32, window_seconds: u64, unit: &str) -> Self {
        Self {
            unused: RateLimit::new(limit, Duration::from_secs(window_seconds)),
            refusal: format!("the limit is {limit} {unit}"),
            counted: RefCell::default(),
        }
    }

    pub(crate) fn check(&self, principal: PrincipalId) -> Result<()> {
        self.apply(principal, RateLimit::check)
    }

    pub(crate) fn take(&self, principal: PrincipalId) -> Result<()> {
        self.apply(principal, RateLimit::take)
    }

    pub(crate) fn forget(&self, principal: PrincipalId) {
        self.counted.borrow_mut().remove(&principal);
    }

    fn apply(
        &self,
        principal: PrincipalId,
        step: fn(&mut RateLimit, Instant) -> Result<(), Option<u64>>,
    ) -> Result<()> {
        let mut counted = self.counted.borrow_mut();
        let limit = (counted.entry(principal)).or_insert_with(|| self.unused.clone());
        step(limit, Instant::now()).map_err(|seconds| {
            Code::RateLimited
                .because(&self.refusal)
                .hint(match seconds {
                    Some(seconds) => format!("Try again in {seconds} s."),
                    None => "An operator can raise it under [limits].".to_owned(),
                })
        })
    }
}
