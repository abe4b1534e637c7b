//! `orga-calendar-daemon`

fn main() {}
