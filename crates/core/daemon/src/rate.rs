//! A limit for each caller, over a sliding window.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use orga_api::{Code, Result};
use tokio::time::Instant;

pub(crate) struct Rate {
    limit: u32,
    window: Duration,
    unit: &'static str,
    taken: RefCell<HashMap<u32, VecDeque<Instant>>>,
}

impl Rate {
    pub(crate) fn new(limit: u32, window_seconds: u64, unit: &'static str) -> Self {
        Self {
            limit,
            window: Duration::from_secs(window_seconds),
            unit,
            taken: RefCell::default(),
        }
    }

    /// Whether `uid` has one left.
    pub(crate) fn check(&self, uid: u32, now: Instant) -> Result<()> {
        let mut taken = self.taken.borrow_mut();
        let recent = taken.entry(uid).or_default();
        while recent.pop_front_if(|at| *at + self.window <= now).is_some() {}
        if recent.len() < self.limit as usize {
            return Ok(());
        }
        let error = Code::RateLimited.because(format!("the limit is {} {}", self.limit, self.unit));
        Err(match recent.front() {
            Some(oldest) => {
                let seconds = (*oldest + self.window - now).as_secs_f64().ceil();
                error.hint(format!("Try again in {seconds} s."))
            }
            None => error.hint("An operator can raise it under [limits]."),
        })
    }

    /// Uses one up. A refusal uses none, so that a caller who waits gets through.
    pub(crate) fn take(&self, uid: u32, now: Instant) -> Result<()> {
        self.check(uid, now)?;
        self.taken
            .borrow_mut()
            .entry(uid)
            .or_default()
            .push_back(now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_slides_for_each_caller() {
        let rate = Rate::new(2, 60, "requests a minute");
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        assert!(rate.take(1, at(0)).is_ok() && rate.take(1, at(30)).is_ok());

        let refusal = rate.take(1, at(45)).unwrap_err();
        assert_eq!(refusal.hint.unwrap(), "Try again in 15 s.");
        assert!(rate.take(2, at(45)).is_ok());
        assert!(rate.take(1, at(60)).is_ok());
        assert!(rate.take(1, at(61)).is_err());
    }
}
