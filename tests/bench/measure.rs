//! Timing whole processes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use orga_testbed::{Tap, programs};

use crate::support::{PASSWORD, World};

pub const ROUND_TRIP: Duration = Duration::from_millis(40);
/// One more comes first, and is not counted.
pub const RUNS: usize = 9;
pub const PEER_RUNS: usize = 5;
/// What takes more milliseconds than this is run only three times.
const SLOW: f64 = 1000.0;

/// What one call costs.
pub struct Cost {
    pub milliseconds: f64,
    pub round_trips: usize,
    pub received: usize,
}

impl Cost {
    /// The median time, and the traffic of the last run.
    pub fn of(tap: &Tap, runs: usize, command: impl FnMut(usize) -> Command) -> Self {
        Self::checked(tap, runs, command, |_, output| assert!(!output.is_empty()))
    }

    /// The same, where `check` gets each run's output.
    pub fn checked(
        tap: &Tap,
        runs: usize,
        mut command: impl FnMut(usize) -> Command,
        check: impl Fn(usize, &str),
    ) -> Self {
        let milliseconds = median_of(runs, |run| {
            let command = command(run);
            tap.reset();
            let (milliseconds, output) = timed(command);
            check(run, &output);
            milliseconds
        });
        let traffic = tap.traffic();
        Self {
            milliseconds,
            round_trips: traffic.round_trips,
            received: traffic.received,
        }
    }

    /// This cost beside Orga's.
    pub fn beside(&self, ours: &Self) -> String {
        format!("{self}, {:.1}×", self.milliseconds / ours.milliseconds)
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:.0} ({})", self.milliseconds, self.round_trips)
    }
}

/// The median of the milliseconds that `timed` gives for each run.
pub fn median_of(runs: usize, mut timed: impl FnMut(usize) -> f64) -> f64 {
    timed(0);
    let mut times: Vec<_> = (1..=3).map(&mut timed).collect();
    if times.iter().any(|time| *time < SLOW) {
        times.extend((4..=runs).map(timed));
    }
    middle(times)
}

pub fn middle(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The milliseconds of a command that has to print something.
pub fn once(command: Command) -> f64 {
    let (milliseconds, output) = timed(command);
    assert!(!output.is_empty());
    milliseconds
}

/// Milliseconds until a command has succeeded and its output is read, and that output.
pub fn timed(mut command: Command) -> (f64, String) {
    let began = Instant::now();
    let output = command.stderr(Stdio::piped()).output().unwrap();
    let elapsed = began.elapsed();
    assert!(output.status.success(), "{command:?}: {output:?}");
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    (elapsed.as_secs_f64() * 1000.0, printed)
}

pub fn program(world: &World, name: &str, arguments: &[&str]) -> Command {
    let mut command = world.command(name);
    command.args(arguments);
    command
}

/// Someone else's program, if it is installed. It trusts the world's certificate.
pub fn peer(world: &World, name: &str, arguments: &[&str]) -> Option<Command> {
    let mut command = Command::new(programs::find(name).ok()?);
    command
        .args(arguments)
        .current_dir(world.path(""))
        .env("PEER_PASSWORD", PASSWORD);
    command.env("SSL_CERT_FILE", world.path("ca.pem"));
    Some(command)
}

/// One job of `peer.py`.
pub fn python(world: &World, port: u16, arguments: &[&str]) -> Option<Command> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/peer.py");
    peer(
        world,
        "python-caldav",
        &[&[script, &port.to_string()], arguments].concat(),
    )
}

/// A peer's cost beside Orga's, as a cell of a table.
pub fn cell(tap: &Tap, ours: &Cost, command: impl Fn(usize) -> Option<Command>) -> String {
    match command(0) {
        Some(_) => Cost::of(tap, PEER_RUNS, |run| command(run).unwrap()).beside(ours),
        None => "not installed".to_owned(),
    }
}
