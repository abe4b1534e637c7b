//! What may be on the server after each answer. No I/O.

/// How many copies there are of what a write replaces, and of what it makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sight {
    pub old: usize,
    pub new: usize,
}

impl Sight {
    pub fn without(self, other: Self) -> Self {
        Self {
            old: self.old.saturating_sub(other.old),
            new: self.new.saturating_sub(other.new),
        }
    }

    fn with(self, other: Self) -> Self {
        Self {
            old: self.old + other.old,
            new: self.new + other.new,
        }
    }
}

/// What an answer says of the write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Done,
    NothingChanged,
    Unknown,
}

/// The broken promise, if there is one.
pub type Verdict = Result<(), &'static str>;

fn demand(holds: bool, otherwise: &'static str) -> Verdict {
    holds.then_some(()).ok_or(otherwise)
}

pub struct Ledger {
    start: Sight,
    goal: Sight,
    shows_gaps: bool,
    /// At the last look, with what the owner had taken by then.
    last: Sight,
    is_done: bool,
    /// Whether every answer so far said that nothing was changed.
    is_denied: bool,
    /// Whether a late write may leave a second copy for a while.
    bears_twins: bool,
}

impl Ledger {
    pub fn new(start: Sight, makes_something: bool, shows_gaps: bool) -> Self {
        let new = usize::from(makes_something);
        Self {
            start,
            goal: Sight { old: 0, new },
            shows_gaps,
            last: start,
            is_done: false,
            is_denied: true,
            bears_twins: false,
        }
    }

    /// For a server that cannot refuse a write which arrives after its repeat.
    pub fn bear_twins(&mut self) {
        self.bears_twins = true;
    }

    /// Checks the server after an answer. `taken` is what the owner has removed.
    pub fn answer(&mut self, claim: Claim, seen: Sight, taken: Sight) -> Verdict {
        let (last, all) = (self.last, seen.with(taken));
        self.last = all;
        // If both were left and the owner takes the new one, a repeat finds all as it was at first.
        let was_half_made = last.old > 0 && last.new > 0;
        self.shows_gaps &= !was_half_made;
        self.is_done |= claim == Claim::Done;
        self.is_denied &= claim == Claim::NothingChanged;
        self.at_any_time(seen, taken)?;
        match claim {
            Claim::Done if self.goal.new == 0 => demand(seen.old == 0, "ok, but it is still there"),
            // The daemon finishes a half-made change whenever it can.
            Claim::NothingChanged if !was_half_made => demand(
                all.old == last.old && seen.new <= last.new && all.new >= last.new,
                "refused, but something changed",
            ),
            _ => Ok(()),
        }
    }

    /// Checks the server right after a write has arrived late.
    pub fn arrival(&mut self, seen: Sight, taken: Sight) -> Verdict {
        let last = std::mem::replace(&mut self.last, seen.with(taken));
        self.at_any_time(seen, taken)?;
        let is_unchanged = self.last.old == last.old && seen.new <= last.new;
        demand(is_unchanged || !self.is_denied, "refused, but made later")
    }

    /// Checks the server once all is settled. `taken` is `None` if the owner did nothing.
    pub fn end(&self, seen: Sight, taken: Option<Sight>) -> Verdict {
        self.at_any_time(seen, taken.unwrap_or_default())?;
        demand(seen.old + seen.new <= 1, "the old one stays beside the new")?;
        demand(
            taken.is_some() || seen == self.goal,
            "repeating it did not get it done",
        )
    }

    fn at_any_time(&self, seen: Sight, taken: Sight) -> Verdict {
        let all = seen.with(taken);
        let counted = if self.shows_gaps { all } else { seen };
        demand(
            counted.new <= self.goal.new + usize::from(self.bears_twins),
            "doubled",
        )?;
        demand(seen.old <= self.start.old, "the old one is doubled")?;
        demand(
            all.old + all.new >= self.start.old.min(self.goal.new),
            "lost",
        )?;
        demand(
            !self.is_done || all.new >= self.goal.new,
            "ok, but it is not there",
        )
    }
}

#[test]
fn each_broken_promise_is_noticed() {
    let sight = |(old, new)| Sight { old, new };
    let replacing = || Ledger::new(sight((1, 0)), true, true);
    for (claim, seen, taken, broken) in [
        (Claim::Unknown, (0, 0), (0, 0), "lost"),
        (Claim::Unknown, (0, 2), (0, 0), "doubled"),
        (Claim::Done, (0, 1), (0, 1), "doubled"),
        (Claim::Done, (1, 0), (0, 0), "ok, but it is not there"),
        (
            Claim::NothingChanged,
            (1, 1),
            (0, 0),
            "refused, but something changed",
        ),
    ] {
        let verdict = replacing().answer(claim, sight(seen), sight(taken));
        assert_eq!(verdict, Err(broken));
    }
    let mut refused = replacing();
    let verdict = refused.arrival(sight((0, 1)), sight((0, 0)));
    assert_eq!(verdict, Err("refused, but made later"));
    for unfinished in [(1, 1), (1, 0)] {
        assert!(replacing().end(sight(unfinished), None).is_err());
    }
}
