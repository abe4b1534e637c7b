//! Custom properties, and their values in place of `var()`.

use super::sheet::split_at_closing;
use crate::budget::Budget;

/// Variables may name each other in a circle, so one block gets only so many replacements.
const MAX_REPLACEMENTS: usize = 32;
/// The most that are in scope at one time.
const MAX_VARIABLES: usize = 100_000;

/// The variables that the open elements set.
#[derive(Default)]
pub(crate) struct Variables {
    /// Later ones win.
    values: Vec<(String, String)>,
    /// Where those of each element start.
    scopes: Vec<usize>,
}

impl Variables {
    pub fn enter(&mut self) {
        self.scopes.push(self.values.len());
    }

    pub fn leave(&mut self) {
        self.values.truncate(self.scopes.pop().unwrap_or(0));
    }

    pub(super) fn define(&mut self, variables: &[(String, String)], budget: &mut Budget) {
        match self.values.len() + variables.len() <= MAX_VARIABLES {
            true => self.values.extend_from_slice(variables),
            false => *budget = Budget(0),
        }
    }

    /// `css` with the value, or else the fallback, in place of each `var(--name, fallback)`.
    pub(super) fn resolve(&self, css: &str, budget: &mut Budget) -> String {
        let mut css = css.to_owned();
        for _ in 0..MAX_REPLACEMENTS {
            // The last one is the innermost.
            let Some((before, rest)) = css
                .to_ascii_lowercase()
                .rfind("var(")
                .map(|start| (&css[..start], &css[start + "var(".len()..]))
                .filter(|_| budget.spend(css.len() / 16))
            else {
                break;
            };
            let (inside, after) = split_at_closing(rest, '(', ')');
            let (name, fallback) = inside.split_once(',').unwrap_or((inside, "unset"));
            let from_end = (self.values.iter().rev())
                .position(|pair| pair.0.eq_ignore_ascii_case(name.trim()));
            budget.spend(from_end.unwrap_or(self.values.len()) / 4);
            let value = from_end
                .and_then(|from_end| self.values.iter().nth_back(from_end))
                .map_or(fallback.trim(), |pair| &pair.1);
            css = [before, value, after].concat();
        }
        css
    }
}
