//! `orga-calendar-write`

fn main() {}
