//! `orga-calendar-write-daemon`

fn main() {}
