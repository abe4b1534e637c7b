//! Keeps one party's searches from holding up everyone else.
//!
//! A search may go over every message, on the daemon's one thread. So a party's searches run one
//! at a time, and a long one is followed by a rest of the same length.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::names::Party;

const LONG: Duration = Duration::from_millis(5);

/// When each party's rest ends.
#[derive(Default)]
pub(crate) struct Turns(RefCell<HashMap<String, Rc<Mutex<Option<Instant>>>>>);

impl Turns {
    pub(crate) async fn take<T>(&self, party: &Party, search: impl FnOnce() -> T) -> T {
        let queue = Rc::clone(
            self.0
                .borrow_mut()
                .entry(party.account.clone())
                .or_default(),
        );
        let mut rest = queue.lock().await;
        if let Some(end) = *rest {
            sleep_until(end).await;
        }
        let began = Instant::now();
        let found = search();
        let took = began.elapsed();
        *rest = (took > LONG).then(|| Instant::now() + took);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn another_party_goes_ahead_of_one_s_queued_searches() {
        let (turns, order) = (Turns::default(), RefCell::new(Vec::new()));
        let search = async |account| {
            let work = || {
                std::thread::sleep(10 * LONG);
                order.borrow_mut().push(account);
            };
            turns.take(&Party::plain(account), work).await;
        };

        tokio::join!(search("ann"), search("ann"), search("ann"), search("bob"));

        assert_eq!(order.into_inner(), ["ann", "bob", "ann", "ann"]);
    }
}
