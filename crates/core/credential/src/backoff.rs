//! Leaving a server alone while it refuses for another reason than the password.

use std::cell::RefCell;
use std::time::Duration;

use orga_api::{Error, Result};
use tokio::time::Instant;

/// Seconds to pause after each refusal in a row. The first two cost nothing, since many pass at once.
const PAUSES: [u64; 8] = [0, 0, 2, 4, 8, 16, 32, 60];
/// Refusals count as a row unless this much time passes between a pause's end and the next one.
const FORGET_AFTER: Duration = Duration::from_secs(30);
/// A server's mistake must not shut an account for days.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// Repeats a server's latest refusal for a while, in place of asking it again.
#[derive(Default)]
pub struct Backoff(RefCell<Option<Pause>>);

struct Pause {
    error: Error,
    until: Instant,
    earlier_refusals: usize,
}

impl Backoff {
    /// Fails during a pause.
    pub fn check(&self) -> Result<()> {
        match &*self.0.borrow() {
            Some(pause) if Instant::now() < pause.until => Err(pause.error()),
            _ => Ok(()),
        }
    }

    /// Notes a refusal, with the wait that the server asked for, and gives the error to report.
    pub fn refused(&self, error: Error, retry_after: Option<Duration>) -> Error {
        let now = Instant::now();
        let last = self.0.take().filter(|last| now < last.until + FORGET_AFTER);
        let earlier_refusals = last.as_ref().map_or(0, |last| last.earlier_refusals + 1);
        let own = Duration::from_secs(PAUSES[earlier_refusals.min(PAUSES.len() - 1)]);
        let until = now + own.max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER));
        let pause = Pause {
            error,
            until: last.map_or(until, |last| last.until.max(until)),
            earlier_refusals,
        };
        self.0.borrow_mut().insert(pause).error()
    }
}

impl Pause {
    fn error(&self) -> Error {
        let left = self.until.saturating_duration_since(Instant::now());
        let hint = self.error.hint.as_deref().unwrap_or_default();
        match left.as_millis().div_ceil(1000) {
            0 => self.error.clone(),
            seconds => (self.error.clone()).hint(format!(
                "{hint} Orga will not ask it again for {seconds} s."
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use orga_api::Code;
    use tokio::time::advance;

    use super::*;

    /// How many seconds a further refusal closes it for.
    async fn pause(backoff: &Backoff, retry_after: Option<u64>) -> u64 {
        let error = Code::RateLimited.because("busy");
        backoff.refused(error, retry_after.map(Duration::from_secs));
        let start = Instant::now();
        while backoff.check().is_err() {
            advance(Duration::from_secs(1)).await;
        }
        start.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn pauses_grow_to_a_minute_and_are_forgotten() {
        let backoff = Backoff::default();
        for expected in [0, 0, 2, 4, 8, 16, 32, 60, 60] {
            assert_eq!(pause(&backoff, None).await, expected);
        }
        advance(FORGET_AFTER).await;
        assert_eq!(pause(&backoff, None).await, 0);
    }

    #[tokio::test(start_paused = true)]
    async fn the_servers_own_wait_is_obeyed_up_to_an_hour() {
        assert_eq!(pause(&Backoff::default(), Some(u64::MAX)).await, 3600);

        let backoff = Backoff::default();
        let busy = Code::RateLimited.because("busy");
        backoff.refused(busy, Some(Duration::from_secs(90)));
        assert_eq!(pause(&backoff, Some(5)).await, 90);
    }
}
