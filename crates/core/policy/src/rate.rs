//! A rate limit over a sliding window.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// At most so many events in any window of time. A refusal does not count as one, so a caller who
/// keeps trying gets through.
#[derive(Clone, Debug)]
pub struct RateLimit {
    limit: u32,
    window: Duration,
    recent: VecDeque<Instant>,
}

impl RateLimit {
    /// With nothing counted yet.
    pub fn new(limit: u32, window: Duration) -> Self {
        Self {
            limit,
            window,
            recent: VecDeque::new(),
        }
    }

    /// Whether one more event would be let through. If not, the seconds until one is, or `None`
    /// if the limit is zero.
    pub fn check(&mut self, now: Instant) -> Result<(), Option<u64>> {
        let (recent, window) = (&mut self.recent, self.window);
        while recent.pop_front_if(|at| *at + window <= now).is_some() {}
        if recent.len() < self.limit as usize {
            return Ok(());
        }
        Err((recent.front()).map(|oldest| (*oldest + window - now).as_secs_f64().ceil() as u64))
    }

    /// As [`Self::check`], and counts the event.
    pub fn take(&mut self, now: Instant) -> Result<(), Option<u64>> {
        self.check(now)?;
        self.recent.push_back(now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_slides() {
        let (mut limit, start) = (RateLimit::new(2, Duration::from_secs(60)), Instant::now());
        let outcomes = [0, 30, 45, 60, 61].map(|at| limit.take(start + Duration::from_secs(at)));
        assert_eq!(
            outcomes,
            [Ok(()), Ok(()), Err(Some(15)), Ok(()), Err(Some(29))]
        );
        assert_eq!(RateLimit::new(0, Duration::MAX).take(start), Err(None));
    }
}
