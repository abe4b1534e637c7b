//! What may be on the server after each answer. No I/O.

/// How many copies there are of what a write replaces, and of what it makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copies {
    pub old: usize,
    pub new: usize,
}

impl Copies {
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

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    holds.then_some(()).ok_or(otherwise)
}

pub struct Checker {
    start: Copies,
    goal: Copies,
    shows_gaps: bool,
    /// At the last inspection, with what the owner had taken by then.
    last: Copies,
    is_done: bool,
    /// Whether every answer so far said that nothing was changed.
    was_always_refused: bool,
    /// Whether a late write may leave a second copy for a while.
    allows_duplicate: bool,
}

impl Checker {
    pub fn new(start: Copies, makes_something: bool, shows_gaps: bool) -> Self {
        let new = usize::from(makes_something);
        Self {
            start,
            goal: Copies { old: 0, new },
            shows_gaps,
            last: start,
            is_done: false,
            was_always_refused: true,
            allows_duplicate: false,
        }
    }

    /// For a server that cannot refuse a write which arrives after its repeat.
    pub fn allow_duplicate(&mut self) {
        self.allows_duplicate = true;
    }

    /// Checks the server after an answer. `taken` is what the owner has removed.
    pub fn answer(&mut self, claim: Claim, seen: Copies, taken: Copies) -> Verdict {
        let (last, all) = (self.last, seen.with(taken));
        self.last = all;
        // If both were left and the owner takes the new one, a repeat finds all as it was at first.
        let was_half_made = last.old > 0 && last.new > 0;
        self.shows_gaps &= !was_half_made;
        self.is_done |= claim == Claim::Done;
        self.was_always_refused &= claim == Claim::NothingChanged;
        self.at_any_time(seen, taken)?;
        match claim {
            Claim::Done if self.goal.new == 0 => {
                require(seen.old == 0, "ok, but it is still there")
            }
            // The daemon finishes a half-made change whenever it can.
            Claim::NothingChanged if !was_half_made => require(
                all.old == last.old && seen.new <= last.new && all.new >= last.new,
                "refused, but something changed",
            ),
            _ => Ok(()),
        }
    }

    /// Checks the server right after a write has arrived late.
    pub fn arrival(&mut self, seen: Copies, taken: Copies) -> Verdict {
        let last = std::mem::replace(&mut self.last, seen.with(taken));
        self.at_any_time(seen, taken)?;
        let is_unchanged = self.last.old == last.old && seen.new <= last.new;
        require(
            is_unchanged || !self.was_always_refused,
            "refused, but made later",
        )
    }

    /// Checks the server once all is settled. `taken` is `None` if the owner did nothing.
    pub fn end(&self, seen: Copies, taken: Option<Copies>) -> Verdict {
        self.at_any_time(seen, taken.unwrap_or_default())?;
        require(seen.old + seen.new <= 1, "the old one stays beside the new")?;
        require(
            taken.is_some() || seen == self.goal,
            "repeating it did not get it done",
        )
    }

    fn at_any_time(&self, seen: Copies, taken: Copies) -> Verdict {
        let all = seen.with(taken);
        let counted = if self.shows_gaps { all } else { seen };
        require(
            counted.new <= self.goal.new + usize::from(self.allows_duplicate),
            "doubled",
        )?;
        require(seen.old <= self.start.old, "the old one is doubled")?;
        require(
            all.old + all.new >= self.start.old.min(self.goal.new),
            "lost",
        )?;
        require(
            !self.is_done || all.new >= self.goal.new,
            "ok, but it is not there",
        )
    }
}

#[test]
fn each_broken_promise_is_noticed() {
    let copies = |(old, new)| Copies { old, new };
    let replacing = || Checker::new(copies((1, 0)), true, true);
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
        let verdict = replacing().answer(claim, copies(seen), copies(taken));
        assert_eq!(verdict, Err(broken));
    }
    let mut refused = replacing();
    let verdict = refused.arrival(copies((0, 1)), copies((0, 0)));
    assert_eq!(verdict, Err("refused, but made later"));
    for unfinished in [(1, 1), (1, 0)] {
        assert!(replacing().end(copies(unfinished), None).is_err());
    }
}
